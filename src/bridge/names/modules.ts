// What a module's name means among the project's files, collections and ansible-core.
import { readdirSync } from 'node:fs';
import { didYouMean } from '../../errors/suggest.ts';
import { isFolder } from '../../files/search.ts';
import { splitQualified } from '../../project/collections.ts';
import type { ModuleBridge, FindNative } from '../../project/modules/bridge.ts';
import { lazyEntry, type ModuleEntry } from '../../project/modules/entry.ts';
import { ANSIBLE_CORE, missingEntry } from '../../project/modules/missing.ts';
import type { Module } from '../../sdk/module.ts';
import { remember } from '../../values/remember.ts';
import { readProgram } from '../modules/program.ts';
import { folderOf, type PluginPaths } from './plugin-paths.ts';
import { BUILTIN, isBuiltin, qualified, withoutLegacy } from './qualified.ts';
import { collectionOf } from './well-known.ts';

export interface PluginFile {
  /** Fully qualified, unless it is the project's own. */
  readonly name: string;
  readonly path: string;
}

/** The file that implements a task: an action plugin if there is one, or else a module. */
export interface Implementation {
  readonly name: string;
  readonly kind: 'action' | 'module';
  readonly found: PluginFile;
}

export class BridgedModules implements ModuleBridge {
  /** The files of the action plugins that names have led to. */
  readonly actionFiles = new Set<string>();
  private readonly entries = new Map<string, ModuleEntry>();
  private readonly answers = new Map<string, unknown>();

  constructor(
    private readonly pluginPaths: PluginPaths,
    private readonly load: (implementation: Implementation) => Promise<Module>,
  ) {}

  addBeside(folder: string): void {
    this.pluginPaths.addBeside(folder);
  }

  addFolder(folder: string): void {
    this.pluginPaths.addFolder('modules', folder);
  }

  own(name: string): ModuleEntry | undefined {
    const [action, module] = (['action', 'modules'] as const).map((type) => this.pluginPaths.ownFiles(type).get(name));
    if (action !== undefined) return this.entry({ name, kind: 'action', found: { name, path: action } });
    if (module === undefined) return undefined;
    return this.entries.get(name) ?? this.entry(this.replacement({ name, path: module }));
  }

  ownNames(): string[] {
    return [...this.pluginPaths.ownFiles('modules').keys(), ...this.pluginPaths.ownFiles('action').keys()];
  }

  offers(collection: string, name: string): boolean {
    return this.remembered(`offers ${collection}.${name}`, () => {
      if (collection === BUILTIN || this.pluginPaths.collection(collection, false) === undefined) return false;
      const full = `${collection}.${name}`;
      const isElsewhere = (other: string): boolean => !other.startsWith(`${collection}.`);
      return (['modules', 'action'] as const).some((type) => {
        const { path, name: target } = this.pluginPaths.follow(type, full, isElsewhere);
        return path !== undefined || target !== full;
      });
    });
  }

  installed(name: string, native: FindNative): ModuleEntry | undefined {
    return this.remembered(`module ${name}`, () => this.resolve(name, native));
  }

  /** The module itself, as an action plugin of the same name asks for it. */
  moduleFile(name: string, collections: readonly string[]): PluginFile | undefined {
    const short = withoutLegacy(name);
    const own = this.pluginPaths.ownFiles('modules').get(short);
    const listed = short === name ? collections.map((collection) => `${collection}.${name}`) : [];
    const inCollections = (names: readonly string[]): PluginFile | undefined =>
      names
        .map((one) => this.pluginPaths.follow('modules', one))
        .find((resolved): resolved is PluginFile => resolved.path !== undefined);
    if (splitQualified(short)) return inCollections([name]);
    return inCollections(listed) ?? (own ? { name: short, path: own } : inCollections([qualified(short)]));
  }

