// The files that one change brings, such as a package's. Their index is shared by all the machines that get them.
import { posix } from 'node:path';
import { remember } from '../../../values/remember.ts';
import type { Reader } from '../../host.ts';
import type { Aspect } from '../stat.ts';
import { INCIDENTAL, newStat, shared, unknownAfter, type Entry } from './entry.ts';

export interface BroughtFile {
  readonly path: string;
  readonly kind: 'file' | 'directory' | 'link';
  /** Unknown if it is left out. */
  readonly mode?: number | undefined;
  /** For a folder: one that exists gets this mode and owner too. */
  readonly resets?: boolean | undefined;
  /** Names or numbers. The default is root, and null is unknown. */
  readonly owner?: string | null | undefined;
  readonly group?: string | null | undefined;
  /** The numbers of those names, if they are known. */
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
  readonly target?: string | undefined;
  /** A function is called when a task first needs the bytes. Without bytes, the content is unknown. */
  readonly content?: Buffer | ((host: Reader) => Promise<Buffer | undefined>) | undefined;
}

type Brought = Entry & Pick<BroughtFile, 'resets'>;

export class Bundle {
  private readonly files = new Map<string, BroughtFile>();
  private readonly entries = new Map<string, Brought>();
  /** The names in each folder. */
  readonly names = new Map<string, Set<string>>();

  constructor(files: readonly BroughtFile[]) {
    for (const file of files) this.add(posix.resolve('/', file.path), file);
  }

  private add(path: string, file: BroughtFile): void {
    if (path === '/') return;
    const folder = posix.dirname(path);
    this.files.set(path, file);
    remember(this.names, folder, () => new Set()).add(posix.basename(path));
    if (!this.files.has(folder)) this.add(folder, { path: folder, kind: 'directory' });
  }

  entry(path: string, task: string): Brought | undefined {
    const file = this.files.get(path);
    return file && remember(this.entries, `${task}\0${path}`, () => entryOf(file, task));
  }
}

const bundles = new WeakMap<readonly BroughtFile[], Bundle>();

export function bundleOf(files: readonly BroughtFile[]): Bundle {
  return remember(bundles, files, () => new Bundle(files));
}

const numberOf = (name: string): number => (name === 'root' ? 0 : /^\d+$/.test(name) ? Number(name) : -1);

function entryOf(file: BroughtFile, task: string): Brought {
  const { kind, mode, target, content, resets } = file;
  const [owner = 'root', group = 'root'] = [file.owner, file.group].map((name) =>
    name === '0' ? undefined : name === null ? '-1' : name,
  );
  const size = Buffer.isBuffer(content) ? content.length : target && Buffer.byteLength(target);
  const { uid = numberOf(owner), gid = numberOf(group) } = file;
  const missing: Partial<Record<Aspect, boolean>> = {
    kind: kind === 'link' && target === undefined,
    mode: mode === undefined && kind !== 'link',
    owner: /^-?\d+$/.test(owner),
    group: /^-?\d+$/.test(group),
    uid: uid < 0,
    gid: gid < 0,
    size: size === undefined,
    content: kind === 'file' && !content,
    links: kind === 'directory',
  };
  const aspects = (Object.keys(missing) as Aspect[]).filter((aspect) => missing[aspect]);
  const usual = { file: 0o644, directory: 0o755, link: 0o777 }[kind];
  let fetched: Promise<Buffer | undefined> | undefined;
  return {
    stat: newStat({ kind, mode: mode ?? usual, uid, gid, owner, group, size: size || 0 }),
    target: kind === 'link' ? (target ?? '.') : undefined,
    source: typeof content === 'function' ? (host) => (fetched ??= content(host)) : content && shared(content),
    flags: '',
    resets,
    unknown: unknownAfter(task, [...INCIDENTAL, ...aspects]),
  };
}
