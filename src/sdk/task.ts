// What a module may know and ask of the run around it.
import type { Host, Reader } from '../host/host.ts';
import type { RecordAndApply } from '../operations/change.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Expression } from './args/arg.ts';
import type { Data, Fields } from './data.ts';
import type { Outcome } from './outcome.ts';

/** The run around a module: its host, variables and files on the controller. */
export interface Task<Shared = unknown> {
  /** The inventory host that the task is for, even when it is delegated. */
  readonly hostName: string;
  /** Whether `delegate_to` names a host, be it the task's own. */
  readonly delegated: boolean;
  readonly check: boolean;
  /** Whether diffs are shown, and so worth reading a file for. */
  readonly diff: boolean;
  /** Whether inverses are recorded, and so worth reading for. */
  readonly undoable: boolean;
  /** Whether the task, or anything around it, has an `environment`. */
  readonly hasEnvironment: boolean;
  readonly verbosity: number;
  readonly playbookFolder: string;
  /** Fires on a timeout or the first Ctrl-C. Pass it to any wait. Commands need none: a change is left to end. */
  readonly signal: AbortSignal;
  /** The undeclared arguments of a module with `extraArgs`. */
  readonly extraArgs: ReadonlyMap<string, Data>;
  /** What the module's cluster step returned, or what the module that delegated to it passed on. */
  readonly shared: Shared;

  /** A variable of this host, rendered; undefined if there is none. */
  variable(name: string): Data | undefined;
  /** A variable such as `ansible_python_interpreter` of the host that the task runs on: with `delegate_to`, the delegate's. */
  connectionVariable(name: string): Data | undefined;
  /** A setting by Ansible's name for it, such as `DEFAULT_HASH_BEHAVIOUR`. */
  setting(name: string): Data | undefined;
  /** The expression's text, and its value or else the reason why it is undefined. */
  evaluate(expression: Expression): {
    readonly text: string;
    readonly value?: Data;
    readonly undefinedBecause?: string;
  };
  /** The first of the conditions that does not hold, or undefined if all do. */
  firstFalse(conditions: Expression): Data | undefined;
  /**
   * Runs `work`, which calls the members that render, so that other hosts go on while a lookup in it waits. Without
   * this they stand still. `work` is synchronous and is run again after each wait, so it must change nothing.
   */
  rendering<T>(work: () => T): Promise<T>;

  /** Finds a file or folder on the controller as Ansible does, trying the subfolder `kind` first. Fails if there is none. */
  findFile(name: string, kind: 'files' | 'templates' | 'vars'): string;
  /** A file on the controller, decrypted if it is a vault. */
  readFile(path: string): Buffer;
  /** A YAML or JSON file of variables on the controller. Its templates are rendered when they are used. */
  readVariables(path: string): Data;
  /** Renders a template file on the controller. `jinja` takes Jinja's options by name, such as `trim_blocks`. */
  renderFile(path: string, options?: { readonly variables?: Fields; readonly jinja?: Fields }): string;

  /**
   * Call it before changing anything other than with `host.run`, so that the first Ctrl-C lets the task end. It throws if
   * that has been pressed already. The signal that it returns fires on a timeout or the second Ctrl-C.
   */
  beginChange(): AbortSignal;
  /** Runs another module on the same host. From `read` or `plan` it may only look. */
  call(module: string, args: Fields): Promise<Outcome>;
  /** @internal */
  call(module: string, args: Fields, options: CallOptions): Promise<Outcome>;
  /** The line that the operator types, or undefined without a terminal. */
  prompt(
    question: string,
    options?: { readonly secret?: boolean; readonly signal?: AbortSignal },
  ): Promise<string | undefined>;
  warn(message: string): void;
  /** Has this text masked in all output from now on. */
  secret(text: string): void;
  /** @internal In `runner plan`, its changes are foreseen, unless the task would run in check mode anyway. */
  foresees(): boolean;
  /** @internal */
  readonly recordAndApply?: RecordAndApply | undefined;
  /** @internal */
  readonly internals: TaskInternals;
}

/** @internal */
export interface CallOptions {
  /** The module runs in check mode, whatever the task does. */
  readonly check?: boolean | undefined;
  /** The caller has applied all of its own changes, and so holds no locks. */
  readonly delegation?: { readonly shared?: unknown } | undefined;
}

/** @internal What the bridge and a few modules need beyond the SDK, to stand in for Ansible. */
export interface TaskInternals {
  /** Whether the task has `no_log`. */
  readonly hidden: boolean;
  readonly collections: readonly string[];
  readonly searchPath: readonly string[];
  /** All variables, each rendered when it is read. */
  variables(): Dict;
  /** The keywords that action plugins look at, by their own names. */
  keywords(): Dict;
  /** The task's host as the login user, whatever `become` says. */
  loginHost(): Host;
  /** Adds the short secrets that `work` comes across to those of the task. */
  collecting<T>(work: () => T): T;
  /** The answer of the process of the callbacks in Python, if the run has one. */
  askCallbacks(request: Dict): Promise<Value> | undefined;
}

export type Answer<T> = { readonly value: T } | { readonly unreachable: string };

/** What the cluster step sees. It runs once for a task, before any host's own step; if it fails, every host fails. */
export interface Cluster<Args> {
  /** The hosts that reached the task, each with its own arguments. */
  readonly members: readonly { readonly host: string; readonly args: Args }[];
  /** The hosts of the play's pattern, whatever `--limit`, `serial` and failures have left out. */
  readonly playHosts: readonly string[];
  /** Lasts for the play, across `serial` batches, and belongs to this module alone. */
  readonly store: Map<string, unknown>;
  readonly check: boolean;
  readonly playbookFolder: string;
  /** The inventory hosts that match a pattern or are in a group. */
  match(pattern: string): string[];
  groupsOf(host: string): string[];
  /** Looks at any inventory hosts, as their login users and within `forks`. The recap is not affected. */
  ask<T>(hosts: readonly string[], look: (host: Reader) => Promise<T>): Promise<Map<string, Answer<T>>>;
  warn(message: string): void;
}
