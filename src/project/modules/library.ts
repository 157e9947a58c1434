// Finds the module that a name means: the project's own first, then ours, then a collection's.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ParseError, RunnerError, type Warn } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { didYouMean } from '../../errors/suggest.ts';
import type { FileReader } from '../../files/reader.ts';
import { catalogEntries, fullNames, type Catalog, type Traits } from '../../sdk/catalog.ts';
import type { Module } from '../../sdk/module.ts';
import { splitQualified } from '../collections.ts';
import { KEYWORDS } from '../keywords.ts';
import { codeFilesIn, loadUserCode } from '../user-code.ts';
import type { ModuleBridge, LookupContext } from './bridge.ts';
import { lazyEntry, type ModuleEntry } from './entry.ts';
import { missingEntry, missingWarning } from './missing.ts';

export interface LibraryOptions {
  readonly catalog: Catalog;
  readonly bridge: ModuleBridge;
  /** Modules of ours that are to be left to Ansible's own. */
  readonly bridged: readonly string[];
  readonly files: FileReader;
  readonly warn: Warn;
  readonly notice: (text: string) => void;
}

const LANGUAGE_WORDS = [
  'include_tasks',
  'import_tasks',
  'include_role',
  'import_role',
  'meta',
  'block',
  ...KEYWORDS.task,
];

/** The cluster modules take precedence over the Python plugins that projects ship under the same names. */
const CLUSTER_MODULE = /^runner\./;

export class ModuleLibrary {
  private readonly own = new Map<string, ModuleEntry>();
  private readonly builtin = new Map<string, ModuleEntry>();
  private readonly folders = new Set<string>();
  /** Names from the folders that settings name. They give way to a playbook's or role's own. */
  private readonly configured = new Set<string>();
  private readonly traits = new Map<string, Traits>();
  private readonly mentioned = new Set<string>();
  /** Missing modules that are waiting to be warned of together. */
  private gathered: Map<ModuleEntry, Span | undefined> | undefined;

  constructor(private readonly options: LibraryOptions) {
    for (const [name, { load, ...traits }] of catalogEntries(options.catalog)) {
      this.traits.set(name, traits);
      const short = name.slice(name.lastIndexOf('.') + 1);
      const entry = {
        ...lazyEntry(name, 'builtin', async () => (await load()).default),
        ...(traits.partial && { original: () => this.original(name, short) }),
      };
      // Ansible redirects the builtin names of modules that moved to collections.
      const spellings = [...fullNames(name, traits), short, `ansible.builtin.${short}`];
      if (spellings.some((spelling) => options.bridged.includes(spelling))) continue;
      for (const spelling of spellings) this.builtin.set(spelling, entry);
    }
  }

  /** Adds the modules of a playbook's or role's folder. */
  addBeside(folder: string): void {
    this.addCode(join(folder, 'modules'));
    this.addCode(join(folder, 'library'));
    this.options.bridge.addBeside(folder);
  }

  /** Where two folders have the same name, the one added first wins, unless only it `isConfigured`. */
  addFolder(folder: string, isConfigured = true): void {
    this.addCode(folder, isConfigured);
    this.options.bridge.addFolder(folder);
  }

  find(name: string, { collections }: LookupContext): ModuleEntry | undefined {
    if (splitQualified(name)) {
      const legacy = /^ansible\.legacy\.(.*)/.exec(name)?.[1];
      return legacy === undefined ? this.qualified(name) : this.short(legacy);
    }
    // The `collections` keyword says whose module a short name means, even where we have one of that name.
    for (const collection of collections) {
      const full = `${collection}.${name}`;
      if (this.builtin.has(full) || this.options.bridge.offers(collection, name)) return this.qualified(full);
    }
    const short = this.short(name);
    if (short && short.origin !== 'missing') return short;
    const listed = collections.map((collection) => this.qualified(`${collection}.${name}`));
    return listed.find((entry) => entry && entry.origin !== 'missing') ?? short ?? listed.find(Boolean);
  }

  /** Whether a task's key could be meant as a module, as opposed to being a misspelt keyword. */
  knows(name: string, where: LookupContext): boolean {
    if (splitQualified(name)) return true;
    // A collection that is not installed might have any name.
    const found = this.find(name, where);
    return found !== undefined && (found.origin !== 'missing' || this.short(name) !== undefined);
  }

  /** A name that nothing could provide is an error now. One that is not installed fails only a host that reaches it. */
  require(name: string, where: LookupContext, at: Span | undefined): ModuleEntry {
    const found = this.find(name, where);
    if (!found) throw this.unknown(name, at);
    if (found.origin === 'missing' && this.isFirstMention(found.name)) {
      if (this.gathered) this.gathered.set(found, at);
      else this.options.warn(missingWarning(new Map([[found, at]])));
    }
    return found;
  }

