// What travels down the chain. It grows as it goes: a step, then a call of a module, its checked arguments, and its plan.
import { messageOf, RunnerError } from '../../errors/error.ts';
import type { Host } from '../../host/host.ts';
import type { ChangeState } from '../../host/target.ts';
import type { ModuleEntry } from '../../project/modules/entry.ts';
import { spanOfError } from '../../project/user-code.ts';
import type { ArgsOf, ArgSpecs } from '../../sdk/args/arg.ts';
import type { Data } from '../../sdk/data.ts';
import type { Module, Outcome } from '../../sdk/module.ts';
import type { Prepared } from '../../sdk/stages.ts';
import type { CallOptions } from '../../sdk/task.ts';
import { Unsupported } from '../../sdk/unsupported.ts';
import { Dict } from '../../values/value.ts';
import type { Permit } from '../approval/approval.ts';
import type { StepForecast } from '../plan/planner.ts';
import type { TargetOptions } from './connect.ts';
import type { InputTracker } from './input-tracker.ts';
import type { RenderedArgument } from './render-arguments.ts';
import type { Step } from './step.ts';
import type { Next } from './wrapper.ts';

export interface PendingStep {
  readonly step: Step;
  /** Gives up to so many steps of the same loop, starting with this one. */
  readonly upcoming: (count: number) => Step[];
  readonly runModule: Next<Call, Outcome>;
  /** Its call, if that was rendered and planned ahead of time. */
  readonly prefetched?: PlannedCall | undefined;
}

/** A module with its arguments rendered. It may be run more than once. */
export interface Call extends TargetOptions, CallOptions {
  readonly step: Step;
  /** Like `signal`, it fires when time is up, but only on the second Ctrl-C. */
  readonly killSignal: AbortSignal;
  readonly change: ChangeState;
  readonly entry: ModuleEntry;
  readonly module: Module;
  readonly given: ReadonlyMap<string, RenderedArgument>;
  /** The arguments drew on something that came from a host or a lookup. */
  readonly tainted: boolean;
  /** What the module has warned of so far. */
  readonly warnings: string[];
  /** Present when the run keeps a journal. */
  readonly tracker: InputTracker | undefined;
  /** Present in `runner plan`. */
  readonly forecast?: StepForecast | undefined;
  /** Present in `runner apply`, on the step's own call. */
  readonly permit?: Permit | undefined;
  /** Counts from 1, in a task that has retries. */
  readonly attempt?: number | undefined;
  /** The call whose module made this one with `task.call`. */
  readonly caller?: Call | undefined;
  readonly runModule: Next<Call, Outcome>;
  /** Awaited before anything is changed, perhaps more than once. A wrapper adds its own work after that of the outer ones. */
  readonly beforeChange: (resources: readonly string[]) => Promise<void>;
}

export interface CheckedCall extends Call {
  readonly args: ArgsOf<ArgSpecs>;
  readonly extraArgs: ReadonlyMap<string, Data>;
  readonly host: Host;
  /** What the module's cluster step gave. */
  readonly shared?: unknown;
}

export interface PlannedCall extends CheckedCall {
  readonly prepared: Prepared;
  /** Whether another host has changed any of these resources since the plan's reading began. */
  readonly isOutdated: (resources: readonly string[]) => boolean;
}

export const CENSORED_ARGUMENT = 'VALUE_SPECIFIED_IN_NO_LOG_PARAMETER';

/** As rendered, under Ansible's names. */
export function argumentsOf({ given, module }: Call): Dict {
  return new Dict(Array.from(given, ([name, { value }]) => [name === module.freeForm ? '_raw_params' : name, value]));
}

export function isChecked(call: Call): call is CheckedCall {
  return 'args' in call;
}

/** The call as it was before its arguments were checked and its plan was made. */
export function uncheckedCall(call: Call): Call {
  const { args: _args, prepared: _prepared, ...unchecked } = call as PlannedCall;
  return unchecked;
}

export function isPlanned(call: Call): call is PlannedCall {
  return 'prepared' in call;
}

type Stoppable = Pick<Call, 'signal' | 'killSignal' | 'change'>;

/** Fires when the call is not to go on: at the first Ctrl-C, unless it has begun a change. */
export function stopSignalOf({ signal, killSignal, change }: Stoppable): AbortSignal {
  return change.begun ? killSignal : signal;
}

export function throwIfStopped(call: Stoppable): void {
  stopSignalOf(call).throwIfAborted();
}

/** Runs a module's own code. An exception in it fails the task, and not the run. */
export async function inModule<T>({ step, entry, module }: Call, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { signal, project } = step.run.options;
    if (error instanceof RunnerError || signal.aborted) throw error;
    if (error instanceof Unsupported)
      throw Object.assign(new RunnerError('unsupported', `${module.name}: ${error.message}`), { cause: error });
    const { path } = entry;
    const isSystemError = error instanceof Error && 'syscall' in error;
    const isOurBug = path === undefined && !isSystemError && error instanceof Error;
    throw new RunnerError('module-crashed', `${module.name}: ${messageOf(error)}`, {
      at: path === undefined ? undefined : spanOfError(error, path, project.files),
      hint: isOurBug ? `This is a bug in runner. Please report it with this trace:\n${error.stack}` : undefined,
    });
  }
}
