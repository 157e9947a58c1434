// Follows paths through a machine's files as they would be, for one user. The real host is asked for what no change has touched.
import { posix } from 'node:path';
import type { Forecast } from '../../forecast.ts';
import type { Account, Reader } from '../../host.ts';
import { batchFor, type InspectionBatch } from '../batch.ts';
import type { PathStatus } from '../survey.ts';
import { ABSENT, doubted, type Entry } from './entry.ts';
import { filesOf, lineage, type PlannedFiles } from './model.ts';

/** Where a path leads. */
export interface ResolvedPath {
  /** Absolute and without links, as far as it exists. */
  readonly path: string;
  readonly entry: Entry;
  /** A planned link or folder is on the way, so the real host takes the path to mean something else. */
  readonly isRedirected: boolean;
  /** It is not known where a link on the way leads. */
  readonly isAstray: boolean;
}

/** Linux gives up after as many. */
const MAX_LINKS = 40;

export class PlannedTree {
  readonly files: PlannedFiles;
  private readonly asked = new Map<string, Promise<Entry>>();

  constructor(
    readonly host: Reader,
    readonly account: Account,
    readonly forecast: Forecast,
  ) {
    this.files = filesOf(forecast);
  }

  get batch(): InspectionBatch {
    return batchFor(this.host, this.account);
  }

  absolute(path: string): string {
    return path.startsWith('/') ? path : `${this.account.cwd}/${path}`;
  }

  /** `real` is what the real host has at the path, not followed, if the caller has asked already. */
  async find(path: string, follow: boolean, real?: Promise<Entry> | Entry): Promise<ResolvedPath> {
    const parts = partsOf(this.absolute(path));
    let place: ResolvedPath = { path: '/', entry: ABSENT, isRedirected: false, isAstray: false };
    if (path === '') return place;
    this.askAhead(parts.slice(0, real ? -1 : undefined));
    let last = real;
    let unsure: string | undefined;
    place = { ...place, entry: await this.entryAt('/') };
    for (let links = 0; parts.length > 0;) {
      const part = parts.shift()!;
      const { path: folder, entry: holder } = place;
      unsure ??= holder.unknown?.kind;
      const next = posix.join(folder, part);
      if (holder.stat?.kind !== 'directory' || !this.testsOf(holder).includes('x')) {
        const rest = posix.join(next, ...parts);
        // A test of paths may know of this one, and not of the folders above it.
        if (!holder.stat) unsure ??= this.files.entryAt(rest, ABSENT).unknown?.kind;
        place = { ...place, path: rest, entry: ABSENT };
        break;
      }
      // The real host cannot leave a folder that is not made yet, and may not be let into one whose mode is to change.
      const isAdjusted = this.account.uid !== 0 && !holder.unknown?.inode;
      if (holder.tests === undefined && (part === '..' || isAdjusted)) place = { ...place, isRedirected: true };
      const isGiven = parts.length === 0 && !place.isRedirected && part !== '.' && part !== '..';
      const entry = await this.entryAt(next, isGiven ? last : undefined);
      if (parts.length === 0) last = undefined;
      if (entry.target === undefined || (parts.length === 0 && !follow)) place = { ...place, path: next, entry };
      else if (++links > MAX_LINKS) return { ...place, path: next, entry: ABSENT };
      else {
        unsure ??= entry.unknown?.kind;
        const start = entry.target.startsWith('/') ? '/' : folder;
        parts.unshift(...partsOf(entry.target));
        this.askAhead([...partsOf(start), ...parts]);
        const isRedirected = place.isRedirected || this.files.hides(next) || entry.tests === undefined;
        const isAstray = place.isAstray || entry.unknown?.kind !== undefined;
        place = { path: start, entry: await this.entryAt(start), isRedirected, isAstray };
      }
    }
    return unsure ? { ...place, entry: doubted(place.entry, unsure) } : place;
  }

  /** For a path without links. */
  async entryAt(path: string, real?: Promise<Entry> | Entry): Promise<Entry> {
    const { files } = this;
    const found = files.hides(path) ? ABSENT : await (real ?? this.realAt(path));
    return files.entryAt(path, found.source ? { ...found, source: { hostPath: path } } : found);
  }

