// Listing, comparing and unpacking archives with the host's own programs.
import { posix } from 'node:path';
import { decodeText, fail, fnmatch, inspectFile, sh } from 'playbook-runner';
import type { Account, Fields, Host, Output, RemoteFile, Script } from 'playbook-runner';
import { inside, listWhole } from './shared/paths.ts';

interface Request {
  /** These three are absolute. */
  readonly src: string;
  readonly dest: string;
  readonly workshop: string;
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  readonly extra_opts: readonly string[];
  readonly keep_newer: boolean;
  readonly owner: string | undefined;
  readonly group: string | undefined;
  readonly mode: string | undefined;
}

interface Comparison {
  readonly differs: boolean;
  /** What unpacking leaves, relative to `dest`. */
  readonly paths: readonly string[];
  readonly extract: () => Promise<Fields>;
}

export interface Archive {
  readonly handler: string;
  readonly members: readonly string[];
  compare(): Promise<Comparison>;
}

/** By their first bytes. Anything else is left for tar to recognise. */
const FORMATS = [
  { magic: '504b', handler: 'ZipArchive', options: [] },
  { magic: '1f8b', handler: 'TgzArchive', options: ['-z'] },
  { magic: '425a68', handler: 'TarArchive', options: ['-j'] },
  { magic: 'fd377a585a', handler: 'TarArchive', options: ['-J'] },
];

export async function openArchive(host: Host, request: Request): Promise<Archive> {
  const [account, start, tar] = await Promise.all([
    host.account(),
    host.query(sh`head -c 262 ${request.src}`),
    host.query(sh`gtar --version 2>/dev/null && echo gtar || tar --version`, { ok: 'any' }),
  ]);
  const isPlainTar = start.bytes.toString('latin1', 257) === 'ustar';
  const format = isPlainTar ? undefined : FORMATS.find(({ magic }) => start.bytes.toString('hex').startsWith(magic));
  const { handler = 'TarArchive', options = [] } = format ?? {};
  const isGnu = tar.stdout.includes('GNU tar');
  if (request.keep_newer && account.tools === 'busybox' && (!isGnu || handler === 'ZipArchive'))
    fail('keep_newer is not supported on BusyBox');
  if (handler === 'ZipArchive') return { handler, ...(await openZip(host, account, request)) };
  const program = tar.stdout.endsWith('gtar\n') ? 'gtar' : 'tar';
  return { handler, ...(await (isGnu ? openGnuTar : openOtherTar)(host, account, request, [program, ...options])) };
}

type Opened = Omit<Archive, 'handler'>;

function linesOf(listing: Output, { src }: Request, tolerated = 0): string[] {
  const lines = decodeText(listing.bytes).split('\n').filter(Boolean);
  if (listing.rc <= tolerated && lines.length > 0) return lines;
  const reason = listing.stderr.trim() || 'nothing in it is to be unpacked';
  fail(
    `Failed to find handler for "${src}". Make sure the required command to extract the file is installed.\n${reason}`,
  );
}

/** In the C locale, unzip would mangle names beyond ASCII. */
const UNICODE = { LC_ALL: 'C.UTF-8' };

async function extractWith(host: Host, cmd: readonly string[], { src, dest }: Request): Promise<Fields> {
  const {
    rc,
    stdout: out,
    stderr: err,
  } = await host.run(sh`${cmd}`, { ok: 'any', env: cmd[0] === 'unzip' ? UNICODE : {} });
  const results = { cmd, rc, out, err };
  return rc === 0 ? results : fail(`failed to unpack ${src} to ${dest}: ${err.trim()}`, { extract_results: results });
}

const TAR_ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

function unescapeName(name: string): string {
  const unescaped = name.replace(/\\(?:([0-7]{3})|(.))/g, (_, octal: string | undefined, letter: string) =>
    octal ? String.fromCharCode(parseInt(octal, 8)) : (TAR_ESCAPES[letter] ?? letter),
  );
  return decodeText(Buffer.from(unescaped, 'latin1'));
}

async function openGnuTar(
  host: Host,
  account: Account,
  request: Request,
  [program, ...options]: string[],
): Promise<Opened> {
  const { src, dest, include, exclude, extra_opts, owner, group, mode } = request;
  const command = (action: string, folder: string, ...more: string[]): string[] => [
    program!,
    action,
    '-C',
    folder,
    ...options,
    ...more,
    ...extra_opts,
    ...exclude.map((glob) => `--exclude=${glob}`),
    '-f',
    src,
    ...include,
  ];
  const ask = (script: Script): Promise<Output> => host.query(script, { ok: 'any' });
  const listing = await ask(sh`${command('--list', dest, '--show-transformed-names')}`);
  const members = linesOf(listing, request).map((line) => unescapeName(line).replace(/^\/+/, ''));
  const matters = [
    'Mod time differs|Size differs|Contents differ|Symlink differs|File type differs|Not linked to .*|Cannot (stat|readlink): .*',
    account.uid === 0 && owner === undefined && 'Uid differs',
    account.uid === 0 && group === undefined && 'Gid differs',
    mode === undefined && 'Mode differs',
  ];
  const extract = (): Promise<Fields> =>
    extractWith(host, command('--extract', dest, ...(request.keep_newer ? ['--keep-newer-files'] : [])), request);
  const compare = async (): Promise<Comparison> => {
    // tar's own comparison does not say which side is newer.
    if (request.keep_newer) {
      const into = (folder: string): string[] => command('--extract', folder);
      const { stale } = await compareByTrial(host, request, into, { times: true, owners: account.uid === 0 });
      return { differs: stale, paths: members, extract };
    }
    const { stdout, stderr } = await ask(sh`${command('--diff', dest)}`);
    // A folder whose whole name was stripped is sought under an empty one.
    const said = `${stdout}\n${stderr}`.replaceAll(/^.*: : .*$/gm, '');
    const differs = new RegExp(`: (${matters.filter(Boolean).join('|')})$`, 'm').test(said);
    return { differs, paths: members, extract };
  };
  return { members, compare };
}

