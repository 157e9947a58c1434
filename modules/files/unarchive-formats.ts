// Listing archives, and comparing them with a folder, with the host's own programs.
import { posix } from 'node:path';
import { decodeText, fail, fnmatch, inspectFile, sh } from 'playbook-runner';
import type { Output, Reader, ReadOnlyHost, RemoteFile } from 'playbook-runner';
import { inside, listWhole, resourcesBelow } from './shared/paths.ts';
import { UNICODE } from './unarchive-trial.ts';
import { extractResults, type Unpack } from './unarchive-unpack.ts';

/** The task's arguments, with `src` and `dest` as absolute paths on the host. */
interface Options extends Pick<Unpack, 'src' | 'dest'> {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  readonly extra_opts: readonly string[];
  readonly keep_newer: boolean;
  readonly owner: string | undefined;
  readonly group: string | undefined;
  readonly mode: string | undefined;
}

export interface Archive extends Options {
  readonly handler: string;
  readonly tool: 'gnu-tar' | 'other-tar' | 'unzip';
  /** The name of the host's tar, and its option for the compression. */
  readonly tar: readonly string[];
  readonly members: readonly string[];
  /** What `tar --diff` said, if it was run to list the members. */
  readonly comparison?: Output;
}

/** The archive is a real file even in a plan, which compares a changed `dest` by inspecting it. */
const ANY_CODE = { ok: 'any', reads: [] } as const;

/** Formats by the first bytes of a file. Any other is left for tar to recognise. */
const FORMATS = [
  { magic: '504b', handler: 'ZipArchive', options: [] },
  { magic: '1f8b', handler: 'TgzArchive', options: ['-z'] },
  { magic: '425a68', handler: 'TarArchive', options: ['-j'] },
  { magic: 'fd377a585a', handler: 'TarArchive', options: ['-J'] },
];

export async function readArchive(host: Reader, options: Options): Promise<Archive> {
  const [account, start, version] = await Promise.all([
    host.account(),
    host.query(sh`head -c 262 ${options.src}`, { reads: [] }),
    host.query(sh`gtar --version 2>/dev/null && echo gtar || tar --version`, ANY_CODE),
  ]);
  const isPlainTar = start.bytes.toString('latin1', 257) === 'ustar';
  const format = isPlainTar ? undefined : FORMATS.find(({ magic }) => start.bytes.toString('hex').startsWith(magic));
  const handler = format?.handler ?? 'TarArchive';
  const tool = handler === 'ZipArchive' ? 'unzip' : version.stdout.includes('GNU tar') ? 'gnu-tar' : 'other-tar';
  if (options.keep_newer && account.tools === 'busybox' && tool !== 'gnu-tar')
    fail('keep_newer is not supported on BusyBox');
  const tar = [version.stdout.endsWith('gtar\n') ? 'gtar' : 'tar', ...(format?.options ?? [])];
  const archive: Archive = { ...options, handler, tool, tar, members: [] };
  if (tool === 'gnu-tar' && !options.keep_newer && !host.forecast) {
    // One pass unpacks the archive only once. A listing explains whatever goes wrong in it.
    const comparison = await runComparison(host, archive);
    const members = decodeText(comparison.bytes).match(MEMBER_LINE)?.map(memberName);
    if (comparison.rc <= 1 && members) return { ...archive, members, comparison };
  }
  return { ...archive, members: await listMembers(host, archive) };
}

/** Prints each member's name too. Only the lines about differences have a colon that is not escaped. */
function runComparison(host: Reader, archive: Archive): Promise<Output> {
  const naming = ['--verbose', '--show-transformed-names', '--quote-chars=:'];
  return host.query(sh`${gnuTar(archive, '--diff', archive.dest, ...naming)}`, ANY_CODE);
}

const MEMBER_LINE = /(?<=^|\n)(?:[^:\\\n]|\\[^\n])+(?=\n)/g;

function memberName(line: string): string {
  return unescapeName(line).replace(/^\/+/, '');
}

async function listMembers(host: Reader, archive: Archive): Promise<string[]> {
  const { tool, tar, src, dest, include, exclude } = archive;
  if (tool === 'other-tar') return linesOf(await host.query(sh`${tar} -t ${selectionOf(archive)}`, ANY_CODE), src);
  if (tool === 'gnu-tar') {
    const listing = await host.query(
      sh`${gnuTar(archive, '--list', host.forecast ? '/' : dest, '--show-transformed-names')}`,
      ANY_CODE,
    );
    return linesOf(listing, src).map(memberName);
  }
  const isWanted = (name: string): boolean =>
    include.length > 0 ? include.some((glob) => fnmatch(name, glob)) : !exclude.some((glob) => fnmatch(name, glob));
  return linesOf(await host.query(sh`unzip -l ${src}`, { ...ANY_CODE, env: UNICODE }), src, 1)
    .flatMap((line) => /^ *\d+ +[\d-]+ \d\d:\d\d {3}(.*)$/s.exec(line)?.[1] ?? [])
    .filter(isWanted);
}

