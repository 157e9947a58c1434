// Where a role is, and where its files are inside it.
import { basename, dirname, join, resolve } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { expandHome, isFile, isFolder, listFolder } from '../../files/search.ts';
import { variableFilesIn } from '../../files/variable-files.ts';
import { toText } from '../../values/print.ts';
import { findCollection, splitQualified } from '../collections.ts';
import type { Context, Role, Written } from '../model.ts';
import type { Project } from '../project.ts';

export type RoleLocation = Pick<Role, 'name' | 'shortName' | 'collection' | 'path'>;

export function findRole({ settings, shippedRoles }: Project, written: Written, context: Context): RoleLocation {
  const name = toText(written.value);
  const qualified = splitQualified(name);
  const inCollections = qualified ? [qualified] : context.collections.map((collection) => ({ collection, rest: name }));
  for (const { collection, rest } of inCollections) {
    const root = findCollection(collection, context.playbookFolder, settings);
    const path = root && join(root, 'roles', ...rest.split('.'));
    if (path && isFolder(path)) return { name: `${collection}.${rest}`, shortName: rest, collection, path };
  }

  const folders = [
    join(context.playbookFolder, 'roles'),
    ...settings.get('DEFAULT_ROLES_PATH'),
    ...(context.role ? [dirname(context.role.path)] : []),
    context.playbookFolder,
    shippedRoles,
  ];
  const path = folders.map((folder) => resolve(folder, expandHome(name))).find(isFolder);
  if (name !== '' && path) return { name, shortName: name, collection: undefined, path };
  if (name !== '' && isFolder(name)) {
    return { name: basename(name), shortName: basename(name), collection: undefined, path: resolve(name) };
  }
  const present = folders.filter(isFolder).flatMap(listFolder);
  throw new RunnerError('missing-role', `could not find the role "${name}"`, {
    at: written.at,
    hint: didYouMean(name, present) ?? `Looked in: ${[...new Set(folders)].join(', ')}`,
  });
}

const EXTENSIONS = ['.yml', '.yaml', '.json'];

/** The file `entry`, with or without an extension, in a role's subfolder. */
export function findRoleFile(rolePath: string, part: string, entry: string): string | undefined {
  const endings = entry === 'main' ? [...EXTENSIONS, ''] : ['', ...EXTENSIONS];
  return endings.map((ending) => resolve(rolePath, part, entry + ending)).find(isFile);
}

/** Like `findRoleFile`, for variables, which may also be a folder of files. */
export function findRoleVariables(rolePath: string, part: string, entry: string): string[] {
  const file = findRoleFile(rolePath, part, entry);
  const folder = resolve(rolePath, part, entry);
  if (file) return [file];
  return isFolder(folder) ? variableFilesIn(folder, EXTENSIONS) : [];
}
