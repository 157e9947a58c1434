// What a plan knows of one path.
import { hash } from 'node:crypto';
import type { Reader } from '../../host.ts';
import type { Aspect, FileStat, Unknowns } from '../stat.ts';

/** Where a file's bytes are: here, in a file of the real host or of the controller, or with whoever can fetch them. */
export type Source =
  | Buffer
  | { readonly hostPath: string }
  | { readonly localPath: string; readonly size: number; readonly checksum: string }
  | ((host: Reader) => Promise<Buffer | undefined>);

export interface Entry {
  /** Undefined if nothing is there. */
  readonly stat?: FileStat | undefined;
  readonly target?: string | undefined;
  readonly source?: Source | undefined;
  /** The letters of `lsattr`, if they are not those on the host. */
  readonly flags?: string | undefined;
  /** The shell's file tests, for as long as the real host's answer holds. */
  readonly tests?: string | undefined;
  readonly unknown?: Unknowns | undefined;
}

export const ABSENT: Entry = {};

export const TIMES: readonly Aspect[] = ['atime', 'mtime', 'ctime'];
export const OWNERSHIP: readonly Aspect[] = ['uid', 'gid', 'owner', 'group'];
export const CONTENT: readonly Aspect[] = ['content', 'size', 'blocks', ...TIMES];
/** What only the host decides when it makes a file. */
export const INCIDENTAL: readonly Aspect[] = ['inode', 'device', 'blocks', 'blockSize', 'context', 'flags', ...TIMES];
export const EVERYTHING: readonly Aspect[] = [
  ...(['kind', 'mode', 'uid', 'gid', 'owner', 'group', 'links', 'special', 'content', 'size'] as const),
  ...INCIDENTAL,
];

export function unknownAfter(task: string, aspects: readonly Aspect[]): Unknowns {
  return Object.fromEntries(aspects.map((aspect) => [aspect, task]));
}

export function doubted<Some extends Entry>(entry: Some, task: string, aspects = EVERYTHING): Some {
  return { ...entry, unknown: { ...unknownAfter(task, aspects), ...entry.unknown } };
}

export function known(entry: Entry, aspects: readonly Aspect[]): Entry {
  const rest = Object.entries(entry.unknown ?? {}).filter(([aspect]) => !aspects.includes(aspect as Aspect));
  return { ...entry, unknown: Object.fromEntries(rest) };
}

/** What is known if the task may or may not turn the one into the other. */
export function either(old: Entry, next: Entry, task: string): Entry {
  const [before, after] = [old.stat, next.stat];
  if (!before || !after || before.kind !== after.kind || old.target !== next.target)
    return doubted(after ? next : old, task);
  const differs = (aspect: Aspect): boolean => {
    if (aspect === 'content') return old.source !== next.source;
    return aspect === 'flags' ? old.flags !== next.flags : aspect !== 'special' && before[aspect] !== after[aspect];
  };
  return doubted({ ...next, unknown: { ...old.unknown, ...next.unknown } }, task, EVERYTHING.filter(differs));
}

export function statOf({ stat, unknown }: Entry): FileStat | undefined {
  return stat && unknown ? { ...stat, unknown } : stat;
}

let lastInode = 0n;

/** Its inode is one that no real file has, so that hard links can be told. */
export function newStat(
  given: Pick<FileStat, 'kind' | 'mode' | 'uid' | 'gid' | 'owner' | 'group' | 'size'>,
  inode = --lastInode,
): FileStat {
  const now = Math.floor(Date.now() / 1000);
  const rest = { context: undefined, links: 1, device: 0n, special: { major: 0, minor: 0 }, blocks: 0, blockSize: 0 };
  return { ...given, ...rest, inode, atime: now, mtime: now, ctime: now };
}

export function identityOf({ device, inode }: FileStat): string {
  return `${device} ${inode}`;
}

const contents = new Map<string, WeakRef<Buffer>>();

/** One copy serves all the hosts that get the same bytes. It is freed with the last plan that holds it. */
export function shared(bytes: Buffer): Buffer {
  const key = hash('sha256', bytes);
  const known = contents.get(key)?.deref();
  if (!known) contents.set(key, new WeakRef(bytes));
  return known ?? bytes;
}
