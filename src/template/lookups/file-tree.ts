// Everything under some folders, with owners and modes. Of two entries with one relative path, the first wins.
import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { findFile, isFolder } from '../../files/search.ts';
import { accounts, baseName, directoryName, joinPaths } from '../../text/paths.ts';
import { Dict, type Value } from '../../values/value.ts';
import { expectText } from '../python/expect.ts';
import type { Lookups } from './define.ts';

/** A folder's subfolders, then its files, then what is in each subfolder. Links are not followed. */
function walk(root: string, folder: string): string[] {
  const paths = readdirSync(join(root, folder))
    .toSorted()
    .map((name) => join(folder, name));
  const folders = new Set(paths.filter((path) => isFolder(join(root, path))));
  const deeper = [...folders]
    .filter((path) => lstatSync(join(root, path)).isDirectory())
    .flatMap((path) => walk(root, path));
  return [...folders, ...paths.filter((path) => !folders.has(path)), ...deeper];
}

function namer(list: 'passwd' | 'group'): (id: number) => Value {
  const names = new Map(
    accounts(list)
      .toReversed()
      .map(([name, , id]) => [id, name]),
  );
  return (id) => names.get(String(id)) ?? BigInt(id);
}

export const fileTreeLookups: Lookups = {
  'community.general.filetree'(terms, _, { searchPath }) {
    const [userName, groupName] = [namer('passwd'), namer('group')];
    const entries = new Map<string, Dict>();
    for (const term of terms.map(expectText)) {
      const root = joinPaths(
        findFile(searchPath, 'files', directoryName(term) || '.') ?? directoryName(term),
        baseName(term),
      );
      for (const path of isFolder(root) ? walk(root, '') : []) {
        const full = joinPaths(root, path);
        const stats = lstatSync(full);
        const state = stats.isSymbolicLink() ? 'link' : stats.isDirectory() ? 'directory' : stats.isFile() && 'file';
        if (!state || entries.has(path)) continue;
        const src = state === 'link' ? readlinkSync(full) : state === 'file' ? full : undefined;
        const owners = {
          uid: BigInt(stats.uid),
          gid: BigInt(stats.gid),
          owner: userName(stats.uid),
          group: groupName(stats.gid),
        };
        const mode = `0${(stats.mode & 0o7777).toString(8).padStart(3, '0')}`;
        const times = { mtime: stats.mtimeMs / 1000, ctime: stats.ctimeMs / 1000 };
        entries.set(path, Dict.of({ root, path, state, src, ...owners, mode, size: BigInt(stats.size), ...times }));
      }
    }
    return [...entries.values()];
  },
};
