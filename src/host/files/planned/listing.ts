// The names below a folder as it would be.
import { posix } from 'node:path';
import type { Entry } from './entry.ts';
import type { PlannedTree } from './tree.ts';

interface Listed {
  readonly names: readonly string[];
  readonly problems: string;
}

/** A folder to list: its name in the listing, its path without links, and those of the folders that led to it. */
interface Visit {
  readonly prefix: string;
  readonly path: string;
  readonly above: readonly string[];
}

/** It takes two round trips for each level: one for the real names, and one for what they are. */
export async function listPlanned(
  tree: PlannedTree,
  folder: string,
  { depth = Infinity, follow }: { readonly depth?: number | undefined; readonly follow?: boolean | undefined },
  listOnHost: (path: string, depth: number) => Promise<Listed>,
): Promise<Listed> {
  const { files, forecast } = tree;
  const [names, problems] = [[] as string[], [] as string[]];
  const isFolder = ({ stat, unknown }: Entry): boolean => {
    if (unknown?.kind) forecast.doubtFile(folder, unknown.kind);
    return stat?.kind === 'directory';
  };
  const visit = async ({ prefix, path, above }: Visit): Promise<void> => {
    const unlisted = files.unlistedBy(path);
    if (unlisted) forecast.doubtFile(folder, unlisted);
    const real = files.emptiedAt(path) > 0 ? undefined : await listOnHost(path, 1);
    if (real?.problems) problems.push(real.problems);
    const look = async (name: string): Promise<void> => {
      const own = { path: posix.join(path, name), entry: await tree.entryAt(posix.join(path, name)) };
      isFolder(own.entry);
      if (!own.entry.stat) return;
      const reached = follow && own.entry.target !== undefined ? await tree.find(own.path, true) : own;
      if (reached.path === path || above.includes(reached.path)) {
        problems.push(`File system loop detected at ${prefix}${name}`);
        return;
      }
      names.push(prefix + name);
      if (isFolder(reached.entry) && above.length + 1 < depth)
        await visit({ prefix: `${prefix}${name}/`, path: reached.path, above: [...above, path] });
    };
    await Promise.all(Array.from(new Set([...(real?.names ?? []), ...files.namesIn(path)]), look));
  };
  const top = await tree.find(folder, true);
  if (isFolder(top.entry) && depth > 0) await visit({ prefix: '', path: top.path, above: [] });
  return { names: names.sort(), problems: problems.join('\n') };
}
