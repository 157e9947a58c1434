// What filters, tests and lookups are, and what they can reach.
import type { Warn } from '../errors/error.ts';
import type { FileReader } from '../files/reader.ts';
import type { SearchPath } from '../files/search.ts';
import type { Arguments } from '../values/callable.ts';
import type { Secrets } from '../values/secrets.ts';
import type { Dict, Value } from '../values/value.ts';
import type { VaultAccess } from './runtime/vaults.ts';

/**
 * A filter, or a test when it returns a boolean. Its input is rendered, though an `Undefined` may sit inside a list or
 * dict and fails when it is used. An `Undefined` input or argument never arrives unless `acceptsUndefined` is set.
 */
export interface Filter {
  (input: Value, args: Arguments, context: RenderContext): Value;
  acceptsUndefined?: boolean;
}

/** Gets its terms and named options. `wantlist` and `errors` are dealt with by the caller. */
export interface Lookup {
  (terms: readonly Value[], options: ReadonlyMap<string, Value>, context: RenderContext): Value[];
  acceptsUndefined?: boolean;
}

interface PluginTypes {
  filter: Filter;
  test: Filter;
  lookup: Lookup;
}

export type PluginKind = keyof PluginTypes;
export type Plugin<Kind extends PluginKind> = PluginTypes[Kind];

/** A source of plugins by short or fully qualified name: ours, the project's, or the bridge's. */
export interface Plugins {
  find<Kind extends PluginKind>(kind: Kind, name: string): Plugin<Kind> | undefined;
  /** For hints. */
  names(kind: PluginKind): Iterable<string>;
  /** Why a name was not found, if there is more to say than that, such as what to install. */
  explain?(kind: PluginKind, name: string): string | undefined;
}

/** What all templates of a run share. */
export interface TemplateEnvironment {
  readonly plugins: Plugins;
  readonly files: FileReader;
  readonly secrets: Secrets;
  readonly vaults: VaultAccess;
  readonly warn: Warn;
  /** The hosts that match an inventory pattern. */
  matchHosts(pattern: string): string[];
  /** A setting by Ansible's name for it, such as `DEFAULT_FORKS`. */
  setting(name: string): Value | undefined;
}

export interface FileOptions {
  /** Whether what the file includes is sought beside it before anywhere else. */
  readonly besideFirst?: boolean;
  /** Variables on top of the task's own. */
  readonly variables?: Dict | undefined;
  /** Jinja's options by their own names, such as `trim_blocks` and `variable_start_string`. */
  readonly jinja?: ReadonlyMap<string, Value> | undefined;
}

/** The render that a plugin was called from. */
export interface RenderContext {
  readonly environment: TemplateEnvironment;
  readonly searchPath: SearchPath;
  /** Whether a lookup runs for a `with_*` keyword, and the subfolder that the task's module would search. */
  readonly loopFolder: string | undefined;
  /** The subfolder that the task's module would search, in a loop or not. */
  readonly actionFolder?: string | undefined;
  /** A variable as a template would see it. */
  variable(name: string): Value | undefined;
  variableNames(): Iterable<string>;
  /** Applies a filter or test by name, as `map` and `select` do. */
  apply(kind: 'filter' | 'test', name: string, input: Value, args: Arguments): Value;
  /** Renders a template file, with `template_path`, `ansible_managed` and their kin set. */
  renderFile(path: string, options?: FileOptions): Value;
  /** Warns at the position of the template being rendered. */
  warn(code: string, message: string, hint?: string): void;
}
