// Fetches Debian packages into the workspace, and reads what is in them.
import { randomUUID } from 'node:crypto';
import { decodeText, sh, withAdminPath, type BroughtFile, type Reader } from 'playbook-runner';
import type { Delta } from '../manager/deltas.ts';
import { aptPrograms } from './apt.ts';
import { fieldOf } from './model.ts';
import { workspaceOf } from './workspace.ts';

export interface Deb {
  readonly name: string;
  readonly files: readonly BroughtFile[];
  readonly conffiles: readonly string[];
  /** The text of the maintainer scripts that run when it is installed. */
  readonly scripts: string;
}

export interface Fetched {
  /** The fields of each package that apt knows, by name. */
  readonly controls: ReadonlyMap<string, string>;
  /** Undefined unless all could be fetched. */
  readonly debs: readonly Deb[] | undefined;
}

/** More than this, or than half the free space, is not fetched. */
const MAX_DOWNLOAD_BYTES = 1024 ** 3;

/** `paths` are package files on the host. Whatever else the deltas install comes from the repositories. */
export async function fetchDebs(host: Reader, deltas: readonly Delta[], paths: readonly string[]): Promise<Fetched> {
  const [apt, workspace] = await Promise.all([aptPrograms(host), workspaceOf(host)]);
  const folder = `${workspace}/${randomUUID()}`;
  const controls = new Map<string, string>();
  const note = ({ stdout }: { stdout: string }): void => {
    for (const control of stdout.split('\n\n')) controls.set(fieldOf(control, 'Package') ?? '', control);
  };
  const options = { ok: 'any', reads: [] } as const;
  if (paths.length > 0) note(await host.query(sh`for deb in ${paths}; do dpkg-deb -f "$deb"; echo; done`, options));
  const wanted = deltas.filter(({ name }) => !controls.has(name));
  const pins = wanted.map(({ name, arch, after }) => `${name}${arch && `:${arch}`}=${after}`);
  if (pins.length > 0) note(await host.query(sh`${apt('apt-cache')} show -- ${pins}`, options));
  const size = wanted.reduce((sum, { name }) => sum + Number(fieldOf(controls.get(name) ?? '', 'Size') ?? 0), 0);
  if (size > MAX_DOWNLOAD_BYTES) return { controls, debs: undefined };
  const { rc, bytes } = await host.query(
    withAdminPath(sh`mkdir ${folder} && cd ${folder} || exit
      [ "$(df -Pk . | awk 'NR == 2 { print $4 }')" -gt ${Math.ceil(size / 512)} ] || exit
      ${paths.length > 0 && sh`cp -L -- ${paths} . || exit`}
      ${pins.length > 0 && sh`${apt('apt-get')} -q download -- ${pins} >/dev/null || exit`}
      for deb in *.deb; do
        dpkg-deb -e "./$deb" control || exit
        printf '%s\0' "$deb" "$(dpkg-deb -f "./$deb" Package)" "$(cat control/conffiles 2>/dev/null)" \
          "$(cat control/preinst control/config control/postinst 2>/dev/null)"
        dpkg-deb --fsys-tarfile "./$deb" | tar -tv --quoting-style=literal && printf '\0' && rm -r control || exit
      done`),
    options,
  );
  return { controls, debs: rc === 0 ? parseDebs(decodeText(bytes), folder) : undefined };
}

function parseDebs(output: string, folder: string): Deb[] {
  const records = output.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0/g);
  return Array.from(records, ([, file, name = '', conffiles = '', scripts = '', listing = '']) => ({
    name,
    files: parseListing(listing, `${folder}/${file}`),
    conffiles: conffiles.match(/^\/.*/gm) ?? [],
    scripts,
  }));
}

/** The output of `tar -tv`. A file's content is taken from `deb` when a task needs it. */
export function parseListing(listing: string, deb: string): BroughtFile[] {
  const rows = listing.matchAll(/^([-dlh])(\S{9}) (\S+)\/(\S+) +\d+ \S+ \S+ (.+)$/gm);
  return Array.from(rows, ([, type, letters = '', owner, group, rest = '']): BroughtFile => {
    const [member = '', target] = type === 'l' ? rest.split(' -> ') : type === 'h' ? rest.split(' link to ') : [rest];
    const common = { path: `/${member.replace(/^\.?\/|\/$/g, '')}`, mode: modeOf(letters), owner, group };
    if (type === 'd') return { ...common, kind: 'directory' };
    if (type === 'l') return { ...common, kind: 'link', target };
    return { ...common, kind: 'file', content: (host) => extract(host, deb, target ?? member) };
  });
}

function modeOf(letters: string): number {
  const plain = parseInt(letters.replace(/[-ST]/g, '0').replace(/[^0]/g, '1'), 2);
  return [2, 5, 8].reduce((mode, at, index) => mode | (/[st]/i.test(letters[at]!) ? 0o4000 >> index : 0), plain);
}

/** Undefined for another user than the one who fetched the package. */
async function extract(host: Reader, deb: string, member: string): Promise<Buffer | undefined> {
  const script = sh.pipe(sh`dpkg-deb --fsys-tarfile ${deb}`, sh`tar -xO --no-wildcards --no-unquote -- ${member}`);
  const { rc, bytes } = await host.query(script, { ok: 'any', reads: [] });
  return rc === 0 ? bytes : undefined;
}
