// What the changes planned so far would do to one machine's files. Paths here are absolute, and have no links in them.
// Everything has a time, its place in the order of changes, and the latest counts. The real host's time is 0.
import { posix } from 'node:path';
import { remember } from '../../../values/remember.ts';
import type { Forecast } from '../../forecast.ts';
import type { Bundle } from './bundle.ts';
import { ABSENT, doubted, either, identityOf, TIMES, type Entry } from './entry.ts';

/** Paths that a task may have made or, if it `edits`, changed in any way. */
interface Uncertainty {
  readonly time: number;
  readonly task: string;
  readonly edits: boolean;
  /** For a tree: its top is not affected. */
  readonly onlyBelow?: boolean | undefined;
  /** Says which paths, if they are no tree. */
  readonly test?: (path: string) => boolean;
}

interface Delivery {
  readonly time: number;
  readonly task: string;
  readonly bundle: Bundle;
  readonly isCertain: boolean;
  /** The bundle's folders that are links on this machine: where each leads, and its name in the bundle. */
  readonly aliases: readonly (readonly [real: string, written: string])[];
}

/** What changes about a folder when a name in it comes or goes. */
const OF_NAMES = [...TIMES, 'links', 'size', 'blocks'] as const;

/** A path and those above it, the root first. */
export function lineage(path: string): string[] {
  return path === '/' ? ['/'] : [...lineage(posix.dirname(path)), path];
}

export class PlannedFiles {
  private time = 0;
  private readonly entries = new Map<string, { readonly time: number; readonly entry: Entry }>();
  /** When each path last lost all that it held. */
  private readonly emptied = new Map<string, number>();
  /** By folder: the names in it that have entries or lead to one, and the latest change to its names. */
  private readonly names = new Map<string, Set<string>>();
  private readonly touched = new Map<string, { readonly time: number; readonly task: string }>();
  /** The latest task that would change a path, and the latest that would change it or anything below it. */
  private readonly changedItself = new Map<string, string>();
  private readonly changedWithin = new Map<string, string>();
  /** By inode, the latest state of files that have several names. */
  private readonly hardLinked = new Map<string, Entry>();
  private readonly uncertainTrees = new Map<string, Uncertainty[]>();
  /** The folders above those trees, which would have been made with them. */
  private readonly uncertainFolders = new Map<string, Uncertainty>();
  private readonly uncertainMatches: (Uncertainty & { readonly test: (path: string) => boolean })[] = [];
  private readonly deliveries: Delivery[] = [];
  /** By user and path, the real host's folders and links, so that each is asked for once. */
  readonly seen = new Map<string, Entry>();
  /** Settles once the paths that were named as unknown are entered. */
  ready: Promise<unknown> = Promise.resolve();

  get isEmpty(): boolean {
    return this.time === 0;
  }

  put(path: string, entry: Entry, task: string): void {
    const time = ++this.time;
    this.entries.set(path, { time, entry });
    if (entry.stat?.kind !== 'directory') this.emptied.set(path, time);
    this.register(path, task);
    this.putInode(entry);
  }

  /** Changes a file under all its names. */
  putInode(entry: Entry): void {
    const { stat } = entry;
    if (stat && stat.kind !== 'directory' && (stat.links > 1 || this.hardLinked.has(identityOf(stat))))
      this.hardLinked.set(identityOf(stat), entry);
  }

  /** A name in the folder comes or goes, which changes its times. */
  touch(folder: string, task: string): void {
    this.touched.set(folder, { time: ++this.time, task });
  }

  doubtTree(path: string, task: string, { edits, onlyBelow }: Pick<Uncertainty, 'edits' | 'onlyBelow'>): void {
    const time = ++this.time;
    const isCovered = (one: Uncertainty): boolean => (edits || !one.edits) && (!onlyBelow || !!one.onlyBelow);
    const earlier = this.uncertainTrees.get(path)?.filter((one) => !isCovered(one)) ?? [];
    this.uncertainTrees.set(path, [...earlier, { time, task, edits, onlyBelow }]);
    this.register(path, task);
    if (onlyBelow) return this.touch(path, task);
    for (const folder of lineage(path).slice(0, -1)) this.uncertainFolders.set(folder, { time, task, edits: false });
    this.touch(posix.dirname(path), task);
  }

  doubtMatches(test: (path: string) => boolean, task: string, edits: boolean): void {
    this.uncertainMatches.push({ time: ++this.time, task, edits, test });
  }

  deliver(delivery: Omit<Delivery, 'time'>): void {
    this.deliveries.push({ ...delivery, time: ++this.time });
  }

  private register(path: string, task: string): void {
    for (const one of lineage(path)) this.changedWithin.set(one, task);
    this.changedItself.set(path, task);
    for (const one of lineage(path).slice(1))
      remember(this.names, posix.dirname(one), () => new Set()).add(posix.basename(one));
  }

  /** Whether the real host has no say in what is at the path. */
  hides(path: string): boolean {
    return this.entries.has(path) || this.emptiedAt(posix.dirname(path)) > 0;
  }

  /** When the folder or one above it last lost all that it held. */
  emptiedAt(folder: string): number {
    return Math.max(...lineage(folder).map((one) => this.emptied.get(one) ?? 0));
  }

