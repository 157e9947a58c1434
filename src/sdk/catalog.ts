// How built-in modules are listed. It is no part of the published API.
import type { Module } from './module.ts';

/** What the core must know of a module before its code is loaded: to check a playbook, to slice it and to print results. */
export interface Traits {
  /** The variables that it sets: the usual facts, facts of its own, its `extraArgs`, or those in the files that it reads. */
  readonly sets?: 'usual-facts' | 'facts' | 'arguments' | 'files';
  /** The arguments that name hosts or groups which it adds to the inventory. */
  readonly addsToInventory?: readonly string[];
  /** Its `extraArgs` become the variables of a host that it adds. */
  readonly definesHost?: boolean;
  /** The argument whose keys name variables that the playbook's user is to supply. */
  readonly declaresVariablesIn?: string;
  readonly readsLocalFile?: FileArgument;
  readonly writesLocalFiles?: boolean;
  /** It does no more than its command line, or its HTTP `method` and `dest`, say. A resume judges its effects by those. */
  readonly performs?: 'command-line' | 'http-request';
  /** Its result is printed as a bare message, or by `runner run` as a command's output. */
  readonly printsAs?: 'message' | 'output';
  /** `runner run` refuses it without arguments. */
  readonly needsCommand?: boolean;
  /** The collection's module of this name does more, and gets the tasks with an argument or a choice that this one lacks. */
  readonly partial?: boolean;
  /** The other collections that have, or have had, the same module. */
  readonly alsoIn?: readonly string[];
  /** Its action group in each of those collections and its own, which counts even where none is installed. */
  readonly group?: string;
}

interface FileArgument {
  readonly kind: 'files' | 'templates' | 'vars';
  /** The first of these arguments that is given names the file. */
  readonly args: readonly string[];
  /** The argument is a command line, which starts with the file. */
  readonly isCommand?: boolean;
  /** The file is on the controller only if these boolean arguments have these values. */
  readonly localIf?: readonly { readonly flag: string; readonly is: boolean; readonly default: boolean }[];
}

type Load = () => Promise<{ default: Module }>;

/** Modules by fully qualified name, each loaded when a playbook first names it. */
export type Catalog = Readonly<Record<string, Load | (Traits & { readonly load: Load })>>;

/** All the fully qualified names of the module that is listed under this one. */
export function fullNames(name: string, { alsoIn = [] }: Traits): string[] {
  return [name, ...alsoIn.map((collection) => collection + name.slice(name.lastIndexOf('.')))];
}

export function catalogEntries(catalog: Catalog): [name: string, entry: Traits & { readonly load: Load }][] {
  return Object.entries(catalog).map(([name, entry]) => [name, 'load' in entry ? entry : { load: entry }]);
}
