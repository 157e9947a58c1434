// Asking `stat` about many files at once, and reading its answer.
import { randomUUID } from 'node:crypto';
import type { Account } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { toolsOf } from './tools.ts';

export type FileKind = 'file' | 'directory' | 'link' | 'fifo' | 'socket' | 'block' | 'character';

export interface FileStat {
  readonly kind: FileKind;
  /** The twelve permission bits. */
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  /** Undefined for a number that has no name. */
  readonly owner: string | undefined;
  readonly group: string | undefined;
  /** Its SELinux context, where SELinux is on. */
  readonly context: string | undefined;
  readonly size: number;
  readonly links: number;
  readonly inode: bigint;
  readonly device: bigint;
  /** The device that a special file stands for. */
  readonly special: { readonly major: number; readonly minor: number };
  readonly blocks: number;
  readonly blockSize: number;
  /** In seconds since 1970. */
  readonly atime: number;
  readonly mtime: number;
  readonly ctime: number;
  /** Only in a plan: what is a guess. */
  readonly unknown?: Unknowns | undefined;
}

/** Something that is or is not known of a path. `kind` includes whether it exists, and where a link leads. */
export type Aspect = Exclude<keyof FileStat, 'unknown'> | 'content' | 'flags';

/** For each aspect that a plan does not know, the task that it waits on. */
export type Unknowns = Readonly<Partial<Record<Aspect, string>>>;

const KINDS: Readonly<Record<number, FileKind>> = {
  0o01: 'fifo',
  0o02: 'character',
  0o04: 'directory',
  0o06: 'block',
  0o12: 'link',
  0o14: 'socket',
};

/** Separates the parts of an answer. No file's name or content can foresee it. */
export function newMarker(): string {
  return `@${randomUUID().slice(-17)}@`;
}

/** Defines `$format`, for `statCommand`. Each record starts with the file's size and ends with `marker`. */
export function defineFormat(account: Account, marker: string): Script {
  const { fields, context, name } = toolsOf(account).stat;
  const format = (label: string): string => `${fields}\n${label}\n${name}${marker}`;
  return sh`format=${format('')}; [ ! -e /sys/fs/selinux/enforce ] || format=${format(context)}`;
}

export function statCommand(account: Account, follow = false): Script {
  return sh`stat ${follow && '-L'} ${toolsOf(account).stat.option} "$format"`;
}

/** By the names that `stat` was given. */
export function parseStats(output: string, marker: string): Map<string, FileStat> {
  const records = output.split(`${marker}\n`).slice(0, -1);
  return new Map(
    records.map((record) => {
      const [numbers = '', owner, group, context, ...name] = record.split('\n');
      return [name.join('\n'), parseStat(numbers.split(' '), owner, group, context)];
    }),
  );
}

function parseStat(fields: string[], owner?: string, group?: string, context?: string): FileStat {
  const [size, rawMode = '', uid, gid, links, inode, device, major = '', minor = '', blocks, blockSize, ...times] =
    fields;
  const mode = parseInt(rawMode, 16);
  return {
    kind: KINDS[mode >> 12] ?? 'file',
    mode: mode & 0o7777,
    uid: Number(uid),
    gid: Number(gid),
    owner: knownName(owner),
    group: knownName(group),
    context: context?.includes(':') ? context : undefined,
    size: Number(size),
    links: Number(links),
    inode: wholeNumber(inode),
    device: wholeNumber(device),
    special: { major: parseInt(major, 16), minor: parseInt(minor, 16) },
    blocks: Number(blocks),
    blockSize: Number(blockSize),
    atime: Number(times[0]),
    mtime: Number(times[1]),
    ctime: Number(times[2]),
  };
}

function wholeNumber(digits = ''): bigint {
  return /^\d+$/.test(digits) ? BigInt(digits) : 0n;
}

function knownName(name = ''): string | undefined {
  return /^(UNKNOWN|\(?\d*\)?)$/.test(name) ? undefined : name;
}
