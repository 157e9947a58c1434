// `ansible-galaxy list`. Tools match on the words that it prints.
import { join } from 'node:path';
import { UsageError, type Warn } from '../../errors/error.ts';
import { isFolder, listFolder } from '../../files/search.ts';
import { describeCollection, isCollection } from '../../install/collections/manifest.ts';
import { COLLECTION_NAME } from '../../install/requirements.ts';
import { installedVersion } from '../../install/roles.ts';
import { findAnsible } from '../../project/ansible.ts';
import { findRoleFile } from '../../project/roles/find.ts';
import { printJson } from '../../report/print-json.ts';
import { harmless, harmlessLine } from '../../report/terminal/harmless.ts';
import { print } from '../../report/terminal/print.ts';
import { Dict } from '../../values/value.ts';
import { toYaml } from '../../values/yaml/dump.ts';
import { foldersIn, plainContext } from '../context.ts';
import { collectionsFolder } from '../install.ts';

export interface GalaxyListFlags {
  readonly rolesPath?: string[];
  readonly collectionsPath?: string[];
  readonly format?: 'human' | 'json' | 'yaml';
}

export function listRoles(wanted: string | undefined, { rolesPath }: GalaxyListFlags): number {
  const { settings, warn } = plainContext();
  const folders = usable([...foldersIn(rolesPath), ...settings.get('DEFAULT_ROLES_PATH')], '--roles-path');
  const lines = folders.flatMap((folder) => {
    const roles = listFolder(folder)
      .filter((name) => (wanted ?? name) === name && isFolder(join(folder, name)))
      .filter((name) => findRoleFile(join(folder, name), 'meta', 'main'))
      .map((name) => `- ${name}, ${installedVersion(join(folder, name)) || '(unknown version)'}`);
    return wanted !== undefined && roles.length === 0 ? [] : [`# ${folder}`, ...roles];
  });
  if (lines.length === 0) warn({ code: 'not-found', message: `- the role ${wanted} was not found` });
  print(lines.map((line) => `${harmlessLine(line)}\n`).join(''));
  return 0;
}

export function listCollections(wanted: string | undefined, { collectionsPath, format }: GalaxyListFlags): number {
  const { settings, warn } = plainContext();
  const bundled = settings.get('COLLECTIONS_SCAN_SYS_PATH') ? (findAnsible(settings)?.packageFolders ?? []) : [];
  const roots = [...foldersIn(collectionsPath), ...settings.get('COLLECTIONS_PATHS'), ...bundled];
  const found = usable(roots, '--collections-path')
    .map(collectionsFolder)
    .map((folder) => [folder, collectionsIn(folder, wanted, warn)] as const)
    .filter(([, collections]) => collections.length > 0);
  const versions = (rows: [string, string][]): Dict =>
    new Dict(rows.map(([name, version]) => [name, Dict.of({ version })]));
  const data = new Dict(found.map(([folder, rows]) => [folder, versions(rows)]));
  if (format === 'json') print(`${printJson(data)}\n`);
  else if (format === 'yaml') print(harmless(toYaml(data, { flowStyle: false })));
  else print(harmless(found.map(([folder, rows]) => `\n# ${folder}\n${tableOf(rows)}`).join('')));
  return 0;
}

function collectionsIn(root: string, wanted: string | undefined, warn: Warn): [name: string, version: string][] {
  const inside = (folder: string): string[] => (isFolder(folder) ? listFolder(folder) : []);
  const names = inside(root).flatMap((namespace) => inside(join(root, namespace)).map((one) => `${namespace}.${one}`));
  return names
    .filter((name) => COLLECTION_NAME.test(name) && (wanted ?? name) === name && !name.includes('__pycache__'))
    .flatMap((name): [string, string][] => {
      const folder = join(root, ...name.split('.'));
      if (isCollection(folder)) return [[name, describeCollection(folder, folder).version]];
      if (!isFolder(folder)) return [];
      warn({ code: 'no-version', message: `${folder} has neither MANIFEST.json nor galaxy.yml, so it has no version` });
      return [[name, '*']];
    });
}

function tableOf(rows: readonly (readonly [string, string])[]): string {
  const heading = ['Collection', 'Version'] as const;
  const widths = [0, 1].map((column) => Math.max(...[heading, ...rows].map((row) => row[column]!.length)));
  return [heading, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `${row.map((cell, column) => cell.padEnd(widths[column]!)).join(' ')}\n`)
    .join('');
}

/** Molecule takes these words, with exit code 5, to mean that nothing is installed. */
function usable(folders: readonly string[], flag: string): string[] {
  const present = [...new Set(folders)].filter(isFolder);
  if (present.length > 0) return present;
  throw new UsageError('missing-folder', 'None of the provided paths were usable', { hint: `Give one with ${flag}.` });
}
