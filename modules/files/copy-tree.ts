// Copying a folder: all of it is inspected in one round trip, and what differs is sent as one archive.
import { posix } from 'node:path';
import { checksumOf, defineStage, fail, inspectFile, planTree, resolveMode } from 'playbook-runner';
import type { Fields, Plan, Reader, RemoteFile, Task, TreeEntry } from 'playbook-runner';
import { isSince } from '../shared/release.ts';
import { fileFields, octal } from './shared/fields.ts';
import { inside, lastPart, listWhole, withoutFinalSlash } from './shared/paths.ts';
import { writtenDiff } from './shared/diffs.ts';
import { inspectTarget, md5Of, refuseFileAsFolder, settingsOf, type DestArgs } from './shared/copying.ts';
import { yieldPeriodically, listLocal, localContent } from './shared/sources.ts';

type Args = DestArgs & { readonly decrypt: boolean; readonly local_follow: boolean | undefined };

const NO_DIFF = { diff: false };

export interface Tree {
  readonly entries: readonly TreeEntry[];
  readonly result: Fields;
  /** The file or folder that the result describes, if it describes one. */
  readonly described?: RemoteFile | undefined;
  readonly problem?: Plan['problem'];
  /** As in Ansible, only a folder that holds one file registers a diff. */
  readonly diff?: Plan['diff'];
}

export function planCopiedTree({ entries, result, described, problem, diff = () => undefined }: Tree): Plan {
  const changes = planTree(entries);
  const plan = { changes, problem, diff, result: { ...result, ...fileFields(described?.stat) } };
  if (!described || changes.length === 0) return plan;
  const next = defineStage({
    read: (host) => inspectFile(host, described.path, { uses: [] }),
    plan: ({ stat }) => ({ changes: [], result: fileFields(stat) }),
  });
  return { ...plan, next, preview: {} };
}

/** The folders that are missing above `top`. */
async function foldersAbove(top: RemoteFile, args: Args, host: Reader): Promise<TreeEntry[]> {
  const { owner, group, directory_mode: mode } = args;
  const missing = await Promise.all(top.parent.missing.map((path) => inspectFile(host, path, { owner, group })));
  return missing.map((before) => ({ before, folder: true, owner, group, mode }));
}

export async function readLocalTree(
  args: Args,
  src: string,
  onlyContents: boolean,
  host: Reader,
  task: Task,
): Promise<Tree> {
  const { owner, group, directory_mode, decrypt } = args;
  const source = withoutFinalSlash(src);
  const root = withoutFinalSlash(onlyContents ? args.dest : inside(args.dest, lastPart(source)));
  // To save time, the login overlaps with listing the source, and inspecting the host with reading the source's files.
  const [found] = await Promise.all([listLocal(source, args.local_follow ?? true), host.account()]);
  const inspecting = Promise.all(
    [root, ...found.map(({ name }) => inside(root, name))].map((path) => inspectTarget(args, host, NO_DIFF, path)),
  );
  const reading = (async () => {
    const contents = [];
    for (const { name, kind, stat } of found) {
      await yieldPeriodically(contents.length);
      contents.push(
        kind === 'file'
          ? await localContent(task, inside(source, name), { decrypt, keep: task.diff, stat })
          : undefined,
      );
    }
    return contents;
  })();
  const [[top, ...compared], contents] = await Promise.all([inspecting, reading]);
  // A real run finds out by itself, and saves the round trip.
  if (task.check && compared[0]) await refuseFileAsFolder(compared[0], host);
  // Reading a file costs the host a process, so only those that differ are read for the diff.
  const targets = await Promise.all(
    compared.map(async (before, index) => {
      const content = contents[index];
      const isShown = task.diff && args.force && content && before.exists && before.checksum !== checksumOf(content);
      return isShown ? inspectTarget(args, host, task, before.path) : before;
    }),
  );

  // An existing folder keeps its attributes if the source has files below it. Otherwise it gets the task's.
  const holdingFiles = new Set(found.flatMap(({ name, kind }) => (kind === 'file' ? ancestorsOf(name) : [])));
  const folderAt = (before: RemoteFile, getsAttributes: boolean): TreeEntry[] =>
    before.isFolder && !getsAttributes ? [] : [{ before, folder: true, owner, group, mode: directory_mode }];
  const entries = found.flatMap(({ name, kind, stat, target }, index): TreeEntry[] => {
    const before = targets[index]!;
    if (kind === 'folder') return folderAt(before, !holdingFiles.has(name));
    if (kind === 'link') return [{ before, target, owner, group }];
    return before.exists && !args.force ? [] : [{ ...settingsOf(args, stat.mode), before, content: contents[index] }];
  });
  const all = [...(await foldersAbove(top!, args, host)), ...folderAt(top!, false), ...entries];
  const files = entries.filter(({ content }) => content !== undefined);
  const [only] = files.length === 1 ? files : [];
  if (!only) {
    const result = { dest: inside(args.dest, ''), src: onlyContents ? `${source}/` : source };
    return { entries: found.length > 0 ? all : [], result };
  }
  const [before, content] = [only.before, only.content!];
  const { name, stat } = found[targets.indexOf(before)]!;
  const file = inside(source, name);
  const checksum = checksumOf(content);
  const isWritten = before.checksum !== checksum;
  const md5sum = isWritten ? md5Of(await localContent(task, file, { decrypt, keep: true, stat })) : undefined;
  return {
    entries: all,
    result: { dest: before.path, checksum, ...(isWritten && { src: file, md5sum }) },
    described: before,
    diff: (asked) => (asked && isWritten ? [writtenDiff(before, content, file)] : []),
  };
}

