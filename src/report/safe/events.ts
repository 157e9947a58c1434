// The engine's events as listeners get them. Every text is masked and can go to a terminal as it is, except that
// strings inside a `Dict` keep their control characters: print those with `printJson` or `harmlessOutput`.
import type { Definition } from '../../engine/definitions.ts';
import type { HostCounts, HostResultInfo, RunInfo, Status } from '../../engine/events.ts';
import type { Dict } from '../../values/value.ts';
import type { Prediction } from './prediction.ts';
import type { Place, SafeProblem } from './problem.ts';

export interface Play {
  readonly id: number;
  readonly name: string;
  readonly place: Place | undefined;
  readonly check: boolean;
  readonly definition: () => Definition;
  /** Where `serial` makes several. `index` counts from 0. */
  readonly batch?: { readonly index: number; readonly count: number } | undefined;
}

export interface Task {
  readonly id: number;
  readonly playId: number;
  readonly name: string;
  readonly action: string;
  readonly printsAs?: 'message' | 'output' | undefined;
  readonly place: Place | undefined;
  readonly handler: boolean;
  /** The same for every host's turn at one task, under `strategy: free` and in each `serial` batch. */
  readonly key: string;
  readonly definition: () => Definition;
}

export interface Outcome {
  readonly task: Task;
  readonly host: string;
  readonly delegate: string | undefined;
  readonly status: Status;
  /** Masking a large result takes time, so it waits until someone asks. */
  readonly result: () => Dict;
  readonly args: () => Dict | undefined;
  readonly shown: Dict | undefined;
  /** Unified diffs as whole lines, or the empty string. */
  readonly diff: string;
  readonly resources: readonly string[];
  readonly problem: SafeProblem | undefined;
  readonly prediction: Prediction | undefined;
}

export interface ItemResult extends Outcome {
  readonly type: 'item-result';
  readonly label: string;
}

export interface HostResult extends Outcome, HostResultInfo {
  readonly type: 'host-result';
}

export type Result = ItemResult | HostResult;
export type Recap = ReadonlyMap<string, Readonly<HostCounts>>;

export interface Output {
  readonly type: 'output';
  readonly task: Task;
  readonly host: string;
  readonly stream: 'stdout' | 'stderr';
  readonly lines: readonly string[];
}

export interface RunEnd {
  readonly type: 'run-end';
  readonly recap: Recap;
  readonly stats: Dict;
  readonly unpredicted?: number | undefined;
  readonly interrupted: boolean;
  readonly exitCode: number;
}

export type SafeEvent =
  | ({ readonly type: 'run-start' } & RunInfo)
  | { readonly type: 'play-start'; readonly play: Play; readonly hosts: readonly string[] }
  | { readonly type: 'no-hosts-left' }
  | { readonly type: 'task-start'; readonly task: Task; readonly hosts: readonly string[] }
  | { readonly type: 'host-start'; readonly task: Task; readonly host: string }
  | Output
  | {
      readonly type: 'retry';
      readonly task: Task;
      readonly host: string;
      readonly delegate: string | undefined;
      readonly retriesLeft: number;
    }
  | Result
  | {
      readonly type: 'included';
      readonly source: string;
      readonly hosts: readonly string[];
      readonly label: string | undefined;
    }
  | { readonly type: 'task-end'; readonly task: Task }
  | { readonly type: 'warning' | 'error'; readonly problem: SafeProblem }
  | { readonly type: 'notice'; readonly text: string; readonly verbosity: number }
  | RunEnd;

export interface Listener {
  handle(event: SafeEvent): void;
  /** For one that works in the background. It is awaited before a prompt. */
  caughtUp?(): Promise<void>;
  /** For one that prints in the background: does `work` once it has printed the events so far. */
  inTurn?(work: () => void): void;
  close?(): void | Promise<void>;
}

export function isFailure(status: Status): boolean {
  return status === 'failed' || status === 'unreachable';
}
