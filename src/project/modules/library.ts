// Finds the module that a name means: the project's own first, then ours.
import { join } from 'node:path';
import { ParseError, RunnerError, type Warn } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { didYouMean } from '../../errors/suggest.ts';
import type { FileReader } from '../../files/reader.ts';
import type { Catalog, Module } from '../../sdk/module.ts';
import { splitQualified } from '../collections.ts';
import { KEYWORDS } from '../keywords.ts';
import { codeFilesIn, loadUserCode } from '../user-code.ts';
import { lazyEntry, type ModuleEntry } from './entry.ts';

/** The part of a task's context that bears on what a name means. */
export interface Whereabouts {
  readonly collections: readonly string[];
  readonly playbookFolder: string;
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

export class ModuleLibrary {
  private readonly own = new Map<string, ModuleEntry>();
  private readonly builtin = new Map<string, ModuleEntry>();
  private readonly folders = new Set<string>();

  constructor(
    catalog: Catalog,
    private readonly files: FileReader,
    private readonly warn: Warn,
  ) {
    for (const [name, load] of Object.entries(catalog)) {
      const entry = lazyEntry(name, 'builtin', async () => (await load()).default);
      const short = name.slice(name.lastIndexOf('.') + 1);
      // Ansible redirects the builtin names of modules that moved to collections.
      for (const spelling of [name, short, `ansible.builtin.${short}`]) this.builtin.set(spelling, entry);
    }
  }

  /** Adds the modules of a playbook's or role's folder. */
  addBeside(folder: string): void {
    this.addFolder(join(folder, 'modules'));
    this.addFolder(join(folder, 'library'));
  }

  /** Where two folders have the same name, the one added first wins. */
  addFolder(folder: string): void {
    if (this.folders.has(folder)) return;
    this.folders.add(folder);
    for (const [name, path] of codeFilesIn(folder)) {
      if (!this.own.has(name))
        this.own.set(name, { ...lazyEntry(name, 'project', async () => this.loadOwn(path)), path });
    }
  }

  find(name: string, _where: Whereabouts): ModuleEntry | undefined {
    const unqualified = name.replace(/^ansible\.legacy\./, '');
    return this.own.get(unqualified) ?? this.builtin.get(unqualified);
  }

  /** Whether a task's key could be meant as a module, as opposed to being a misspelt keyword. */
  knows(name: string, where: Whereabouts): boolean {
    return this.find(name, where) !== undefined || splitQualified(name) !== undefined;
  }

  /** A name that nothing could provide is an error now. One from another collection fails only a host that reaches it. */
  require(name: string, where: Whereabouts, at: Span | undefined): ModuleEntry {
    const found = this.find(name, where);
    if (found) return found;
    const collection = splitQualified(name)?.collection;
    if (collection === undefined || ['ansible.builtin', 'ansible.legacy'].includes(collection)) {
      const known = [...this.own.keys(), ...this.builtin.keys(), ...LANGUAGE_WORDS];
      const hint =
        didYouMean(name, known) ?? 'Run "runner doc" to list the modules. Your own go in modules/ beside the playbook.';
      throw new ParseError('unknown-module', `there is no module "${name}"`, { at, hint });
    }
    const missing = new RunnerError('missing-module', `the module "${name}" is not available`, { at });
    this.warn(missing);
    return lazyEntry(name, 'missing', () => Promise.reject(missing));
  }

  /** Every module once, the project's own first. */
  entries(): ModuleEntry[] {
    return [...new Set([...this.own.values(), ...this.builtin.values()])];
  }

  private loadOwn(path: string): Module {
    const module = loadUserCode(path, this.files).default;
    if (typeof module === 'object' && module !== null && 'args' in module) return module as Module;
    throw new RunnerError('bad-code', `${path} exports no module`, {
      hint: `It needs "export default defineModule({ ... })", with defineModule imported from 'playbook-runner'.`,
    });
  }
}
