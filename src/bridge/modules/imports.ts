// The Python files that a module needs on the host. Imports are read from the text, so no Python is started; one that
// is only mentioned in a comment costs a file too many, and one that is not found is left for Python to complain of.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, isFolder } from '../../files/search.ts';
import type { Ansible } from '../../project/ansible.ts';
import { splitQualified } from '../../project/collections.ts';
import { remember } from '../../values/remember.ts';
import type { PluginFile } from '../names/modules.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { BUILTIN } from '../names/qualified.ts';
import { pythonFile } from '../python-files.ts';

export interface Bundle {
  /** The module's name in Python. */
  readonly main: string;
  /** Contents by relative path, a character for each byte. */
  readonly files: ReadonlyMap<string, string>;
}

interface PythonSource {
  readonly text: string;
  readonly isPackage: boolean;
}

interface ScannedSource extends PythonSource {
  readonly imports: readonly string[];
}

export type Sources = Map<string, ScannedSource | undefined>;

const CORE_UTILS = 'ansible.module_utils';
const COLLECTION_FILE = /^ansible_collections\.(\w+\.\w+)\.plugins\.(\w+)\.?(.*)$/;
const EMPTY_PACKAGE: PythonSource = { text: '', isPackage: true };

/** What the launcher uses, and what ansible-core 2.19 and later import by a computed name. */
const ALWAYS = [
  'basic',
  '_internal._json._profiles._module_legacy_c2m',
  '_internal._json._profiles._module_legacy_m2c',
];

/** What the launcher imports to keep Python warm. */
const OURS = ['__init__', 'leave', 'server', 'state'].map((name) => `runner_host/${name}.py`);

const IMPORT = /(?:^|[:;])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;])*)/gm;

/** `sources` holds what earlier bundles found under each name, since most of their files are the same. */
export function bundle(module: PluginFile, pluginPaths: PluginPaths, ansible: Ansible, sources: Sources): Bundle {
  const main = pythonName(module.name);
  const files = new Map<string, string>();
  const visited = new Set([main]);
  const keyOf = (name: string): string => `${pluginPaths.version} ${name}`;

  function add(name: string, { text, isPackage, imports }: ScannedSource): void {
    files.set(name.replaceAll('.', '/') + (isPackage ? '/__init__.py' : '.py'), text);
    for (const imported of imports) visit(imported);
    for (let parent = parentOf(name); parent !== ''; parent = parentOf(parent)) {
      visit(parent);
      const path = `${parent.replaceAll('.', '/')}/__init__.py`;
      if (!files.has(path)) files.set(path, '');
    }
  }

  function visit(name: string): void {
    if (visited.has(name)) return;
    visited.add(name);
    // Most names are members of a module that has been found already, and looking for their files would take most of the time.
    if (sources.get(keyOf(parentOf(name)))?.isPackage === false) return visit(parentOf(name));
    const source = remember(sources, keyOf(name), () => {
      const found = findSource(name, pluginPaths, ansible);
      return found && scanned(name, found);
    });
    if (source) add(name, source);
    // The name may be a member of a module, or be created at run time like `six.moves`, so try its parent.
    else if (name.includes('.')) visit(parentOf(name));
  }

  add(main, scanned(main, { text: readFileSync(module.path, 'latin1'), isPackage: false }));
  for (const name of ALWAYS) visit(`${CORE_UTILS}.${name}`);
  files.set('ansible/__init__.py', `__version__ = '${ansible.version}'\n__author__ = 'Ansible, Inc.'\n`);
  for (const name of OURS) files.set(name, readFileSync(pythonFile(name), 'latin1'));
  return { main, files };
}

function scanned(name: string, source: PythonSource): ScannedSource {
  return { ...source, imports: importsOf(source.text, source.isPackage ? name : parentOf(name)) };
}

function pythonName(name: string): string {
  const { collection, rest } = splitQualified(name) ?? {};
  if (collection === undefined) return `ansible.legacy.${name.replaceAll('.', '_')}`;
  return collection === BUILTIN
    ? `ansible.modules.${rest}`
    : `ansible_collections.${collection}.plugins.modules.${rest}`;
}

function parentOf(name: string): string {
  return name.slice(0, Math.max(0, name.lastIndexOf('.')));
}

function importsOf(text: string, home: string): string[] {
  return [...text.replace(/[ \t]#.*/g, '').matchAll(IMPORT)].flatMap(([, from, list = '']) => {
    const names = list.split(',').flatMap((item) => /[\w.]+/.exec(item) ?? []);
    if (from === undefined) return names;
    const [, dots = '', rest = ''] = /^(\.*)(.*)/.exec(from)!;
    const above = dots === '' ? [] : home.split('.').slice(0, home.split('.').length - dots.length + 1);
    const base = [...above, rest].filter(Boolean).join('.');
    return [base, ...names.map((name) => `${base}.${name}`)];
  });
}

function findSource(name: string, pluginPaths: PluginPaths, ansible: Ansible): PythonSource | undefined {
  if (name.startsWith(`${CORE_UTILS}.`)) {
    const rest = name.slice(CORE_UTILS.length + 1);
    const folders = [...pluginPaths.ownFolders('module_utils'), join(ansible.core, 'module_utils')];
    const mayHaveMoved = !isInCore(rest, ansible);
    return sourceIn(folders, rest) ?? (mayHaveMoved ? redirected(BUILTIN, rest, pluginPaths) : undefined);
  }
  const [, collection, type = '', rest = ''] = COLLECTION_FILE.exec(name) ?? [];
  const root = collection && pluginPaths.collection(collection);
  if (!collection || !root || !(type === 'module_utils' || (type === 'modules' && rest !== ''))) return undefined;
  const moved = type === 'module_utils' && rest !== '' ? redirected(collection, rest, pluginPaths) : undefined;
  return moved ?? sourceIn([join(root, 'plugins', type)], rest);
}

/** Whether the name is inside a module or package that ansible-core still has. */
function isInCore(dotted: string, { core }: Ansible): boolean {
  const top = join(core, 'module_utils', dotted.split('.')[0]!);
  return isFile(`${top}.py`) || isFolder(top);
}

function sourceIn(folders: readonly string[], dotted: string): PythonSource | undefined {
  const bases = folders.map((folder) => join(folder, ...dotted.split('.')));
  const path = bases.flatMap((base) => [join(base, '__init__.py'), `${base}.py`]).find(isFile);
  if (path === undefined) return bases.some(isFolder) ? EMPTY_PACKAGE : undefined;
  return { text: readFileSync(path, 'latin1'), isPackage: path.endsWith('/__init__.py') };
}

/** A stub for module_utils code that has moved, which imports the new module under the old name. */
function redirected(collection: string, rest: string, pluginPaths: PluginPaths): PythonSource | undefined {
  const target = pluginPaths
    .routing(collection, pluginPaths.collection(collection)!)
    .route('module_utils', rest)?.redirect;
  const short = target?.startsWith('ansible_collections.') ? undefined : splitQualified(target ?? '');
  const name = short ? `ansible_collections.${short.collection}.plugins.module_utils.${short.rest}` : target;
  if (name === undefined) return undefined;
  return { text: `import sys\nimport ${name}\nsys.modules[__name__] = sys.modules['${name}']\n`, isPackage: true };
}
