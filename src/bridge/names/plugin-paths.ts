// The search paths for plugins in other languages: the project's folders, collections and ansible-core.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { isFile, isFolder } from '../../files/search.ts';
import { findAnsible, hasAnsibleProgram, findAnsibleInFiles, type Ansible } from '../../project/ansible.ts';
import { collectionIn, splitQualified } from '../../project/collections.ts';
import { ANSIBLE_CORE } from '../../project/modules/missing.ts';
import { remember } from '../../values/remember.ts';
import { Routing, type PluginType } from './routing.ts';
import { BUILTIN, qualified, withoutLegacy } from './qualified.ts';

/** The folder beside a playbook or in a role, and the setting that names further ones. */
const OWN_FOLDERS = {
  modules: ['library', 'DEFAULT_MODULE_PATH'],
  module_utils: ['module_utils', 'DEFAULT_MODULE_UTILS_PATH'],
  action: ['action_plugins', 'DEFAULT_ACTION_PLUGIN_PATH'],
  filter: ['filter_plugins', 'DEFAULT_FILTER_PLUGIN_PATH'],
  test: ['test_plugins', 'DEFAULT_TEST_PLUGIN_PATH'],
  lookup: ['lookup_plugins', 'DEFAULT_LOOKUP_PLUGIN_PATH'],
  inventory: ['inventory_plugins', 'DEFAULT_INVENTORY_PLUGIN_PATH'],
  callback: ['callback_plugins', 'DEFAULT_CALLBACK_PLUGIN_PATH'],
  vars: ['vars_plugins', 'DEFAULT_VARS_PLUGIN_PATH'],
  connection: ['connection_plugins', 'DEFAULT_CONNECTION_PLUGIN_PATH'],
  become: ['become_plugins', 'BECOME_PLUGIN_PATH'],
  cache: ['cache_plugins', 'DEFAULT_CACHE_PLUGIN_PATH'],
} as const;

const TYPES = Object.keys(OWN_FOLDERS) as PluginType[];
const NO_MODULE = /^\.|^__init__\.|\.(?:orig|cfg|retry)$/;

/** What a fully qualified name resolves to. */
export interface ResolvedPlugin {
  /** The name after all redirects. */
  readonly name: string;
  readonly path?: string | undefined;
  /** The action plugin that the routing table gives a module. */
  readonly action?: string | undefined;
  /** What must be installed before the name can be resolved further. */
  readonly lacks?: readonly string[];
  /** The message to show if the plugin's collection has removed it. */
  readonly removed?: string;
}

export class PluginPaths {
  /** Incremented whenever a folder is added, since cached lookups of names may then be wrong. */
  version = 0;
  /** The `collections` folders beside playbooks. */
  readonly ownCollectionRoots: string[] = [];
  private readonly beside = new Set<string>();
  private readonly paths = new Map(TYPES.map((type): [PluginType, string[]] => [type, []]));
  private readonly folders = new Map(TYPES.map((type) => [type, new Set<string>()]));
  private readonly files = new Map(TYPES.map((type) => [type, new Map<string, string>()]));
  /** Files in the folders that settings name. They give way to a playbook's or role's own. */
  private configured: ReadonlySet<string> = new Set();
  private readonly routings = new Map<string, Routing>();
  private readonly sources = new Map<string, string>();

  constructor(
    private readonly settings: Settings,
    /** Called once for each playbook's and role's folder. */
    private readonly visit: (folder: string) => void,
  ) {
    for (const type of TYPES) for (const folder of settings.get(OWN_FOLDERS[type][1])) this.addFolder(type, folder);
    this.configured = new Set([...this.paths.values()].flat());
  }

  get ansible(): Ansible | undefined {
    return findAnsible(this.settings);
  }

  /** A list with ansible-core in it if that is not installed, and otherwise empty. */
  get lacksCore(): string[] {
    return this.ansible ? [] : [ANSIBLE_CORE];
  }

  /** False only if the files alone show that Ansible is not installed. */
  get mayHaveAnsible(): boolean {
    return hasAnsibleProgram(this.settings);
  }

  /** The folders that hold `ansible_collections`, apart from Python's own. */
  private get roots(): string[] {
    return [...this.ownCollectionRoots, ...this.settings.get('COLLECTIONS_PATHS')];
  }

  addBeside(folder: string): void {
    if (this.beside.has(folder)) return;
    this.beside.add(folder);
    for (const type of TYPES) this.addFolder(type, join(folder, OWN_FOLDERS[type][0]), type === 'modules' ? 2 : 0);
    if (isFolder(join(folder, 'collections/ansible_collections'))) {
      this.ownCollectionRoots.push(join(folder, 'collections'));
      this.version++;
    }
    this.visit(folder);
  }

