// The path that a file operation works on, in a plan: what would be there, and entering what the operation leaves.
import { posix } from 'node:path';
import type { RemoteFile } from '../../../host/files/inspect.ts';
import {
  ABSENT,
  doubted,
  either,
  EVERYTHING,
  identityOf,
  newStat,
  type Entry,
} from '../../../host/files/planned/entry.ts';
import { lineage } from '../../../host/files/planned/model.ts';
import { plannedTree, realEntry, type ResolvedPath, type PlannedTree } from '../../../host/files/planned/tree.ts';
import type { ForeseeContext } from '../../change.ts';
import { fail } from '../../failure.ts';

export class Site {
  private constructor(
    readonly tree: PlannedTree,
    /** As the task wrote it. */
    readonly name: string,
    private readonly place: ResolvedPath,
    /** The operation is made if it is needed, so that afterwards the path is as wanted, whatever was there. */
    readonly isCertain: boolean,
  ) {}

  /** The path may be anything for the operation to be certain. So may the content of a `source` that it copies. */
  static async at(
    { forecast, host }: ForeseeContext,
    name: string,
    found: RemoteFile,
    source?: RemoteFile,
  ): Promise<Site> {
    forecast.unexplained.delete(`file:${name}`);
    const tree = await plannedTree(host, forecast);
    const place = await tree.find(name, false, asSeen(found));
    const isOwn = (path: string): boolean =>
      [name, found.path].some((own) => isWithin(own, path) || isWithin(path, own)) ||
      (path === source?.path && !source.unknown?.kind);
    let isCertain = !forecast.isConditional && !forecast.hasOtherDoubt;
    for (const path of forecast.unknownPaths) if (!(isCertain &&= isOwn(path))) break;
    return new Site(
      tree,
      name,
      place,
      isCertain && !place.isAstray && !(forecast.mayFail && place.entry.unknown?.kind),
    );
  }

  /** Another path of the same operation. */
  async beside(name: string): Promise<Site> {
    return new Site(this.tree, name, await this.tree.find(name, false), this.isCertain);
  }

  get path(): string {
    return this.place.path;
  }

  get old(): Entry {
    return this.place.entry;
  }

  /** Tells the plan that the step changes something, though it has read what is unknown. */
  confirm(): void {
    if (this.isCertain) this.tree.forecast.changesSurely = true;
  }

  /** Fails as the run would if no name can come or go in the path's folder. A folder that may be there is taken to be. */
  async requireFolder(mustWrite = true): Promise<void> {
    const { tree } = this;
    const folder = posix.dirname(this.name);
    const { entry } = await tree.find(folder, true);
    if (entry.unknown?.kind) return this.assumeFolders();
    if (entry.stat?.kind !== 'directory') fail(`Destination directory ${folder} does not exist`);
    if (mustWrite && !entry.unknown?.mode && !tree.testsOf(entry).includes('w'))
      fail(`${this.name}: Permission denied`, {}, 'Does the task need "become: true"?');
    // Even an operation that goes on to fail makes a temporary file there.
    tree.files.touch(posix.dirname(this.path), tree.forecast.task);
  }

  /** The run goes on only if the folders above the path are there. */
  private async assumeFolders(): Promise<void> {
    const { files, account } = this.tree;
    for (const path of this.isCertain ? lineage(this.path).slice(1, -1) : []) {
      const { stat, unknown } = await this.tree.entryAt(path);
      const task = unknown?.kind ?? (stat ? undefined : this.old.unknown?.kind);
      if (task === undefined) continue;
      const guess = { kind: 'directory', mode: 0o755, uid: account.uid, gid: account.gid, size: 0 } as const;
      const folder = {
        stat: stat?.kind === 'directory' ? stat : newStat({ ...guess, owner: undefined, group: undefined }),
      };
      if (!stat) files.doubtTree(path, task, { edits: false, onlyBelow: true });
      files.put(
        path,
        doubted(
          folder,
          task,
          EVERYTHING.filter((aspect) => aspect !== 'kind'),
        ),
        task,
      );
    }
  }

  /** Gives the entry as later steps will see it. */
  enter(wanted: Entry): Entry {
    const { files, forecast } = this.tree;
    const { old, path, isCertain } = this;
    const { task } = forecast;
    const entry = isCertain ? wanted : either(old, wanted, task);
    const isSameFile = old.stat && wanted.stat && identityOf(old.stat) === identityOf(wanted.stat);
    const isNewFolder = !old.stat && wanted.stat?.kind === 'directory';
    if (!isSameFile) files.touch(posix.dirname(path), task);
    if (!isSameFile && old.stat && old.stat.links > 1) {
      const unlinked = { ...old, stat: { ...old.stat, links: old.stat.links - 1 } };
      files.putInode(isCertain ? unlinked : doubted(old, task, ['links']));
    }
    if (isNewFolder && old.unknown?.kind) files.doubtTree(path, old.unknown.kind, { edits: false, onlyBelow: true });
    files.put(path, entry, task);
    if (entry.unknown?.kind && !isNewFolder && !isSameFile)
      files.doubtTree(path, task, { edits: true, onlyBelow: true });
    return entry;
  }
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** What the inspection says of the real host, which spares asking again. */
function asSeen({ stat, link, unknown, realPath, readable, writable, executable }: RemoteFile): Entry | undefined {
  if (link || (stat && unknown)) return undefined;
  const tests = `${readable ? 'r' : ''}${writable ? 'w' : ''}${executable ? 'x' : ''}`;
  return stat ? realEntry(realPath, { stat, target: undefined, tests }) : ABSENT;
}
