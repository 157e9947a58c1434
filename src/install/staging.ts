// Everything is first unpacked in a hidden folder beside its place, and at the end moved there all together.
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeLocalFolder } from '../config/folders.ts';
import { messageOf, type Warn } from '../errors/error.ts';

const PREFIX = '.runner-install-';
const STALE_MILLISECONDS = 24 * 3600 * 1000;

interface Move {
  /** The roles or collections folder. */
  readonly root: string;
  /** Undefined only to remove what is at `path`. */
  readonly from: string | undefined;
  readonly path: string;
}

export class Staging {
  private readonly areas = new Map<string, string>();
  private readonly moves: Move[] = [];
  private readonly madeFolders: string[] = [];
  private count = 0;

  constructor(private readonly warn: Warn) {}

  /** A new empty folder on the same file system as `root`. */
  folder(root: string): string {
    const folder = join(this.area(root), String(this.count++));
    mkdirSync(folder);
    return folder;
  }

  /** At the commit, `from` takes the place of whatever is at `name` under `root`. */
  scheduleMove(root: string, name: string, from: string | undefined): void {
    this.moves.push({ root, from, path: join(root, name) });
  }

  /** Synchronous, so that Ctrl-C cannot come between two moves. If one fails, the earlier ones are undone. */
  commit(): void {
    const done: [from: string, to: string][] = [];
    const move = (from: string, to: string): void => {
      renameSync(from, to);
      done.unshift([from, to]);
    };
    try {
      for (const { root, from, path } of this.moves) {
        this.makeFolder(dirname(path));
        if (isPresent(path)) move(path, join(this.folder(root), 'replaced'));
        if (from) move(from, path);
      }
    } catch (error) {
      for (const [from, to] of done) renameSync(to, from);
      throw error;
    }
  }

  cleanUp(): void {
    for (const area of this.areas.values()) this.removeArea(area);
    try {
      for (const folder of this.madeFolders.toReversed()) if (readdirSync(folder).length === 0) rmdirSync(folder);
    } catch {
      // Another install has removed it, or has begun to use it.
    }
  }

  private area(root: string): string {
    if (!this.areas.has(root)) {
      this.makeFolder(root);
      for (const area of staleAreas(root)) this.removeArea(area);
      this.areas.set(root, mkdtempSync(join(root, PREFIX)));
    }
    return this.areas.get(root)!;
  }

  /** Only warns if the area cannot be removed, since what was replaced may hold another user's files. */
  private removeArea(area: string): void {
    try {
      rmSync(area, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      const hint = 'Nothing in it is needed any more.';
      this.warn({ code: 'left-behind', message: `cannot remove ${area}: ${messageOf(error)}`, hint });
    }
  }

  private makeFolder(folder: string): void {
    if (isPresent(folder)) return;
    this.makeFolder(dirname(folder));
    makeLocalFolder(folder);
    this.madeFolders.push(folder);
  }
}

/** Whether anything is at the path, even a dangling link. */
export function isPresent(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** An install that was killed leaves its area behind. A newer one may belong to an install that is still running. */
function staleAreas(root: string): string[] {
  const areas = readdirSync(root).flatMap((name) => (name.startsWith(PREFIX) ? join(root, name) : []));
  return areas.filter((area) => {
    const changed = lstatSync(area, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    return Date.now() - changed > STALE_MILLISECONDS;
  });
}
