import type { Module } from '../../sdk/module.ts';

/** A module that has been found. Its code is loaded when a task first runs it. */
export interface ModuleEntry {
  /** The same whichever way a playbook spells it. */
  readonly name: string;
  readonly origin: 'builtin' | 'project' | 'missing';
  /** The file of one of the project's own. */
  readonly path?: string;
  load(): Promise<Module>;
}

export function lazyEntry(name: string, origin: ModuleEntry['origin'], load: () => Promise<Module>): ModuleEntry {
  let loaded: Promise<Module> | undefined;
  return { name, origin, load: () => (loaded ??= load()) };
}
