// Which file an include or import of tasks means. The orders are Ansible's, which differ between the two in a role.
import { dirname, join, resolve } from 'node:path';
import { expandHome, isFile } from '../files/search.ts';
import type { Context, Written } from './model.ts';
import { missingFile } from './project.ts';

/** Every place where `include_tasks` seeks a file, in order. In a role, the role's own folders come first. */
export function taskFileCandidates(name: string, context: Context): string[] {
  return candidates(name, context, context.role ? [] : namedFolder(context));
}

export function findTaskFile(name: string, { at }: Written, context: Context): string {
  return firstFile(name, taskFileCandidates(name, context), at);
}

export function findImportedFile(name: string, { at }: Written, context: Context): string {
  const named = namedFolder(context);
  const first = named.length > 0 ? [...named, ...playbookFolders(context), ...context.taskFolders] : [];
  return firstFile(name, candidates(name, context, first), at);
}

function firstFile(name: string, tried: string[], at: Written['at']): string {
  const found = tried.find(isFile);
  if (found === undefined) throw missingFile(name, tried, at);
  return found;
}

function candidates(name: string, context: Context, first: readonly string[]): string[] {
  const { role, taskFolders, playbookFolder } = context;
  const inRole = role ? [join(role.path, section(context)), join(role.path, 'tasks'), role.path] : [];
  const folders = [...first, ...inRole, ...playbookFolders(context), ...taskFolders, join(playbookFolder, 'tasks')];
  return [...new Set(folders.map((folder) => resolve(folder, expandHome(name))))];
}

/** The folder in the name by which the asking file was itself included. It need not be where that file was found. */
function namedFolder(context: Context): string[] {
  const { includedAs, role, playbookFolder } = context;
  const root = role ? join(role.path, section(context)) : playbookFolder;
  return includedAs === undefined ? [] : [resolve(root, dirname(expandHome(includedAs)))];
}

function playbookFolders(context: Context): string[] {
  const { role, playbookFolder } = context;
  return role ? [join(playbookFolder, section(context)), playbookFolder] : [playbookFolder];
}

function section({ handler }: Context): string {
  return handler ? 'handlers' : 'tasks';
}