function ancestorsOf(name: string): string[] {
  return ['', ...Array.from(name.matchAll(/\//g), ({ index }) => name.slice(0, index))];
}

/** Files and new folders get the modes of their sources. `mode` is only for `dest` itself, as in Ansible. */
export async function readRemoteTree(args: Args, source: RemoteFile, host: Reader, task: Task): Promise<Tree> {
  const { owner, group, local_follow: follow } = args;
  const dest = withoutFinalSlash(args.dest);
  const root = source.path.endsWith('/') ? dest : inside(dest, lastPart(source.path));
  const names = await listWhole(host, source.path, { follow });
  const inspect = (path: string): Promise<RemoteFile> => inspectTarget({ ...args, force: true }, host, task, path);
  const [outer, top, sources, targets] = await Promise.all([
    inspect(dest),
    inspect(root),
    Promise.all(
      names.map((name) =>
        inspectFile(host, inside(source.path, name), { follow, checksum: true, content: task.diff && 'for-diff' }),
      ),
    ),
    Promise.all(names.map((name) => inspect(inside(root, name)))),
  ]);
  const entryFor = (from: RemoteFile, before: RemoteFile): TreeEntry => {
    const mode = from.stat && octal(from.stat.mode & ~bitsLostWithOwner(from, before, args));
    if (from.kind === 'directory')
      return { before, folder: true, owner, group, mode: before.exists ? undefined : mode };
    if (from.link && from.kind !== 'file') return { before, target: from.link.target, owner, group };
    if (from.kind !== 'file' || !from.readable) fail(`${from.path} is not a file that can be read`);

    const isSame = from.checksum !== undefined && before.checksum === from.checksum;
    // As in Ansible, a file keeps its time only if it comes along with its folder.
    const isInNewFolder = !before.parent.exists && !(isInto && posix.dirname(before.path) === dest);
    const mtime = isInNewFolder && !from.unknown?.mtime ? from.stat?.mtime : undefined;
    return { before, content: from, overwrite: true, owner, group, ...(!isSame && { mode, mtime }) };
  };
  // If `dest` is a folder already, the result and `mode` are about the copy inside it. Otherwise they are about `dest`.
  // One that ends in a slash is made first, like the folders above it.
  const isInto = outer.isFolder || (args.dest.endsWith('/') && !outer.exists);
  const target = isInto ? top : outer;
  const result = { src: source.path, dest: isInto ? inside(args.dest, lastPart(source.path)) : args.dest };
  if (target.exists && !args.force)
    return { entries: [], result: { ...result, msg: 'file already exists' }, described: target };
  const lacksParent = !outer.parent.exists && !args.dest.endsWith('/');
  const madeFirst =
    isInto && !outer.exists ? { before: outer, folder: true, owner, group, mode: args.directory_mode } : undefined;
  const own = madeFirst && root === dest ? madeFirst : entryFor(source, top);
  const mode = (isSince(task, '2.21') ? args.directory_mode : undefined) ?? settingsOf(args, source.stat?.mode).mode;
  const entries = [
    ...(await foldersAbove(outer, args, host)),
    ...(madeFirst && own !== madeFirst ? [madeFirst] : []),
    ...(target.path === root
      ? [{ ...own, mode: own === madeFirst ? (mode ?? own.mode) : modeOver(own.mode, mode, top) }]
      : [{ before: outer, folder: true, owner, group, mode }, own]),
    ...sources.map((from, index) => entryFor(from, targets[index]!)),
  ];
  return {
    entries,
    result: { ...result, checksum: null, md5sum: null },
    described: target,
    problem: lacksParent ? { message: `Destination directory ${posix.dirname(dest)} does not exist` } : undefined,
  };
}

/** A symbolic `mode` starts from the one that a new folder takes from its source. */
function modeOver(taken: string | undefined, mode: string | undefined, { fileSystem }: RemoteFile): string | undefined {
  if (taken === undefined || mode === undefined) return mode ?? taken;
  return octal(resolveMode(mode, { mode: parseInt(taken, 8), isFolder: true, umask: fileSystem.account.umask }));
}

/** A copy that is given to another owner or group than the copier's loses its setuid and setgid bits. */
function bitsLostWithOwner({ kind, stat }: RemoteFile, { fileSystem }: RemoteFile, { owner, group }: Args): number {
  const { account, ids } = fileSystem;
  const differs = (what: string, name: string | undefined, own: number): boolean =>
    name !== undefined && (ids[`${what} ${name}`] ?? Number(name)) !== own;
  if (kind !== 'file' || !(differs('user', owner, account.uid) || differs('group', group, account.gid))) return 0;
  return stat!.mode & 0o010 ? 0o6000 : 0o4000;
}
