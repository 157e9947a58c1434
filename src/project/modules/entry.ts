import type { Module } from '../../sdk/module.ts';

/** A module that has been found. Its code is loaded when a task first runs it. */
export interface ModuleEntry {
  /** The same whichever way a playbook spells it. */
  readonly name: string;
  /** `project` is the project's own TypeScript, `bridge` any other language, and `missing` cannot run. */
  readonly origin: 'builtin' | 'project' | 'bridge' | 'missing';
  /** The module's file, unless it is built in. */
  readonly path?: string;
  /** What must be installed for a missing module: `ansible-core`, and collections by name. */
  readonly lacks?: readonly string[];
  /** For a partial module of ours, the collection's own. It may be `missing`. */
  readonly original?: () => ModuleEntry;
  load(): Promise<Module>;
}

export function lazyEntry(name: string, origin: ModuleEntry['origin'], load: () => Promise<Module>): ModuleEntry {
  let loaded: Promise<Module> | undefined;
  return { name, origin, load: () => (loaded ??= load()) };
}
