import { fail, sh, type Reader } from 'playbook-runner';
import { has } from '../shared/programs.ts';

/** Reads a URL from the host. One with a password stays off the command line, which BusyBox's wget cannot do. */
export async function fetchKeys(host: Reader, url: string, verify: boolean): Promise<string> {
  const shown = url.replace(/\/\/[^/]*@/, '//');
  const script = url.startsWith('file://')
    ? sh`cat -- ${url.slice('file://'.length)}`
    : sh`IFS= read -r url
if ${has('curl')}; then printf 'url = "%s"\n' "$url" | curl -qfsSLg --connect-timeout 10 ${!verify && '-k'} -K -
else printf '%s\n' "$url" | wget -O - ${!verify && '--no-check-certificate'} ${shown === url ? sh`"$url"` : sh`-i -`}; fi`;
  const stdin = `${url.trim().replace(/[\s"\\]/g, encodeURIComponent)}\n`;
  const { rc, stdout, stderr } = await host.query(script, { stdin, ok: 'any' });
  // Some builds of BusyBox only remark that they cannot check a certificate.
  const isUnverified = verify && stderr.includes('validation not implemented');
  return rc === 0 && !isUnverified ? stdout : fail(`Error getting key from: ${shown}`, { stderr });
}