  explain(name: string): string | undefined {
    const { name: target, removed } = this.pluginPaths.follow('modules', qualified(name));
    if (removed !== undefined) return removed;
    const { collection = BUILTIN } = splitQualified(target) ?? {};
    const root = collection === BUILTIN ? undefined : this.pluginPaths.collection(collection);
    if (root === undefined) return undefined;
    const folder = folderOf('modules', collection, root);
    const names = (isFolder(folder) ? readdirSync(folder) : []).map((file) => `${collection}.${file.split('.')[0]}`);
    return didYouMean(target, names) ?? `The collection in ${root} does not have ${target}. Another release may.`;
  }

  group(name: string): readonly string[] {
    return this.remembered(`group ${name}`, () => this.members(name, new Set()));
  }

  private members(group: string, visited: Set<string>): string[] {
    const { collection, rest } = splitQualified(group) ?? {};
    const root = collection && !visited.has(group) ? this.pluginPaths.collection(collection) : undefined;
    if (!collection || !rest || !root) return [];
    visited.add(group);
    const full = (name: string): string => (splitQualified(name) ? name : `${collection}.${name}`);
    return this.pluginPaths
      .routing(collection, root)
      .group(rest)
      .flatMap((member) =>
        typeof member === 'string'
          ? [full(member), this.pluginPaths.follow('modules', full(member)).name]
          : [member.metadata?.extend_group ?? []].flat().flatMap((other) => this.members(full(other), visited)),
      );
  }

  private resolve(name: string, native: FindNative): ModuleEntry | undefined {
    const { pluginPaths } = this;
    const module = pluginPaths.follow('modules', name, (other) => native(other) !== undefined);
    if (native(module.name)) return native(module.name);
    if (module.lacks) return this.absent(module.name, module.lacks, native);
    if (module.removed !== undefined) return undefined;
    const action = [module.action ?? name, module.name]
      .map((one) => pluginPaths.follow('action', one))
      .find((resolved): resolved is PluginFile => resolved.path !== undefined);
    if (action) return this.entry({ name: module.name, kind: 'action', found: action });
    if (module.path === undefined) return undefined;
    return this.entry({ name: module.name, kind: 'module', found: { name: module.name, path: module.path } });
  }

  private absent(name: string, lacks: readonly string[], native: FindNative): ModuleEntry | undefined {
    if (!isBuiltin(name)) return missingEntry(name, lacks);
    const short = name.slice(BUILTIN.length + 1);
    const home = collectionOf(short);
    if (home === undefined) return undefined;
    if (home === BUILTIN) return missingEntry(name, lacks);
    return this.resolve(`${home}.${short}`, native) ?? missingEntry(`${home}.${short}`, lacks);
  }

  /** A project's own `copy.py` is still driven by ansible-core's action plugin of that name. */
  private replacement(module: PluginFile): Implementation {
    const { name } = module;
    const isInCore = collectionOf(name) === BUILTIN && readProgram(module.path).style === 'ansible';
    const path = isInCore ? this.pluginPaths.follow('action', `${BUILTIN}.${name}`).path : undefined;
    return path ? { name, kind: 'action', found: { name, path } } : { name, kind: 'module', found: module };
  }

  private entry(implementation: Implementation): ModuleEntry {
    const { name, kind, found } = implementation;
    const known = this.entries.get(name);
    if (known?.path === found.path) return known;
    if (kind === 'action') this.actionFiles.add(found.path);
    const needsCore = kind === 'action' || readProgram(found.path).style === 'ansible';
    const made =
      needsCore && !this.pluginPaths.ansible
        ? missingEntry(name, [ANSIBLE_CORE])
        : lazyEntry(name, 'bridge', () => this.load(implementation));
    const entry = { ...made, path: found.path };
    this.entries.set(name, entry);
    return entry;
  }

  private remembered<T>(question: string, answer: () => T): T {
    return remember(this.answers, `${this.pluginPaths.version} ${question}`, answer) as T;
  }
}
