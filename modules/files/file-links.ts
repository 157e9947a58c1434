// The states `link` and `hard` of the file module.
import { posix } from 'node:path';
import {
  fail,
  planFile,
  planLink,
  type Fields,
  type Plan,
  type RemoteFile,
  type Task,
  type WantedFile,
} from 'playbook-runner';
import { fileFields, planDescribed, stateOf } from './shared/fields.ts';
import { inside, lastPart } from './shared/paths.ts';

export interface LinkSource {
  readonly target: string;
  /** What the link would lead to. */
  readonly reached: RemoteFile;
  /** Where a hard link goes if its path is a folder. */
  readonly within: RemoteFile | undefined;
}

interface Options {
  readonly force: boolean;
  readonly follow: boolean;
}

export async function readLinkSource(
  path: string,
  target: string,
  { hard, follow }: { hard: boolean; follow: boolean },
  inspect: (path: string, follow?: boolean) => Promise<RemoteFile>,
): Promise<LinkSource> {
  const [reached, within] = await Promise.all([
    inspect(hard ? target : inside(posix.dirname(path), target), follow || !hard),
    hard ? inspect(inside(path, lastPart(target))) : undefined,
  ]);
  return { target, reached, within };
}

export function planSymbolicLink(
  { force, follow }: Options,
  file: RemoteFile,
  source: LinkSource | undefined,
  wanted: WantedFile,
  task: Task,
): Plan {
  const { path, stat } = file;
  const target = source?.target ?? file.link?.target ?? fail('src is required for creating new symlinks', { path });
  const refuse = (msg: string): never => fail(msg, { path, src: target, ...fileFields(stat) });
  if (source && !force && !source.reached.exists) {
    refuse(`src file does not exist: ${source.reached.path}. With force: true, the link is made all the same`);
  }
  if (stat && !file.link && !force) refuse(`refusing to convert from ${stateOf(stat)} to symlink for ${path}`);
  const own = planLink(file, { ...(!follow && wanted), target });
  const changes = [...own];
  if (!follow && source) changes.push(...planFile(source.reached, { atime: wanted.atime, mtime: wanted.mtime }));
  if (follow && source?.reached.exists) changes.push(...planFile(source.reached, wanted));
  else if (follow && Object.values(wanted).some((value) => value !== undefined)) {
    task.warn(
      `Cannot set fs attributes through ${path}, which points to nothing. Use follow: false to set the link's own.`,
    );
  }
  return planDescribed(own, stat, { dest: path, src: source?.target ?? null }, changes);
}

export function planHardLink(
  { force }: Options,
  given: RemoteFile,
  source: LinkSource | undefined,
  wanted: WantedFile,
): Plan {
  const file = given.isFolder && source?.within ? source.within : given;
  const { path, stat } = file;
  const result: Fields = { dest: path, src: source?.target ?? null, ...fileFields(stat) };
  const state = stat && stateOf(stat);
  if (!source && state !== 'hard') fail('src is required for creating new hardlinks');
  if (source && !source.reached.exists) fail('src does not exist', result);
  const origin = source?.reached.stat;
  if (!source || (stat?.inode === origin?.inode && stat?.device === origin?.device)) {
    return planDescribed(planFile(file, wanted), stat, result);
  }

  if (state === 'hard' && !force)
    fail('Cannot link, different hard link is there. With force: true, it is replaced', result);
  if (state && state !== 'link' && !force) fail(`Cannot link, ${state} exists at destination`, result);
  const link = planLink(file, { target: source.reached.realPath, hard: true });
  // The attributes are the source's too, so they must wait until the link is known to be possible.
  const attributes = planFile(source.reached, wanted);
  return planDescribed(attributes.length > 0 ? attributes : link, stat, result, [...link, ...attributes]);
}