  /** Where two files have the same name, the one added first wins. Subfolders count, `depth` deep. */
  addFolder(type: PluginType, folder: string, depth = 2): void {
    const [folders, files] = [this.folders.get(type)!, this.files.get(type)!];
    if (folders.has(folder) || !isFolder(folder)) return;
    folders.add(folder);
    this.version++;
    if (type === 'module_utils') return;
    const names = readdirSync(folder).sort();
    const isIgnored = (name: string): boolean =>
      this.settings.get('MODULE_IGNORE_EXTS').some((end) => name.endsWith(end));
    for (const name of names) {
      const counts = !NO_MODULE.test(name) && (type === 'modules' ? !isIgnored(name) : name.endsWith('.py'));
      const stem = name.replace(/\.\w+$/, '');
      const existing = files.get(stem);
      const isTaken = existing !== undefined && !existing.endsWith('.ps1') && !this.configured.has(existing);
      if (!counts || !isFile(join(folder, name))) continue;
      this.paths.get(type)!.push(join(folder, name));
      if (!isTaken) files.set(stem, join(folder, name));
    }
    const subfolders = depth > 0 ? names.filter((name) => !/^\.|^__pycache__$|^node_modules$/.test(name)) : [];
    for (const name of subfolders) this.addFolder(type, join(folder, name), depth - 1);
  }

  ownFolders(type: PluginType): string[] {
    return [...this.folders.get(type)!];
  }

  /** All the project's files of one type, even those that share a name. */
  ownPaths(type: PluginType): readonly string[] {
    return this.paths.get(type)!;
  }

  /** The project's files of one type, by their names without the extension. */
  ownFiles(type: PluginType): ReadonlyMap<string, string> {
    return this.files.get(type)!;
  }

  /** The text of a plugin's file. */
  sourceOf(path: string): string {
    return remember(this.sources, path, () => readFileSync(path, 'utf8'));
  }

  /** A collection's folder, or ansible-core's. Unless `mayAsk`, no program is started to find it. */
  collection(name: string, mayAsk = true): string | undefined {
    const ansible = (): Ansible | undefined => (mayAsk ? findAnsible : findAnsibleInFiles)(this.settings);
    if (name === BUILTIN) return ansible()?.core;
    const found = collectionIn(this.roots, name);
    if (found !== undefined || !this.settings.get('COLLECTIONS_SCAN_SYS_PATH')) return found;
    return collectionIn(ansible()?.packageFolders ?? [], name);
  }

  routing(collection: string, root: string): Routing {
    const isCore = collection === BUILTIN;
    const path = join(root, isCore ? 'config/ansible_builtin_runtime.yml' : 'meta/runtime.yml');
    return remember(this.routings, path, () => new Routing(path, isCore));
  }

  /** The project's own plugin of that name, or else ansible-core's or a collection's. */
  find(type: PluginType, written: string): ResolvedPlugin {
    const name = withoutLegacy(written);
    const own = this.ownFiles(type).get(name);
    const found = own ? { name, path: own } : this.follow(type, qualified(name));
    return found.path === undefined || this.ansible ? found : { ...found, lacks: this.lacksCore };
  }

  /** Follows redirects, stopping early at a name that `isOurs`. */
  follow(type: PluginType, start: string, isOurs: (name: string) => boolean = () => false): ResolvedPlugin {
    let action: string | undefined;
    const visited = new Set<string>();
    for (let name = start; !visited.has(name);) {
      visited.add(name);
      const { collection, rest } = splitQualified(name) ?? {};
      if (collection === undefined || rest === undefined || isOurs(name)) return { name };
      const root = this.collection(collection);
      if (root === undefined)
        return { name, lacks: [...this.lacksCore, ...(collection === BUILTIN ? [] : [collection])] };
      const route = this.routing(collection, root).route(type, rest);
      action = route?.action_plugin ?? action;
      if (route?.tombstone)
        return { name, removed: `${name} has been removed. ${route.tombstone.warning_text ?? ''}`.trim() };
      if (!route?.redirect) return { name, action, path: fileIn(folderOf(type, collection, root), rest, type) };
      name = route.redirect;
    }
    return { name: start };
  }
}

export function folderOf(type: PluginType, collection: string, root: string): string {
  return collection === BUILTIN && type.startsWith('module') ? join(root, type) : join(root, 'plugins', type);
}

function fileIn(top: string, dotted: string, type: PluginType): string | undefined {
  const base = join(top, ...dotted.split('.'));
  if (isFile(`${base}.py`)) return `${base}.py`;
  const [folder, stem] = [join(base, '..'), dotted.split('.').at(-1)];
  if (type !== 'modules' || !isFolder(folder)) return undefined;
  const name = readdirSync(folder).find((one) => one.replace(/\.\w+$/, '') === stem && !NO_MODULE.test(one));
  return name !== undefined && isFile(join(folder, name)) ? join(folder, name) : undefined;
}
