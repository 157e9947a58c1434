// Tells a plan what a transaction does to files.
import { posix } from 'node:path';
import { decodeText, fnmatch, foreseeFiles, inspectFile, type BroughtFile, type ForeseeContext } from 'playbook-runner';
import type { Reader, RemoteFile } from 'playbook-runner';
import { notePackageScripts } from '../../shared/package-scripts.ts';
import type { Deb } from './debs.ts';
import { mayBeMade, mentionsIn, type Mention } from './scripts.ts';

/** What goes, or is replaced by another version. */
export interface Outgoing {
  readonly names: readonly string[];
  readonly paths: readonly string[];
  /** The maintainer scripts that run on removal. */
  readonly scripts: string;
}

const DATABASES = ['/var/lib/dpkg/status', '/var/lib/apt/extended_states', '/var/log/dpkg.log', '/etc/ld.so.cache'];
const ACCOUNTS = mentionsIn('useradd').map(({ path }) => path);
/** Most of a package's files, and of no interest to a playbook. They are left unknown, which takes no memory. */
const DOCUMENTATION = /^\/usr\/share\/(doc|man|locale|info|lintian)\/./;
const MERGED = /^\/(?=(bin|sbin|lib\w*)\/)/;

/** Most systems have /bin and /lib as links into /usr, and a plan asks about paths without links. */
const spellings = (path: string): string[] => [path, path.replace(MERGED, '/usr/')];

/** The step does not depend on what is found. */
async function look({ forecast, host }: ForeseeContext, paths: readonly string[]): Promise<RemoteFile[]> {
  return (await forecast.apart(() => Promise.all(paths.map((path) => inspectFile(host, path))))).value;
}

/** The paths that hold no other of the list. */
function leavesOf(paths: readonly string[]): string[] {
  const folders = new Set(paths.map((path) => posix.dirname(path)));
  return paths.filter((path) => !folders.has(path));
}

/** Whatever a package had is unknown once it goes, except the folders that it shares with others. */
export async function foreseeOutgoing(context: ForeseeContext, { names, paths, scripts }: Outgoing): Promise<void> {
  const stems = names.flatMap((name) => name.replace(/^lib/, '').match(/^[a-z]{3,}/) ?? []);
  const isOwn = (path: string): boolean => stems.some((stem) => posix.basename(path).startsWith(stem));
  const leaves = new Set(leavesOf(paths));
  const isShared = (path: string): boolean => !isOwn(path) && (!leaves.has(path) || path.split('/').length < 3);
  const gone = new Set(paths.filter((path) => !isShared(path)).flatMap(spellings));
  const links = /^\/etc\/(alternatives|rc.\.d|systemd\/\w+\/[^/]+\.wants)\/./;
  await foreseeFiles(context, { mayEdit: (path) => gone.has(path) || (links.test(path) && isOwn(path)) });
  notePackageScripts(context.forecast, scripts);
  await foreseeScripts(context, scripts, []);
}

/** For packages that could not be looked into. */
export function foreseeUnseen(context: ForeseeContext): Promise<void> {
  const mayMake = (path: string): boolean => !/^\/(home|root|tmp)(\/|$)/.test(path);
  notePackageScripts(context.forecast);
  return foreseeFiles(context, { mayMake, mayEdit: [...DATABASES, ...ACCOUNTS] });
}

/** For packages of which only the paths are known. */
export async function foreseeListed(context: ForeseeContext, names: string[], paths: string[]): Promise<void> {
  const leaves = new Set(leavesOf(paths));
  const listed = new Set([...leaves].flatMap((path) => [path, `${posix.dirname(path)}/*`]).flatMap(spellings));
  const folders = [...new Set(paths.map((path) => posix.dirname(path)))];
  const isMade = mayBeMade({ names, text: '', paths });
  const settings = [...leaves].filter((path) => path.startsWith('/etc/'));
  const found = await look(context, settings);
  notePackageScripts(context.forecast);
  await foreseeFiles(context, {
    mayMake: (path) => listed.has(path) || isMade(path),
    mayEdit: [...ACCOUNTS, ...found.filter(({ kind }) => kind === 'file').map(({ path }) => path)],
    brings: folders.map((path) => ({ path, kind: 'directory', ...UNKNOWN_ATTRIBUTES })),
  });
}

const UNKNOWN_ATTRIBUTES = { mode: undefined, owner: null, group: null } as const;

