import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { unreadable } from '../config/unreadable.ts';
import { compareText } from '../values/compare.ts';

/** The folders where a task's relative file names are sought, nearest first: its roles, its own file's, the playbook's. */
export type SearchPath = readonly string[];

export function expandHome(path: string): string {
  return path === '~' || path.startsWith('~/') ? homedir() + path.slice(1) : path;
}

/** Every place where `name` is sought. `kind` is the subfolder tried first in each: `files`, `templates` or `vars`. */
export function candidates(searchPath: SearchPath, kind: string, name: string): string[] {
  const path = expandHome(name);
  if (isAbsolute(path)) return [path];
  const namesKind = path.split('/')[0] === kind;
  const roleTasks = searchPath.slice(0, -1).map((folder) => join(folder, 'tasks'));
  return searchPath.flatMap((folder) => {
    // From a folder right inside a role's `tasks/`, that one comes first.
    const above = roleTasks.includes(dirname(folder)) ? [join(dirname(folder), path)] : [];
    // A task file in a role's `tasks/` folder also sees the role's own subfolders.
    const inRole = basename(folder) === 'tasks' ? [join(dirname(folder), kind, path)] : [];
    return [
      ...above,
      ...(namesKind ? [join(folder, path)] : [join(folder, kind, path), join(folder, path), ...inRole]),
    ];
  });
}

export function findFile(searchPath: SearchPath, kind: string, name: string): string | undefined {
  return candidates(searchPath, kind, name).find((path) => existsSync(path));
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

export function isFile(path: string): boolean {
  return existsSync(path) && !statSync(path).isDirectory();
}

/** The names in a folder, sorted. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder).sort(compareText);
  } catch (error) {
    throw unreadable(folder, error);
  }
}