async function openOtherTar(host: Host, account: Account, request: Request, tar: string[]): Promise<Opened> {
  const { src, include, exclude, extra_opts } = request;
  const selection = [...exclude.map((glob) => `--exclude=${glob}`), '-f', src, ...include];
  const members = linesOf(await host.query(sh`${tar} -t ${selection}`, { ok: 'any' }), request);
  const into = (folder: string): string[] => [
    ...tar,
    '-x',
    '-C',
    folder,
    ...extra_opts,
    ...(request.keep_newer ? ['--keep-newer-files'] : []),
    ...selection,
  ];
  const compare = async (): Promise<Comparison> => {
    const { paths, stale } = await compareByTrial(host, request, into, { times: true, owners: account.uid === 0 });
    return { differs: stale, paths, extract: () => extractWith(host, into(request.dest), request) };
  };
  return { members, compare };
}

async function openZip(host: Host, account: Account, request: Request): Promise<Opened> {
  const { src, include, exclude, extra_opts } = request;
  const listing = await host.run(sh`unzip -l ${src}`, { ok: 'any', env: UNICODE });
  const isWanted = (name: string): boolean =>
    include.length > 0 ? include.some((glob) => fnmatch(name, glob)) : !exclude.some((glob) => fnmatch(name, glob));
  const members = linesOf(listing, request, 1)
    .flatMap((line) => /^ *\d+ +[\d-]+ \d\d:\d\d {3}(.*)$/s.exec(line)?.[1] ?? [])
    .filter(isWanted);
  const into = (folder: string, spared: readonly string[] = []): string[] => {
    const left = [...exclude, ...spared.map((name) => name.replace(/[[\]*?\\]/g, '\\$&'))];
    return ['unzip', '-o', ...extra_opts, src, ...include, ...(left.length > 0 ? ['-x', ...left] : []), '-d', folder];
  };
  const compare = async (): Promise<Comparison> => {
    // The unzip of BusyBox does not set times.
    const { paths, stale, newer } = await compareByTrial(host, request, into, {
      times: account.tools !== 'busybox',
      owners: account.uid === 0,
    });
    const listed = new Set(members);
    const implied = new Set(paths.map((path) => posix.dirname(path)).filter((folder) => !listed.has(`${folder}/`)));
    return {
      differs: stale,
      paths: paths.filter((path) => !implied.has(path)),
      extract: () => extractWith(host, into(request.dest, newer), request),
    };
  };
  return { members, compare };
}

/** Unpacks into the workshop, and compares that with `dest`. `newer` are the files that `keep_newer` spares. */
async function compareByTrial(
  host: Host,
  request: Request,
  into: (folder: string) => string[],
  heed: { times: boolean; owners: boolean },
): Promise<{ paths: readonly string[]; stale: boolean; newer: string[] }> {
  const trial = inside(request.workshop, 'trial');
  await host.run(sh`mkdir ${trial}`);
  await extractWith(host, into(trial), request);
  const paths = await listWhole(host, trial);
  const look = (folder: string): Promise<RemoteFile[]> =>
    Promise.all(paths.map((path) => inspectFile(host, inside(folder, path), { checksum: true })));
  const [wanted, found] = await Promise.all([look(trial), look(request.dest)]);
  const isNewer = (index: number): boolean =>
    request.keep_newer && found[index]!.kind === 'file' && found[index]!.stat!.mtime > wanted[index]!.stat!.mtime;
  const traits = (file: RemoteFile): string => {
    const { stat, checksum, link } = file;
    if (stat?.kind !== 'file') return `${file.kind} ${link?.target}`;
    const owners = heed.owners && [request.owner ?? stat.uid, request.group ?? stat.gid];
    return [checksum, request.mode ?? stat.mode, heed.times && Math.floor(stat.mtime), owners].join();
  };
  const isSame = (file: RemoteFile, index: number): boolean =>
    file.kind === 'directory' ? found[index]!.isFolder : isNewer(index) || traits(file) === traits(found[index]!);
  return { paths, stale: !wanted.every(isSame), newer: paths.filter((_, index) => isNewer(index)) };
}