  /** Runs `load`, and then gives one warning for all the missing modules that it met. */
  async withOneWarning<T>(load: () => Promise<T>): Promise<T> {
    const gathered = (this.gathered = new Map<ModuleEntry, Span | undefined>());
    try {
      return await load();
    } finally {
      this.gathered = undefined;
      if (gathered.size > 0) this.options.warn(missingWarning(gathered));
    }
  }

  /** Whether `module_defaults` for `group/<group>` reach this module. */
  isInGroup(entry: ModuleEntry, group: string, { collections }: LookupContext): boolean {
    const names = splitQualified(group) ? [group] : [...collections, 'ansible.builtin'].map((c) => `${c}.${group}`);
    const traits = this.traitsOf(entry);
    const own = traits.group ? fullNames(entry.name, traits).map((name) => name.replace(/[^.]*$/, traits.group!)) : [];
    if (names.some((name) => own.includes(name))) return true;
    // ansible-core's own groups hold only modules of collections, so its long table need not be read for the others.
    const isCore = (name: string): boolean => name.startsWith('ansible.builtin.');
    return names.some(
      (name) => !(isCore(name) && isCore(entry.name)) && this.options.bridge.group(name).includes(entry.name),
    );
  }

  /** Ansible's own module of a built-in's name has the same traits. A statement has none. */
  traitsOf(runs: ModuleEntry | string | undefined): Traits {
    return (typeof runs === 'object' && this.traits.get(runs.name)) || {};
  }

  /** Every module in TypeScript once, the project's own first. */
  entries(): ModuleEntry[] {
    return [...new Set([...this.own.values(), ...this.builtin.values()])];
  }

  private short(name: string): ModuleEntry | undefined {
    const [typed, ours] = [this.own.get(name), this.builtin.get(name)];
    const foreign = typed ? undefined : this.options.bridge.own(name);
    if (!foreign || !ours || !CLUSTER_MODULE.test(ours.name)) {
      return typed ?? foreign ?? ours ?? this.qualified(`ansible.builtin.${name}`);
    }
    if (this.isFirstMention(ours.name)) {
      this.options.notice(
        `runner's own ${name} runs in place of the project's plugin. RUNNER_BRIDGE_MODULES=${name} changes that.`,
      );
    }
    return ours;
  }

  private qualified(name: string): ModuleEntry | undefined {
    return this.builtin.get(name) ?? this.options.bridge.installed(name, (target) => this.builtin.get(target));
  }

  /** A module that has moved may be installed under another collection's name, to which ansible-core's redirects lead. */
  private original(name: string, short: string): ModuleEntry {
    const names = [...fullNames(name, this.traits.get(name)!), `ansible.builtin.${short}`];
    const found = names.map((one) => this.options.bridge.installed(one, () => undefined));
    const lacks = [splitQualified(name)!.collection];
    return found.find((entry) => entry?.origin === 'bridge') ?? found[0] ?? missingEntry(name, lacks);
  }

  private isFirstMention(name: string): boolean {
    return !this.mentioned.has(name) && Boolean(this.mentioned.add(name));
  }

  private unknown(name: string, at: Span | undefined): ParseError {
    const { bridge } = this.options;
    const known = [...this.own.keys(), ...bridge.ownNames(), ...this.builtin.keys(), ...LANGUAGE_WORDS];
    const hint =
      bridge.explain(name) ??
      didYouMean(name, known) ??
      'Run "runner doc" to list the modules. Your own go in modules/ beside the playbook.';
    return new ParseError('unknown-module', `there is no module "${name}"`, { at, hint });
  }

  private addCode(folder: string, isConfigured = false): void {
    if (this.folders.has(folder)) return;
    this.folders.add(folder);
    for (const [name, path] of codeFilesIn(folder)) {
      const isTaken = this.own.has(name) && (isConfigured || !this.configured.has(name));
      // A script for Node on the host is a module like one in any other language.
      if (isTaken || readFileSync(path, 'utf8').startsWith('#!')) continue;
      if (isConfigured) this.configured.add(name);
      else this.configured.delete(name);
      this.own.set(name, { ...lazyEntry(name, 'project', async () => this.loadOwn(path)), path });
    }
  }

  private loadOwn(path: string): Module {
    const module = loadUserCode(path, this.options.files).default;
    if (typeof module === 'object' && module !== null && 'args' in module) return module as Module;
    throw new RunnerError('bad-code', `${path} exports no module`, {
      hint: `It needs "export default defineModule({ ... })", with defineModule imported from 'playbook-runner'.`,
    });
  }
}
