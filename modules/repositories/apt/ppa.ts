// Launchpad's personal package archives.
import { download, fail, sh, type Reader } from 'playbook-runner';
import { joinKeys, plainId } from '../openpgp.ts';
import { receiveKey } from './keyserver.ts';
import { fileNameFor } from './source-lines.ts';

export interface Ppa {
  readonly owner: string;
  readonly name: string;
  readonly source: string;
  readonly fileName: string;
}

export async function resolvePpa(host: Reader, repo: string, given: string | undefined): Promise<Ppa> {
  const [, owner = '', name = 'ppa'] =
    /^ppa:([\w.+-]+)(?:\/(?:ubuntu\/)?([\w.+-]+))?$/.exec(repo.trim()) ?? fail(`Invalid repository string: ${repo}`);
  const codename =
    given ||
    (await host.query(sh`. /etc/os-release; printf %s "\${UBUNTU_CODENAME:-$VERSION_CODENAME}"`, { reads: [] })).stdout;
  if (!codename) fail('This host does not name its release. Give codename.');
  const source = `deb https://ppa.launchpadcontent.net/${owner}/${name}/ubuntu ${codename} main`;
  return { owner, name, source, fileName: fileNameFor(`${repo.trim()}_${codename}`) };
}

export async function fetchPpaKey(host: Reader, { owner, name }: Ppa, verify: boolean): Promise<Buffer> {
  const about = await download(host, `https://api.launchpad.net/1.0/~${owner}/+archive/${name}`, verify, [
    ['Accept', 'application/json'],
  ]);
  const fingerprint =
    /"signing_key_fingerprint":\s*"([\da-f]{40,})"/i.exec(about.toString())?.[1] ??
    fail(`failed to fetch PPA information: ${owner}/${name} has no signing key`);
  // The key is checked against the fingerprint, so plain HTTP is safe here. Ansible uses it too.
  return joinKeys(await receiveKey(host, 'hkp://keyserver.ubuntu.com:80', plainId(fingerprint)));
}