  /** What would be at the path, given what the real host has there. That same object, if nothing bears on it. */
  entryAt(path: string, real: Entry): Entry {
    const floor = this.emptiedAt(posix.dirname(path));
    const own = this.entries.get(path);
    const start = own && own.time > floor ? own : { time: floor, entry: floor > 0 ? ABSENT : real };
    let { entry } = start;
    entry = (entry.stat && this.hardLinked.get(identityOf(entry.stat))) ?? entry;
    const isLater = ({ time }: { time: number }): boolean => time > start.time;
    const later = [
      ...withLikelyMaker(this.uncertaintiesOf(path).filter(isLater), path),
      ...this.deliveries.filter(isLater),
    ];
    for (const event of later.sort((a, b) => a.time - b.time)) {
      if ('bundle' in event) entry = delivered(event, path, entry);
      else if (event.edits || !entry.stat) entry = doubted(entry, event.task);
    }
    const touch = this.touched.get(path);
    return touch && touch.time > start.time && entry.stat ? doubted(entry, touch.task, OF_NAMES) : entry;
  }

  private uncertaintiesOf(path: string): Uncertainty[] {
    return [
      ...lineage(path).flatMap(
        (top) => this.uncertainTrees.get(top)?.filter(({ onlyBelow }) => !onlyBelow || top !== path) ?? [],
      ),
      ...this.uncertainMatches.filter(({ test }) => test(path)),
      ...(this.uncertainFolders.has(path) ? [this.uncertainFolders.get(path)!] : []),
    ];
  }

  /** A task that would change the path, or with `/*` something in it. This goes by names alone, as it cannot ask the host. */
  changedBy(pattern: string): string | undefined {
    const isFolder = pattern.endsWith('/*');
    const path = posix.resolve('/', isFolder ? pattern.slice(0, -1) : pattern);
    const replaced = lineage(path).find((one) => this.emptied.has(one));
    const isBrought = ({ bundle, task }: Delivery, one: string): boolean =>
      isFolder ? bundle.names.has(one) : (bundle.entry(one, task)?.stat!.kind ?? 'directory') !== 'directory';
    return (
      (isFolder ? this.changedWithin : this.changedItself).get(path) ??
      (replaced && this.changedItself.get(replaced)) ??
      this.uncertaintiesOf(isFolder ? posix.join(path, '*') : path).findLast(({ edits }) => edits)?.task ??
      this.deliveries.findLast((delivery) => spellings(delivery, path).some((one) => isBrought(delivery, one)))?.task
    );
  }

  /** The names in a folder that may differ from the real host's. */
  namesIn(folder: string): Set<string> {
    const brought = this.deliveries.flatMap((delivery) =>
      spellings(delivery, folder).flatMap((path) => [...(delivery.bundle.names.get(path) ?? [])]),
    );
    return new Set([...(this.names.get(folder) ?? []), ...brought]);
  }

  /** The task that may have put names into the folder which nobody can list. */
  unlistedBy(folder: string): string | undefined {
    const floor = this.emptiedAt(folder);
    return this.uncertaintiesOf(posix.join(folder, '*')).findLast(({ time }) => time > floor)?.task;
  }
}

export function filesOf(forecast: Forecast): PlannedFiles {
  const files = forecast.model(PlannedFiles);
  forecast.machine.files = files;
  return files;
}

/** A task that may have made the path only by its name, such as `log`, yields the blame to one that may fill its folder. */
function withLikelyMaker(uncertainties: Uncertainty[], path: string): Uncertainty[] {
  if (uncertainties.length < 2) return uncertainties;
  const listing = posix.join(posix.dirname(path), '*');
  const likely = uncertainties.filter(({ edits, test }) => !edits && (test?.(listing) ?? true));
  const task = likely[0]?.task;
  return uncertainties.map((one) => (task === undefined || one.edits || likely.includes(one) ? one : { ...one, task }));
}

function spellings({ aliases }: Delivery, path: string): string[] {
  const others = aliases.filter(([real]) => path === real || path.startsWith(`${real}/`));
  return [path, ...others.map(([real, written]) => written + path.slice(real.length))];
}

function delivered(delivery: Delivery, path: string, old: Entry): Entry {
  const { bundle, task } = delivery;
  const entry = spellings(delivery, path)
    .map((one) => bundle.entry(one, task))
    .find(Boolean);
  if (!entry) return old;
  if (!delivery.isCertain && !(old.stat && entry.stat!.kind === 'directory')) return doubted(entry, task);
  if (entry.stat!.kind !== 'directory') return entry;
  if (entry.resets && old.stat?.kind === 'directory' && !old.unknown?.kind)
    return delivery.isCertain ? entry : either(old, entry, task);
  if (old.stat && !old.unknown?.kind) return old.stat.kind === 'directory' ? doubted(old, task, OF_NAMES) : old;
  if (!delivery.isCertain || (old.stat && old.stat.kind !== 'directory')) return old;
  // The folder is there in any case, but if it was there before it keeps its attributes.
  return old.unknown?.kind && !entry.resets
    ? doubted(entry, old.unknown.kind, ['mode', 'uid', 'gid', 'owner', 'group'])
    : entry;
}
