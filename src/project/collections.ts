import { join } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { isFolder } from '../files/search.ts';
import { findAnsible } from './ansible.ts';

/** The folder of an installed collection, given as `namespace.name`. */
export function findCollection(name: string, playbookFolder: string, settings: Settings): string | undefined {
  return (
    collectionIn([join(playbookFolder, 'collections'), ...settings.get('COLLECTIONS_PATHS')], name) ??
    (settings.get('COLLECTIONS_SCAN_SYS_PATH')
      ? collectionIn(findAnsible(settings)?.packageFolders ?? [], name)
      : undefined)
  );
}

/** A collection's folder under the first of the roots that has it. */
export function collectionIn(roots: readonly string[], name: string): string | undefined {
  return roots
    .map((root) => join(root.replace(/\/ansible_collections\/?$/, ''), 'ansible_collections', ...name.split('.')))
    .find(isFolder);
}

/** `acme.shop.web` as its collection and the rest, or undefined if the name is not fully qualified. */
export function splitQualified(name: string): { collection: string; rest: string } | undefined {
  const [, collection, rest] = /^(\w+\.\w+)\.(\w+(?:\.\w+)*)$/.exec(name) ?? [];
  return collection && rest ? { collection, rest } : undefined;
}
