import { fail, sh, type Reader } from 'playbook-runner';
import { has } from '../shared/programs.ts';

/** Reads a URL from the host. It travels on standard input, since it may hold a password. */
export async function fetchKeys(host: Reader, url: string, verify: boolean): Promise<string> {
  const script = url.startsWith('file://')
    ? sh`cat -- ${url.slice('file://'.length)}`
    : sh`IFS= read -r url
if ${has('curl')}; then printf 'url = "%s"\n' "$url" | curl -qfsSLg --connect-timeout 10 ${!verify && '-k'} -K -
else printf '%s\n' "$url" | wget -nv -T 10 -O - ${!verify && '--no-check-certificate'} -i -; fi`;
  const stdin = `${url.trim().replace(/[\s"\\]/g, encodeURIComponent)}\n`;
  const { rc, stdout, stderr } = await host.query(script, { stdin, ok: 'any' });
  return rc === 0 ? stdout : fail(`Error getting key from: ${url.replace(/\/\/[^/]*@/, '//')}`, { stderr });
}