/** `replaced` names the packages that were there in some form. `keepsOwn`: dpkg leaves a configuration file that is there already. */
export async function foreseeDebs(
  context: ForeseeContext,
  debs: readonly Deb[],
  { replaced, keepsOwn }: { replaced: readonly string[]; keepsOwn: boolean },
): Promise<void> {
  const all = debs.flatMap(({ files }) => files);
  const scripts = debs.map((deb) => deb.scripts).join('\n');
  // What dpkg does with the configuration file of an earlier version depends on whether that was edited or deleted.
  const unsettled = debs.flatMap(({ name, conffiles }) => (replaced.includes(name) ? conffiles : []));
  const conffiles = debs.flatMap((deb) => deb.conffiles);
  const found = await look(context, conffiles);
  const existing = found.filter(({ exists, unknown }) => exists || unknown?.kind).map(({ path }) => path);
  const omitted = new Set([...unsettled, ...existing]);
  const files = all.filter(({ path }) => !omitted.has(path) && !DOCUMENTATION.test(path));
  const helpers = await readHelpers(context.host, all, scripts);
  const paths = all.map(({ path }) => path).filter((path) => !DOCUMENTATION.test(path));
  const isMade = mayBeMade({ names: debs.map(({ name }) => name), text: `${scripts}\n${helpers.text}`, paths });
  const hasAccounts = paths.some((path) => path.includes('/sysusers.d/'));
  notePackageScripts(context.forecast, `${scripts}\n${helpers.text}${hasAccounts ? '\nsystemd-sysusers' : ''}`, paths);
  await foreseeFiles(context, {
    mayEdit: [...DATABASES, ...unsettled, ...(keepsOwn ? [] : existing), ...(hasAccounts ? ACCOUNTS : [])],
  });
  await foreseeScripts(context, `${scripts}\n${helpers.commands}`, files);
  await foreseeFiles(context, { mayMake: (path) => DOCUMENTATION.test(path) || isMade(path) });
}

/** Brings the files, and makes unknown what the scripts name. */
async function foreseeScripts(context: ForeseeContext, scripts: string, files: readonly BroughtFile[]): Promise<void> {
  const mentions = mentionsIn(scripts);
  const kinds = new Map(files.map(({ path, kind }) => [path, kind]));
  const plain = mentions.filter(({ path }) => !path.includes('*'));
  const found = await look(
    context,
    plain.map(({ path }) => path),
  );
  const isEdited = ({ path, effect, isRecursive }: Mention, index: number): boolean => {
    const { exists, isFolder } = found[index]!;
    // A folder in doubt takes all that it holds along, and programs are given /etc/default without changing it.
    if (isFolder) return isRecursive && path.split('/').length > 3;
    if (kinds.has(path)) return effect === 'write' && kinds.get(path) !== 'directory';
    return effect !== 'make' || !exists;
  };
  const adjusting = mentions.filter(({ effect }) => effect !== 'make');
  const isAdjusted = (path: string): boolean =>
    adjusting.some((one) => matches(path, one.path) || (one.isRecursive && path.startsWith(`${one.path}/`)));
  const reset = plain
    .filter(({ effect }, index) => effect === 'adjust' && found[index]!.isFolder && !found[index]!.link)
    .map(({ path }): BroughtFile => ({ path, kind: 'directory', resets: true, ...UNKNOWN_ATTRIBUTES }));
  const own = files.map((file) => (isAdjusted(file.path) ? { ...file, ...UNKNOWN_ATTRIBUTES } : file));
  await foreseeFiles(context, { brings: [...own, ...reset] });
  await foreseeFiles(context, { mayEdit: plain.filter(isEdited).map(({ path }) => path) });
  const patterns = mentions.filter(({ path, effect }) => effect === 'write' && path.includes('*'));
  const folders = new Set([...kinds].flatMap(([path, kind]) => (kind === 'directory' ? [path] : [])));
  const words = new Set(scripts.match(/[\w.+@-]+/g));
  const fits = (path: string, pattern: string): boolean =>
    matches(path, pattern) && (!pattern.endsWith('/*') || words.has(posix.basename(path)));
  await foreseeFiles(context, {
    mayEdit: (path) => !folders.has(path) && patterns.some((one) => fits(path, one.path)),
  });
}

function matches(path: string, pattern: string): boolean {
  if (!pattern.includes('*')) return path === pattern;
  return path.split('/').length === pattern.split('/').length && fnmatch(path, pattern);
}

/** The packages' own programs that the scripts call, and their tmpfiles.d entries as the commands that would do the same. */
async function readHelpers(
  host: Reader,
  files: readonly BroughtFile[],
  scripts: string,
): Promise<{ text: string; commands: string }> {
  const words = new Set(scripts.replace(/(^|\s)#.*/g, '').match(/[\w.+@/-]+/g));
  const read = async (test: (path: string) => boolean): Promise<string> => {
    const chosen = files.filter(({ path }) => test(path));
    const contents = await Promise.all(
      chosen.map(async ({ content }) => (typeof content === 'function' ? content(host) : content)),
    );
    return contents.map((bytes) => (bytes && !bytes.includes(0) ? decodeText(bytes) : '')).join('\n');
  };
  const isCalled = (path: string): boolean =>
    /\/s?bin\//.test(path)
      ? words.has(path) || words.has(posix.basename(path))
      : path.startsWith('/usr/') && words.has(path);
  const [text, entries] = await Promise.all([read(isCalled), read((path) => path.includes('/tmpfiles.d/'))]);
  return { text, commands: entries.replace(/^[^#\s]+\s+(\S+).*/gm, 'chown $1') };
}
