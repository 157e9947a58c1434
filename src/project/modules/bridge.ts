// What the module library asks of the bridge, which knows modules in other languages. It only looks at files.
import type { ModuleEntry } from './entry.ts';

/** The part of a task's context that decides which module a name means. */
export interface LookupContext {
  readonly collections: readonly string[];
  readonly playbookFolder: string;
}

/** Our module of that exact name, for a redirect that leads to one. */
export type FindNative = (name: string) => ModuleEntry | undefined;

export interface ModuleBridge {
  /** Adds what a playbook's or role's folder holds. */
  addBeside(folder: string): void;
  /** Adds a folder of modules. */
  addFolder(folder: string): void;
  /** The project's own module or action plugin. */
  own(name: string): ModuleEntry | undefined;
  ownNames(): Iterable<string>;
  /** Whether a collection that can be found without starting a program has this module. */
  offers(collection: string, name: string): boolean;
  /** A collection's or ansible-core's, by any name that leads to it. One that is not installed is `missing`. */
  installed(name: string, native: FindNative): ModuleEntry | undefined;
  /** Why there is no module of this name, if there is more to say than that. */
  explain(name: string): string | undefined;
  /** The names of the modules in an action group, such as `community.docker.docker`. */
  group(name: string): readonly string[];
}
