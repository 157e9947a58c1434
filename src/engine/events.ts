// All that the engine tells the outside. Text in an event may hold secrets and hosts' terminal escapes: `report` deals with both.
import type { Problem } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { Traits } from '../sdk/catalog.ts';
import type { SecretSet } from '../values/secret-set.ts';
import type { Doubt } from '../values/unknown.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Definition } from './definitions.ts';

export interface PlayInfo {
  /** Counts up through the run. Each `serial` batch is a play of its own. */
  readonly id: number;
  readonly name: string;
  /** Its name before rendering. */
  readonly writtenName: string;
  /** The short and everyday secrets that its name has read. */
  readonly secrets: SecretSet;
  readonly at: Span | undefined;
  readonly check: boolean;
  readonly definition?: () => Definition;
}

export interface TaskInfo {
  /** Counts up through the run. Under `strategy: free` each host's run of a task has its own. */
  readonly id: number;
  readonly playId: number;
  /** As in the banner, with its role: `web : Install`. */
  readonly name: string;
  /** Its name before rendering. */
  readonly writtenName: string;
  /** The short and everyday secrets that it has read so far, which only its own events have masked. */
  readonly secrets: SecretSet;
  /** The module or statement, as written. */
  readonly action: string;
  readonly printsAs?: Traits['printsAs'];
  readonly at: Span | undefined;
  readonly handler: boolean;
  readonly definition?: () => Definition;
}

/** Only a plan has `unknown`. */
export type Status = 'ok' | 'changed' | 'skipped' | 'failed' | 'unreachable' | 'unknown';

export interface Diff {
  readonly subject: string;
  readonly before: Value | undefined;
  readonly after: Value | undefined;
  readonly note: string | undefined;
}

/** What a plan says of a step, beyond its status. */
export interface PredictionInfo {
  /** Why the status is `unknown`. */
  readonly doubt: Doubt | undefined;
  /** Why the changes may not be exactly as shown. */
  readonly inexact: Doubt | undefined;
  /** False for an unknown step that is certain to change nothing. */
  readonly mayChange: boolean;
  /** For a loop, the items have them. */
  readonly changes: readonly { readonly kind: string; readonly resource: string; readonly diffs: readonly Diff[] }[];
  readonly command: string | undefined;
}

/** How a task, or one item of its loop, ended on one host. Under `no_log` all of it is already censored. */
export interface ResultInfo {
  readonly task: TaskInfo;
  readonly host: string;
  readonly delegate: string | undefined;
  readonly status: Status;
  /** What `register` would keep. */
  readonly result: Dict;
  /** Its rendered arguments, if it failed or the run has callbacks in Python. */
  readonly args?: Dict | undefined;
  /** What to print even without `-v`, as for `debug`. */
  readonly shown: Dict | undefined;
  /** Empty unless diffs were asked for. */
  readonly diffs: readonly Diff[];
  /** What its changes are made to, such as `file:/etc/motd`. For a loop, the items have them. */
  readonly resources?: readonly string[] | undefined;
  /** Why it failed, with the place in the playbook. */
  readonly problem: Problem | undefined;
  readonly prediction?: PredictionInfo | undefined;
}

export interface HostCounts {
  ok: number;
  changed: number;
  unreachable: number;
  failed: number;
  skipped: number;
  rescued: number;
  ignored: number;
}

export function noCounts(): HostCounts {
  return { ok: 0, changed: 0, unreachable: 0, failed: 0, skipped: 0, rescued: 0, ignored: 0 };
}

export interface RunInfo {
  readonly playbooks: readonly string[];
  readonly check: boolean;
  /** It is `runner plan`. */
  readonly planning?: boolean | undefined;
  /** It keeps what `runner undo` needs. */
  readonly undoable?: boolean | undefined;
  /** In a plan or check, the hosts on which a stopped run has left handlers due. */
  readonly handlersDue?: readonly string[] | undefined;
  /** The saved plan that `runner apply` holds the run to. */
  readonly plan?: { readonly file: string; readonly digest: string } | undefined;
  readonly limit?: string | undefined;
  readonly tags?: readonly string[] | undefined;
  readonly skipTags?: readonly string[] | undefined;
  /** A digest that two runs share if their options are the same. Absent where that cannot be told without keeping a value. */
  readonly options?: string | undefined;
}

/** What a host's result has beyond that of an item. */
export interface HostResultInfo {
  /** Its items have been reported one by one. */
  readonly looped: boolean;
  /** A failure that `ignore_errors` or `ignore_unreachable` excuses. */
  readonly ignored: boolean;
  /** A failure that leads to a `rescue`, or to another try of its block. */
  readonly rescued: boolean;
  /** An include or `meta` step that went well, for which Ansible prints no result line. */
  readonly silent: boolean;
  /** `--check` skipped it or one of its items, and cannot tell what a real run would do. */
  readonly unpredicted?: boolean | undefined;
  /** The plan that is being applied called it unknown. */
  readonly unplanned?: boolean | undefined;
  /** Taken from the journal of the run that is being resumed. */
  readonly replayed: boolean;
  readonly milliseconds: number;
}

export type RunEvent =
  | ({ readonly type: 'run-start' } & RunInfo)
  /** With no hosts, the pattern matched nothing. */
  | {
      readonly type: 'play-start';
      readonly play: PlayInfo;
      readonly hosts: readonly string[];
      /** Where `serial` makes several. `index` counts from 0. */
      readonly batch?: { readonly index: number; readonly count: number } | undefined;
    }
  /** Too many hosts have failed for the play to go on. */
  | { readonly type: 'no-hosts-left' }
  | { readonly type: 'task-start'; readonly task: TaskInfo; readonly hosts: readonly string[] }
  | { readonly type: 'host-start'; readonly task: TaskInfo; readonly host: string }
  /** Part of what a running command has printed, cut anywhere. */
  | {
      readonly type: 'output';
      readonly task: TaskInfo;
      readonly host: string;
      readonly stream: 'stdout' | 'stderr';
      readonly text: string;
    }
  | {
      readonly type: 'retry';
      readonly task: TaskInfo;
      readonly host: string;
      readonly delegate: string | undefined;
      readonly retriesLeft: number;
    }
  | ({ readonly type: 'item-result'; readonly label: Value } & ResultInfo)
  | ({ readonly type: 'host-result' } & ResultInfo & HostResultInfo)
  /** `source` is a file's path or a role's name; `label` is the loop item's. */
  | { readonly type: 'included'; readonly source: string; readonly hosts: readonly string[]; readonly label?: Value }
  | { readonly type: 'task-end'; readonly task: TaskInfo }
  | { readonly type: 'warning'; readonly problem: Problem }
  /** For runs with at least this many `-v`. */
  | {
      readonly type: 'notice';
      readonly text: string;
      readonly verbosity: number;
      /** Printed after the text. */
      readonly value?: Value | undefined;
      /** The short and everyday secrets in it, in place of those of the tasks that are running. */
      readonly secrets?: SecretSet | undefined;
    }
  /** The run cannot go on, and no `run-end` follows. */
  | { readonly type: 'error'; readonly problem: Problem }
  | {
      readonly type: 'run-end';
      readonly recap: ReadonlyMap<string, Readonly<HostCounts>>;
      /** From `set_stats`, by host, with `_run` for the run's own. */
      readonly stats: Dict;
      /** How many tasks were unpredicted on any host. */
      readonly unpredicted?: number | undefined;
      readonly interrupted: boolean;
      readonly exitCode: number;
    };

export type Emit = (event: RunEvent) => void;