  /** The letters of the shell's tests `r`, `w` and `x` that hold for this user. */
  testsOf({ stat, tests }: Entry): string {
    if (!stat || tests !== undefined) return tests ?? '';
    const { uid, gid, user } = this.account;
    const { kind, mode } = stat;
    if (uid === 0) return kind === 'directory' || mode & 0o111 ? 'rwx' : 'rw';
    // The user's further groups are not known, so it has the benefit of the doubt.
    const others = stat.gid === 0 ? mode : mode | (mode >> 3);
    const bits = stat.uid === uid || stat.owner === user ? mode >> 6 : stat.gid === gid ? mode >> 3 : others;
    return ['r', 'w', 'x'].filter((_, index) => bits & (4 >> index)).join('');
  }

  /** Asks for all the folders on the way at once, in the hope that none is a link. */
  private askAhead(parts: readonly string[]): void {
    for (const path of lineage(posix.join('/', ...parts)))
      if (!this.files.hides(path)) this.realAt(path).catch(() => {});
  }

  private realAt(path: string): Promise<Entry> {
    const key = `${this.account.uid} ${path}`;
    const known = this.files.seen.get(key);
    if (known) return Promise.resolve(known);
    let answer = this.asked.get(path);
    if (answer) return answer;
    answer = this.batch.sight(path, { follow: false, algorithm: undefined }).then((status) => {
      const entry = realEntry(path, status);
      if (entry.stat?.kind === 'directory' || entry.stat?.kind === 'link') this.files.seen.set(key, entry);
      // What is in a folder that is closed to this user only seems absent, which matters once a change opens it.
      const isShut = !entry.stat && /^d[^x]*$/.test(status.ancestorTests);
      return isShut ? doubted(entry, this.forecast.machine.latestChange ?? this.forecast.task) : entry;
    });
    this.asked.set(path, answer);
    return answer;
  }
}

export function realEntry(path: string, { stat, target, tests }: Pick<PathStatus, 'stat' | 'target' | 'tests'>): Entry {
  if (!stat) return ABSENT;
  return {
    stat,
    target,
    tests: tests.replace(/[^rwx]/g, ''),
    source: stat.kind === 'file' ? { hostPath: path } : undefined,
  };
}

/** What is in the shell's private folder is really there, even in a plan. */
export function isScratch({ scratch }: Account, path: string): boolean {
  return path.startsWith(`${scratch}/`);
}

/** A final slash demands a folder, as a final dot does. */
function partsOf(path: string): string[] {
  const parts = path.split('/').filter(Boolean);
  return path.endsWith('/') && parts.length > 0 ? [...parts, '.'] : parts;
}

/** Enters the paths that tasks have named as unknown since the last look, which takes the host to resolve their links. */
export async function plannedTree(host: Reader, forecast: Forecast): Promise<PlannedTree> {
  const tree = new PlannedTree(host, await host.account(), forecast);
  const { doubtfulNames, resources } = forecast.machine;
  const named = [...doubtfulNames].filter(([name]) => /^[/~]/.test(name));
  for (const [name, task] of named) {
    doubtfulNames.delete(name);
    resources.set(`file:${name}`, { task, known: false });
  }
  const enter = async ([name, task]: readonly [string, string]): Promise<void> => {
    // What a pattern stands for is somewhere in the folder before its first wildcard.
    const path = (await host.expand(name)).replace(/[^/]*[*?[].*/s, '').replace(/(?<=.)\/+$/, '');
    const places = await Promise.all([tree.find(path, false), tree.find(path, true)]);
    for (const place of places) tree.files.doubtTree(place.path, task, { edits: true });
  };
  const { files } = tree;
  if (named.length > 0) {
    const entered = files.ready.then(() => Promise.all(named.map(enter)));
    // Another task must try again if this one's connection fails.
    files.ready = entered.catch(() => named.forEach(([name, task]) => doubtfulNames.set(name, task)));
    await entered;
  }
  await files.ready;
  return tree;
}
