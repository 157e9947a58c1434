// Writing one file to `dest`, as `copy` and `template` do.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { arg, checksumOf, fail, fileArgs, inspectFile, planFile } from 'playbook-runner';
import type { ArgsOf, Content, Plan, Reader, RemoteFile, Task, WantedFile } from 'playbook-runner';
import { attributesOf, backupArg, usedBy, validateArg } from './arguments.ts';
import { stateDiff, writtenDiff } from './diffs.ts';
import { FILE_RETURNS, planDescribed, stateOf } from './fields.ts';
import { inside } from './paths.ts';

export const destArgs = {
  dest: arg.path({
    required: true,
    doc: 'Where it goes. A folder, or a name that ends in a slash, receives it under its own name.',
  }),
  force: arg.bool({ default: true, doc: 'Replace a file that differs. Otherwise only a missing one is written.' }),
  follow: arg.bool({ default: false, doc: 'Write through a link at the destination, instead of replacing it.' }),
  backup: backupArg,
  validate: validateArg,
  ...fileArgs,
  mode: arg.mode({ doc: `${fileArgs.mode.doc} "preserve" takes the source's.` }),
};

export const DEST_RETURNS = {
  dest: 'The file on the host.',
  checksum: 'The SHA-1 of its content.',
  backup_file: 'The name of the backup, if one was made.',
  ...FILE_RETURNS,
};

export type DestArgs = ArgsOf<typeof destArgs> & {
  readonly directory_mode?: string | undefined;
  readonly remote_src?: boolean | undefined;
};

/** The task's arguments as options for `planFile`. `mode: preserve` takes `sourceMode`. */
export function settingsOf(args: DestArgs, sourceMode: number | undefined): WantedFile {
  const { backup, validate, unsafe_writes } = args;
  const mode = args.mode === 'preserve' ? ((sourceMode ?? 0o600) & 0o7777).toString(8) : args.mode;
  return { backup, validate, unsafe_writes, overwrite: args.force, ...attributesOf(args), mode };
}

export function inspectTarget(
  args: DestArgs,
  host: Reader,
  task: Pick<Task, 'diff'>,
  path: string,
): Promise<RemoteFile> {
  const { follow, force, owner, group, attributes } = args;
  return inspectFile(host, path, {
    follow,
    owner,
    group,
    attributes,
    checksum: force,
    uses: force ? usedBy(args, 'content') : ['kind'],
    content: task.diff && 'for-diff',
  });
}

/** Inspects `dest`, and `dest/name` in case that is a folder, in one round trip. A source with no `name` cannot go into a folder. */
export async function findDest(
  args: DestArgs,
  host: Reader,
  task: Task,
  name: string | undefined,
): Promise<RemoteFile> {
  const { dest } = args;
  const [given, within] = await Promise.all([
    inspectTarget(args, host, task, dest),
    name === undefined ? undefined : inspectTarget(args, host, task, inside(dest, name)),
  ]);
  // As in Ansible, a link that leads nowhere is replaced, not followed.
  if (args.follow && given.link && !given.exists) return findDest({ ...args, follow: false }, host, task, name);
  if (!args.remote_src) await refuseFileAsFolder(dest.endsWith('/') ? (within ?? given) : given, host);
  const isKeptLink = !args.force && given.kind === 'link';
  if (!dest.endsWith('/') && (!given.isFolder || isKeptLink)) return given;
  return within ?? fail('can not use content with a dir: dest must name a file');
}

/** Check mode passes over a missing folder, which an earlier task may make, but not over a file in its place. */
export async function refuseFileAsFolder({ path, exists, parent }: RemoteFile, host: Reader): Promise<void> {
  if (exists || parent.exists || host.forecast) return;
  const outermost = parent.missing[0] ?? posix.dirname(path);
  const above = await Promise.all(
    [outermost, posix.dirname(outermost)].map((name) => inspectFile(host, name, { follow: true, uses: ['kind'] })),
  );
  if (above.some((file) => file.exists && !file.isFolder))
    fail(`Failed to get information on remote file (${path}): Not a directory`);
}

export interface FileCopy {
  readonly before: RemoteFile;
  readonly content: Content;
  /** The source's path and mode, if it is a file. */
  readonly src?: string | undefined;
  readonly mode?: number | undefined;
  /** The time that the file gets if it is written. */
  readonly mtime?: WantedFile['mtime'];
}

export function planCopy(args: DestArgs, { before, content, src, mode, mtime }: FileCopy): Plan {
  if (!args.force && before.exists) return { changes: [], result: { dest: args.dest, src } };
  const createParents = args.dest.endsWith('/') && { owner: args.owner, group: args.group, mode: args.directory_mode };
  const checksum = checksumOf(content);
  const dest = before.realPath;
  const isSame = before.kind === 'file' && !before.unknown?.content && before.checksum === checksum;
  // The backup goes beside the file, and not beside a link that was followed.
  const changes = planFile(
    { ...before, path: dest },
    { content, mtime: isSame ? undefined : mtime, createParents, ...settingsOf(args, mode) },
  );
  const result = { dest, checksum, ...(isSame ? { path: dest } : { src, md5sum: md5Of(content) }) };
  const obstacle = !isSame && obstacleToWriting(before, Boolean(createParents), args.unsafe_writes);
  const diff: Plan['diff'] = (asked) => {
    if (!asked) return [];
    if (!isSame) return [writtenDiff(before, content, src)];
    const isHard = stateOf(before.stat!) === 'hard';
    return stateDiff(dest, changes, isHard ? { before: { state: 'hard' }, after: { state: 'file' } } : undefined);
  };
  const problem = obstacle ? { ...obstacle, fields: { checksum } } : undefined;
  return { diff, problem, ...planDescribed(changes, isSame ? before.stat : undefined, result) };
}

function obstacleToWriting(
  { path, link, parent, unknown }: RemoteFile,
  createParents: boolean,
  inPlace: boolean,
): Plan['problem'] {
  if (unknown?.kind) return undefined;
  const folder = posix.dirname(path);
  const hint = 'Does the task need "become: true"?';
  if (parent.closed) return { message: `Destination directory ${folder} is not accessible`, hint };
  if (!parent.exists) return createParents ? undefined : { message: `Destination directory ${folder} does not exist` };
  return parent.writable || inPlace || link ? undefined : { message: `Destination ${folder} not writable`, hint };
}

export function md5Of(content: Content): string | undefined {
  return Buffer.isBuffer(content) ? createHash('md5').update(content).digest('hex') : undefined;
}
