// Filters, tests and lookups of one's own. Each is a named export of a file in the project's plugin folders.
import type { Plain, Returnable } from './data.ts';

export interface PluginCall {
  /** The arguments given by name. */
  readonly options: Readonly<Record<string, Plain>>;
  /** A variable of the host, rendered. */
  variable(name: string): Plain | undefined;
}

/** It declares the types of its own parameters, which arrive as plain data. */
type PluginFunction<Result> = (this: PluginCall, ...args: never[]) => Result;

/** What `defineFilter`, `defineTest` and `defineLookup` return. It has no public members. */
export class UserPlugin {
  /** Keeps any other object from passing for one. */
  declare protected readonly opaque: never;
  /** @internal */
  readonly kind: 'filter' | 'test' | 'lookup';
  /** @internal */
  readonly call: PluginFunction<Returnable>;

  /** @internal */
  constructor(kind: UserPlugin['kind'], call: UserPlugin['call']) {
    this.kind = kind;
    this.call = call;
  }
}

/**
 * Export it by name from a file in `filter_plugins/`. It is synchronous, and `this` is a `PluginCall`. For example:
 * `export const shout = defineFilter((text: string, times: number = 1) => text + '!'.repeat(times));`
 */
export function defineFilter(filter: PluginFunction<Returnable>): UserPlugin {
  return new UserPlugin('filter', filter);
}

/** As `defineFilter`, for a file in `test_plugins/`. */
export function defineTest(test: PluginFunction<boolean>): UserPlugin {
  return new UserPlugin('test', test);
}

/** As `defineFilter`, for a file in `lookup_plugins/`. It gets the terms as its arguments, and returns a list. */
export function defineLookup(lookup: PluginFunction<Returnable[]>): UserPlugin {
  return new UserPlugin('lookup', lookup);
}
