// How an operation that is no file operation tells a plan what it does to files.
import { posix } from 'node:path';
import type { Forecast } from '../../forecast.ts';
import type { Reader } from '../../host.ts';
import { bundleOf, type BroughtFile, type Bundle } from './bundle.ts';
import { ABSENT, doubted } from './entry.ts';
import { filesOf } from './model.ts';
import { plannedTree, type PlannedTree } from './tree.ts';

export type { BroughtFile };

/**
 * Paths with all that is below them, which with a final slash is only that, or a test of an absolute path without
 * links. A test is asked about `FOLDER/*` for a listing.
 */
type Paths = readonly string[] | ((path: string) => boolean);

/** They count in this order. */
export interface FileEffects {
  readonly removes?: readonly string[] | undefined;
  /** These are unknown afterwards if they are missing. */
  readonly mayMake?: Paths | undefined;
  /** These are unknown afterwards in any case. */
  readonly mayEdit?: Paths | undefined;
  /** The new permission bits of paths that otherwise stay as they are. */
  readonly modes?: readonly { readonly path: string; readonly mode: number }[] | undefined;
  /** Folders that exist stay as they are. A list that several hosts are given is kept once. */
  readonly brings?: readonly BroughtFile[] | undefined;
}

/**
 * For the `foresee` of an operation that affects files by other means than `planFile`, as a package manager does.
 * Without it, the operation's `file:` resources are unknown afterwards, and after a `package:` resource so is every
 * missing path outside /home, /root and /tmp. If the step is unknown, all the paths that it names become unknown.
 */
export async function foreseeFiles(
  { forecast, host }: { readonly forecast: Forecast; readonly host: Reader },
  { removes = [], mayMake = [], mayEdit = [], modes = [], brings }: FileEffects,
): Promise<void> {
  if (forecast.isContingent) return;
  const tree = await plannedTree(host, forecast);
  const { files } = tree;
  const { task, isDoubted } = forecast;
  forecast.explainsPackages = true;
  const explain = (path: string): boolean => forecast.unexplained.delete(`file:${path}`);
  const locate = async (paths: readonly string[], follow: boolean): Promise<string[]> => {
    paths.forEach(explain);
    return (await Promise.all(paths.map((path) => tree.find(path, follow)))).map(({ path }) => path);
  };
  for (const path of await locate(removes, false)) {
    if (isDoubted) files.doubtTree(path, task, { edits: true });
    else files.put(path, ABSENT, task);
    files.touch(posix.dirname(path), task);
  }
  for (const [paths, edits] of [
    [mayMake, false],
    [mayEdit, true],
  ] as const) {
    if (typeof paths === 'function') files.doubtMatches(paths, task, edits);
    else
      for (const [index, path] of (await locate(paths, true)).entries())
        files.doubtTree(path, task, { edits, onlyBelow: paths[index]!.endsWith('/') });
  }
  for (const [index, { path, entry }] of (await Promise.all(modes.map((one) => tree.find(one.path, true)))).entries()) {
    if (!entry.stat) continue;
    const adjusted = { ...entry, tests: undefined, stat: { ...entry.stat, mode: modes[index]!.mode } };
    files.put(path, doubted(adjusted, task, isDoubted ? ['mode', 'ctime'] : ['ctime']), task);
  }
  if (!brings) return;
  for (const { path } of brings) explain(path);
  const bundle = bundleOf(brings);
  files.deliver({ bundle, task, aliases: await aliasesIn(tree, bundle, '/', '/'), isCertain: !isDoubted });
}

/** Finds the bundle's folders that are links here, such as /lib. `written` is a folder of it, which is at `real`. */
async function aliasesIn(
  tree: PlannedTree,
  bundle: Bundle,
  written: string,
  real: string,
): Promise<[string, string][]> {
  const below = async (name: string): Promise<[string, string][]> => {
    const [folder, path] = [posix.join(written, name), posix.join(real, name)];
    if (!bundle.names.has(folder)) return [];
    const own = await tree.entryAt(path);
    const reached = own.target === undefined ? { path, entry: own } : await tree.find(path, true);
    if (reached.entry.stat?.kind !== 'directory') return [];
    const further = await aliasesIn(tree, bundle, folder, reached.path);
    return reached.path === path ? further : [[reached.path, folder], ...further];
  };
  return (await Promise.all(Array.from(bundle.names.get(written) ?? [], below))).flat();
}

const PERSONAL = /^\/(home|root|tmp)(\/|$)/;

/** @internal For the resources that the step has changed without telling what becomes of their files. */
export function foreseeUnexplained(forecast: Forecast): void {
  const { unexplained, task, machine } = forecast;
  for (const resource of unexplained) {
    if (resource.startsWith('file:')) machine.doubtfulNames.set(resource.slice('file:'.length), task);
    if (!resource.startsWith('package:') || forecast.explainsPackages) continue;
    forecast.explainsPackages = true;
    filesOf(forecast).doubtMatches((path) => !PERSONAL.test(path), task, false);
  }
  unexplained.clear();
}