function linesOf(listing: Output, src: string, tolerated = 0): string[] {
  const lines = decodeText(listing.bytes).split('\n').filter(Boolean);
  if (listing.rc <= tolerated && lines.length > 0) return lines;
  const reason = listing.stderr.trim() || 'nothing in it is to be unpacked';
  fail(
    `Failed to find handler for "${src}". Make sure the required command to extract the file is installed.\n${reason}`,
  );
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

function selectionOf({ src, include, exclude }: Archive): string[] {
  return [...exclude.map((glob) => `--exclude=${glob}`), '-f', src, ...include];
}

function gnuTar(archive: Archive, action: string, folder: string, ...more: string[]): string[] {
  const [program = 'tar', ...compression] = archive.tar;
  return [program, action, '-C', folder, ...compression, ...more, ...archive.extra_opts, ...selectionOf(archive)];
}

/** unzip has no way to keep newer files, so it is told to leave out those that are `newer`. */
function extractCommand(archive: Archive, folder: string, newer: readonly string[] = []): string[] {
  const { tool, tar, src, include, exclude, extra_opts } = archive;
  const keep = archive.keep_newer ? ['--keep-newer-files'] : [];
  if (tool === 'gnu-tar') return gnuTar(archive, '--extract', folder, ...keep);
  if (tool === 'other-tar') return [...tar, '-x', '-C', folder, ...extra_opts, ...keep, ...selectionOf(archive)];
  const left = [...exclude, ...newer.map((name) => name.replace(/[[\]*?\\]/g, '\\$&'))];
  return ['unzip', '-o', ...extra_opts, src, ...include, ...(left.length > 0 ? ['-x', ...left] : []), '-d', folder];
}

/** What unpacking would do to `dest`. */
export async function compareArchive(host: ReadOnlyHost, archive: Archive): Promise<Unpack> {
  const { tool, src, dest, members, extra_opts } = archive;
  const isPlanned = host.forecast?.changedBy(...resourcesBelow(dest), 'package:*');
  // tar's own comparison does not say which side is newer.
  if (tool === 'gnu-tar' && !archive.keep_newer && !isPlanned) {
    const outdated = await compareWithTar(host, archive);
    return { src, dest, paths: members, outdated, command: extractCommand(archive, dest), extra_opts };
  }
  const { unpacked, outdated, newer } = await compareByTrial(host, archive);
  // As in Ansible, a folder that a zip file does not list is no member of it.
  const listed = new Set(members);
  const folders = tool === 'unzip' ? unpacked.map((path) => posix.dirname(path)) : [];
  const implied = new Set(folders.filter((folder) => !listed.has(`${folder}/`)));
  const paths = tool === 'gnu-tar' ? members : unpacked.filter((path) => !implied.has(path));
  return { src, dest, paths, outdated, command: extractCommand(archive, dest, newer), extra_opts };
}

/** The members that `tar --diff` finds to differ in a way that the task does not override. */
async function compareWithTar(host: Reader, archive: Archive): Promise<string[]> {
  const isRoot = (await host.account()).uid === 0;
  const matters = [
    'Mod time differs|Size differs|Contents differ|Symlink differs|File type differs|Not linked to .*|Cannot (?:stat|readlink): .*',
    isRoot && archive.owner === undefined && 'Uid differs',
    isRoot && archive.group === undefined && 'Gid differs',
    archive.mode === undefined && 'Mode differs',
  ];
  const { stdout, stderr } = archive.comparison ?? (await runComparison(host, archive));
  // A folder whose whole name was stripped is sought under an empty one.
  const report = `${stdout.replaceAll(MEMBER_LINE, '')}\n${stderr}`.replaceAll(/^.*: : .*$/gm, '');
  const line = new RegExp(`^(?:\\S*tar: )?(.*?): (?:Warning: )?(?:${matters.filter(Boolean).join('|')})$`, 'gm');
  return [...new Set(Array.from(report.matchAll(line), ([, name = '']) => unescapeName(name)))];
}

/** Unpacks into a temporary folder, and compares that with `dest`. `newer` are the files that `keep_newer` spares. */
async function compareByTrial(
  host: ReadOnlyHost,
  archive: Archive,
): Promise<Record<'unpacked' | 'outdated' | 'newer', readonly string[]>> {
  const [account, trial] = await Promise.all([host.account(), host.temporaryFolder()]);
  const command = extractCommand({ ...archive, keep_newer: false }, trial);
  extractResults({ ...archive, command }, await host.query(sh`${command}`, { ...ANY_CODE, env: UNICODE }));
  const unpacked = await listWhole(host, trial);
  const inspect = (folder: string): Promise<RemoteFile[]> =>
    Promise.all(unpacked.map((path) => inspectFile(host, inside(folder, path), { checksum: true, uses: ['kind'] })));
  const [wanted, found] = await Promise.all([inspect(trial), inspect(archive.dest)]);
  const guessed = found
    .map(({ kind, unknown: is }) => kind === 'file' && (is?.content ?? is?.mtime ?? is?.mode ?? is?.uid ?? is?.gid))
    .find(Boolean);
  if (guessed) host.forecast!.doubt(`it is not known what "${guessed}" leaves in ${archive.dest}`, guessed);
  const isNewer = (_: string, index: number): boolean =>
    archive.keep_newer && found[index]!.kind === 'file' && found[index]!.stat!.mtime > wanted[index]!.stat!.mtime;
  // The unzip of BusyBox does not set times.
  const setsTimes = archive.tool !== 'unzip' || account.tools !== 'busybox';
  const traits = ({ kind, stat, checksum, link }: RemoteFile): string => {
    if (stat?.kind !== 'file') return `${kind} ${link?.target}`;
    const owners = account.uid === 0 && [archive.owner ?? stat.uid, archive.group ?? stat.gid];
    return [checksum, archive.mode ?? stat.mode, setsTimes && Math.floor(stat.mtime), owners].join();
  };
  const isOutdated = (path: string, index: number): boolean =>
    wanted[index]!.kind === 'directory'
      ? !found[index]!.isFolder
      : !isNewer(path, index) && traits(wanted[index]!) !== traits(found[index]!);
  return { unpacked, outdated: unpacked.filter(isOutdated), newer: unpacked.filter(isNewer) };
}
