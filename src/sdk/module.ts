// The two shapes of a module.
import type { Host } from '../host/host.ts';
import type { Script } from '../host/script.ts';
import type { Difference } from '../operations/change.ts';
import type { ArgsOf, ArgSpecs } from './args/arg.ts';
import type { Fields } from './data.ts';
import type { Effect, Outcome } from './outcome.ts';
import type { Plan } from './plan.ts';
import type { ReadOnlyHost } from './read-only.ts';
import type { Cluster, Task } from './task.ts';

export type { Difference, Effect, Outcome };

/** A command that can go on by itself on the host, for `async`. */
export interface Detached {
  readonly command: Script;
  readonly stdin?: string | undefined;
  /** The fields known beforehand. The job adds `rc`, `stdout`, `stderr` and its times. */
  readonly result: Fields;
  /** The line breaks at the end of its output are kept. */
  readonly keepsEnds?: boolean | undefined;
  /** @internal What it prints is a module's answer in JSON, and takes the place of those fields. */
  readonly answers?: boolean | undefined;
  /** @internal A folder of its own, removed when it ends. */
  readonly folder?: string | undefined;
}

/** What an action would do. */
export interface Preview {
  /** As the plan shows it. */
  readonly command: string;
  /** Its result is known. Unless that is `changed`, it would do nothing. */
  readonly result?: Fields | undefined;
  /** It is a command or only reads, so `check_mode: false` and `--probe` may have it run. */
  readonly mayRun?: boolean | undefined;
  readonly onlyReads?: boolean | undefined;
  /** Paths on the host that it is known to make or remove. */
  readonly touches?: readonly string[] | undefined;
  /** Paths on the controller that it would write. */
  readonly fetches?: readonly string[] | undefined;
}

/** @internal The names of the secret arguments, at any depth, or `any` if only running the module would tell. */
export type SecretArguments = ReadonlySet<string> | 'any';

interface Declaration<Specs extends ArgSpecs, Shared> {
  readonly name: string;
  readonly summary: string;
  readonly args: Specs;
  /** The argument that takes the text after the module's name, as in `command: ls`. */
  readonly freeForm?: keyof Specs & string;
  /** Accepts undeclared arguments too, as `task.extraArgs`. The text documents them. */
  readonly extraArgs?: string;
  /** Sets of arguments of which at most one may be given. */
  readonly exclusive?: readonly (readonly (keyof Specs & string)[])[];
  /** Sets of arguments of which at least one must be given. */
  readonly oneOf?: readonly (readonly (keyof Specs & string)[])[];
  /** Runs for the first host only, like `add_host` and `pause`. */
  readonly once?: boolean;
  /**
   * It touches nothing outside the run, like `debug` and `set_fact`, so `--resume` simply does it again. It runs in
   * check mode too.
   */
  readonly pure?: boolean;
  /** A pure module that sets variables or groups other than its own arguments, like `include_vars`. */
  readonly setsVariables?: boolean;
  /**
   * For a plan in which its arguments are not known: the sort of resource that its `name` names, such as `package`. If
   * the name is unknown too, every resource of that sort becomes unknown.
   */
  readonly manages?: string;
  /** Likewise, the resources and paths that it may change under that name, if they are others than `SORT:NAME`. */
  touches?(name: string, given: (argument: string) => string | undefined): readonly string[];
  /** Likewise, the names of the facts that it sets. `given` has the text of an argument, if that is known. */
  facts?(given: (argument: string) => string | undefined): readonly string[];
  /** @internal Whether it may set facts whose names only running it would tell. */
  maySetFacts?(): boolean;
  /** @internal For a module that declares its arguments elsewhere than in `args`. */
  secretArguments?(): SecretArguments;
  /** It only looks at its host, so any number of hosts may run it at once, and `--check` and plans expect no change. */
  readonly readOnly?: boolean;
  /** For the manual: the result's fields, further remarks, and tasks in YAML. */
  readonly returns?: Readonly<Record<string, string>>;
  readonly notes?: readonly string[];
  readonly example?: string;
  /** Runs once for all hosts, before each one's own step, which gets its result as `task.shared`. */
  cluster?(cluster: Cluster<ArgsOf<Specs>>): Promise<Shared>;
}

/** Reads, then plans. `changed`, `--check` and `--diff` all follow from the plan. */
export interface PlannedModule<
  Specs extends ArgSpecs = ArgSpecs,
  State = unknown,
  Shared = unknown,
> extends Declaration<Specs, Shared> {
  /** Its `read` transfers files or asks other servers, which is too much to risk in vain. A loop does not read its items ahead. */
  readonly slowRead?: boolean;
  /** Must change nothing: in a loop it may run ahead of its turn, and run again. */
  read(args: ArgsOf<Specs>, host: ReadOnlyHost, task: Task<Shared>): State | Promise<State>;
  /** Says what has to change, and changes nothing itself. */
  plan(args: ArgsOf<Specs>, before: State, task: Task<Shared>): Plan;
}

/** Just acts: a command whose effect cannot be predicted, or a step on the controller such as `debug`. */
export interface ActionModule<Specs extends ArgSpecs = ArgSpecs, Shared = unknown> extends Declaration<Specs, Shared> {
  /** It changes nothing, or heeds `task.check` itself. Otherwise check mode skips it. */
  readonly runsInCheckMode?: boolean;
  /** It changes nothing but with `applyChanges(changes, host, task)`, so undo goes by those changes. */
  readonly declaresChanges?: boolean;
  run(args: ArgsOf<Specs>, host: Host, task: Task<Shared>): Outcome | Promise<Outcome>;
  /**
   * For `runner plan`, which then shows the action and does not run it. Without it, the action is asked in check mode
   * while nothing on its machine would have changed, and is unknown after that.
   */
  preview?(args: ArgsOf<Specs>, host: ReadOnlyHost, task: Task<Shared>): Preview | Promise<Preview>;
  /**
   * Lets `async` leave the work running on the host. An outcome means that there is nothing to run. Without it, an
   * `async` task goes on in the controller.
   */
  detach?(args: ArgsOf<Specs>, host: Host, task: Task<Shared>): Promise<Detached | Outcome>;
}

export type Module = PlannedModule | ActionModule;

/** Declares a module. Make it the default export of a file in `modules/`, whose name is the one that tasks use. */
export function defineModule<Specs extends ArgSpecs, State, Shared = undefined>(
  module: PlannedModule<Specs, State, Shared> | ActionModule<Specs, Shared>,
): Module {
  return module as unknown as Module;
}
