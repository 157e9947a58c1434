// Files as results describe them.
import { Data, writtenBy, type Change, type Fields, type FileStat, type Plan } from 'playbook-runner';

export function octal(mode: number): string {
  return `0${mode.toString(8).padStart(3, '0')}`;
}

/** A result's `state`. A file with a second name is `hard`. */
export function stateOf({ kind, links }: FileStat): 'directory' | 'link' | 'hard' | 'file' {
  if (kind === 'directory' || kind === 'link') return kind;
  return links > 1 ? 'hard' : 'file';
}

/** The fields that most file modules return about their destination. */
export function fileFields(stat: FileStat | undefined): Fields {
  if (!stat) return {};
  const { uid, gid, owner = String(uid), group = String(gid), size } = stat;
  const fields = {
    uid,
    gid,
    owner,
    group,
    mode: octal(stat.mode),
    state: stateOf(stat),
    secontext: stat.context,
    size,
  };
  return withoutGuesses(fields, stat);
}

/** A plan whose result has the `fileFields` of one path: from `stat`, or as the path's `own` changes leave it once applied. */
export function planDescribed(own: readonly Change[], stat: FileStat | undefined, result: Fields, changes = own): Plan {
  return {
    changes,
    result: Object.assign({}, result, fileFields(stat)),
    report: (outputOf) => fileFields(writtenBy(own, outputOf)?.stat),
  };
}

export const FILE_RETURNS = {
  uid: "Its owner's number.",
  gid: "Its group's number.",
  owner: "Its owner's name.",
  group: "Its group's name.",
  mode: 'Its permissions, in octal.',
  state: 'What it is: file, directory, link or hard.',
  size: 'Its size in bytes.',
};

const BITS = ['xoth', 'woth', 'roth', 'xgrp', 'wgrp', 'rgrp', 'xusr', 'wusr', 'rusr'];

/** The fields that `stat` and `find` share. */
export function statFields(path: string, stat: FileStat): Fields {
  const { kind, mode, uid, gid, size, inode, atime, mtime, ctime } = stat;
  const fields = {
    path,
    mode: mode.toString(8).padStart(4, '0'),
    isdir: kind === 'directory',
    ischr: kind === 'character',
    isblk: kind === 'block',
    isreg: kind === 'file',
    isfifo: kind === 'fifo',
    islnk: kind === 'link',
    issock: kind === 'socket',
    uid,
    gid,
    size,
    disk_usage_bytes: stat.blocks * 512,
    inode,
    dev: stat.device,
    nlink: stat.links,
    atime: Data.float(atime),
    mtime: Data.float(mtime),
    ctime: Data.float(ctime),
    ...Object.fromEntries(BITS.map((name, bit) => [name, (mode & (1 << bit)) !== 0])),
    isuid: (mode & 0o4000) !== 0,
    isgid: (mode & 0o2000) !== 0,
    pw_name: stat.owner,
    gr_name: stat.group,
  };
  return withoutGuesses(fields, stat);
}

type Aspect = keyof NonNullable<FileStat['unknown']>;

/** The fields of results that follow from each aspect of a file, apart from the one with its name. */
const FIELDS_OF: Partial<Record<Aspect, readonly string[]>> = {
  kind: ['state'],
  mode: [...BITS, 'isuid', 'isgid', 'readable', 'writeable', 'executable'],
  owner: ['pw_name'],
  group: ['gr_name'],
  device: ['dev'],
  links: ['nlink'],
  blocks: ['disk_usage_bytes'],
  blockSize: ['block_size'],
  content: ['checksum'],
  flags: ['version', 'attributes', 'attr_flags'],
  context: ['secontext', 'selinux_context'],
  // Only a file that is not made yet has an unknown inode, and no program can look into it.
  inode: ['mimetype', 'charset'],
};

/** In a plan, makes the fields unknown that are only guessed of this file. */
export function withoutGuesses(fields: Fields, { unknown }: FileStat): Fields {
  if (!unknown) return fields;
  const guessed = Object.entries(unknown).flatMap(([aspect, task]) =>
    [aspect, ...(FIELDS_OF[aspect as Aspect] ?? [])]
      .filter((name) => fields[name] !== undefined || (name === 'checksum' && name in fields))
      .map((name) => [name, Data.unknown(task)] as const),
  );
  return { ...fields, ...Object.fromEntries(guessed) };
}
