// The lines of `--output ndjson` and of a run's record. Fields may be added to this version, but never changed or removed.
import type { HostCounts, RunInfo, Status } from '../../engine/events.ts';
import { Dict } from '../../values/value.ts';
import { COUNT_NAMES, gravestOf } from '../counts.ts';
import { strictJson } from '../print-json.ts';
import type { Result, RunEnd, SafeEvent } from '../safe/events.ts';
import type { SafeDoubt } from '../safe/prediction.ts';
import type { Place, SafeProblem } from '../safe/problem.ts';

export const FORMAT_VERSION = 1;

export interface Slice {
  /** Counted from 1. */
  readonly index: number;
  readonly count: number;
  /** The user's name for the run that it is a slice of. */
  readonly rollout?: string | undefined;
}

/** Only the history has `commandLine`, `project`, `user` and `sudoUser`. */
export interface RunDetails {
  readonly id?: string | undefined;
  readonly commandLine?: readonly string[] | undefined;
  readonly folder?: string | undefined;
  readonly project?: string | undefined;
  readonly user?: string | undefined;
  readonly sudoUser?: string | undefined;
  readonly slice?: Slice | undefined;
}

export type EntryProblem = Omit<SafeProblem, 'excerpt'>;

export interface ResultEntry {
  /** An `item` is one item of a loop, and has a `label`. */
  readonly event: 'item' | 'result';
  readonly task: number;
  readonly host: string;
  readonly status: Status;
  readonly delegate?: string | undefined;
  readonly label?: string | undefined;
  readonly ignored?: true | undefined;
  readonly rescued?: true | undefined;
  /** An include or `meta` step that went well. */
  readonly silent?: true | undefined;
  /** `--check` cannot tell its effect. */
  readonly unpredicted?: true | undefined;
  /** The applied plan called it unknown. */
  readonly unplanned?: true | undefined;
  /** `--resume` took it from the journal. */
  readonly replayed?: true | undefined;
  readonly milliseconds?: number | undefined;
  /** A unified diff. */
  readonly diff?: string | undefined;
  /** What it changes, such as `file:/etc/motd`. */
  readonly resources?: readonly string[] | undefined;
  /** How many more resources there are than the history keeps. */
  readonly moreResources?: number | undefined;
  /** In a plan: why its outcome is not known. */
  readonly unknown?: SafeDoubt | undefined;
  /** In a plan: why the change may not be exactly as shown. */
  readonly inexact?: SafeDoubt | undefined;
  /** In a plan: false for an unknown task that cannot change anything. */
  readonly mayChange?: boolean | undefined;
  /** In a plan: the command that would run. */
  readonly command?: string | undefined;
  readonly problem?: EntryProblem | undefined;
  /** What `register` would keep. */
  readonly result?: Dict | undefined;
  /** What a task such as `debug` prints. */
  readonly shown?: Dict | undefined;
}

interface Named {
  readonly name: string;
  readonly place?: Place | undefined;
  readonly hosts: readonly string[];
}

/**
 * `play` and `task` are numbers: each `serial` batch has its own, and under `strategy: free` each host's task has.
 * `output` comes only with `--stream`. An `error` ends the run, and may come before `run-start`. The history leaves
 * out `output`, `retry` and items with nothing to show.
 */
export type Body =
  | ({ event: 'run-start' } & RunInfo & RunDetails)
  | ({ event: 'play-start'; play: number } & Named)
  | ({ event: 'task-start'; task: number; play: number; action: string; handler: boolean } & Named)
  | { event: 'output'; task: number; host: string; stream: string; lines: readonly string[] }
  | { event: 'retry'; task: number; host: string; delegate?: string | undefined; retriesLeft: number }
  | ResultEntry
  | { event: 'task-end'; task: number }
  | { event: 'warning' | 'error'; problem: EntryProblem }
  | { event: 'recap'; hosts: readonly ({ host: string } & HostCounts)[]; stats?: Dict | undefined }
  | {
      event: 'run-end';
      exitCode: number;
      interrupted: boolean;
      hosts: number;
      changed: number;
      failed: number;
      unpredicted?: number | undefined;
    };

/**
 * `time` is in milliseconds since 1970. In JSON each also has `v`, which is 1. That version may gain events and
 * fields, so pass over those that you do not know. None will be changed or removed.
 */
export type Entry = Body & { readonly time: number };

/** Picks the fields that hold whole results, and so decides how large the lines are. */
export type Contents = (event: Result) => Pick<ResultEntry, 'result' | 'shown' | 'diff'>;

export function bodiesOf(event: SafeEvent, run: RunDetails, contents: Contents): Body[] {
  switch (event.type) {
    case 'run-start': {
      const { type, ...info } = event;
      return [{ event: type, ...run, ...info }];
    }
    case 'play-start': {
      const { id, name, place } = event.play;
      return [{ event: event.type, play: id, name, place, hosts: event.hosts }];
    }
    case 'task-start': {
      const { id, playId, name, action, handler, place } = event.task;
      return [{ event: event.type, task: id, play: playId, name, action, handler, place, hosts: event.hosts }];
    }
    case 'output':
      return [{ event: event.type, task: event.task.id, host: event.host, stream: event.stream, lines: event.lines }];
    case 'retry':
      return [
        {
          event: event.type,
          task: event.task.id,
          host: event.host,
          delegate: event.delegate,
          retriesLeft: event.retriesLeft,
        },
      ];
    case 'item-result':
    case 'host-result':
      return [resultEntry(event, contents)];
    case 'task-end':
      return [{ event: event.type, task: event.task.id }];
    case 'warning':
    case 'error':
      return [{ event: event.type, problem: entryProblem(event.problem) }];
    case 'run-end':
      return endOfRun(event);
    default:
      return [];
  }
}

function resultEntry(event: Result, contents: Contents): ResultEntry {
  const { host, status, delegate, problem, resources, prediction } = event;
  const { result, shown, diff } = contents(event);
  const whole = event.type === 'host-result' ? event : undefined;
  return {
    event: whole ? 'result' : 'item',
    task: event.task.id,
    host,
    status,
    delegate,
    label: event.type === 'item-result' ? event.label : undefined,
    ignored: whole?.ignored || undefined,
    rescued: whole?.rescued || undefined,
    silent: whole?.silent || undefined,
    unpredicted: whole?.unpredicted || undefined,
    unplanned: whole?.unplanned || undefined,
    replayed: whole?.replayed || undefined,
    milliseconds: whole && Math.round(whole.milliseconds),
    diff: diff || undefined,
    resources: resources.length > 0 ? resources : undefined,
    unknown: status === 'unknown' ? prediction?.unknown : undefined,
    inexact: prediction?.inexact,
    mayChange: status === 'unknown' ? prediction?.mayChange : undefined,
    command: prediction?.command,
    problem: problem && entryProblem(problem),
    result,
    shown,
  };
}

function entryProblem({ code, message, hint, place }: SafeProblem): EntryProblem {
  return { code, message, hint, place };
}

/** The recap can be long. The last line is kept short, so that a list of runs need read nothing else. */
function endOfRun({ recap, stats, exitCode, interrupted, unpredicted }: RunEnd): Body[] {
  const hosts = Array.from(recap, ([host, counts]) => {
    const row = { host } as { host: string } & HostCounts;
    for (const name of COUNT_NAMES) row[name] = counts[name];
    return row;
  });
  const changed = hosts.filter((counts) => counts.changed > 0).length;
  const failed = hosts.filter((counts) => gravestOf(counts) === 'failed').length;
  return [
    { event: 'recap', hosts, stats: stats.size > 0 ? stats : undefined },
    { event: 'run-end', exitCode, interrupted, hosts: hosts.length, changed, failed, unpredicted },
  ];
}

/** The fields that hold a `Dict`, which JavaScript's own JSON would get wrong. */
export const VALUE_FIELDS = ['result', 'shown', 'stats'] as const;

export function lineOf(body: Body, time: number): string {
  let fields: Partial<Record<string, unknown>> = body as Partial<Record<string, unknown>>;
  let values = '';
  for (const name of VALUE_FIELDS) {
    const value = fields[name];
    if (!(value instanceof Dict)) continue;
    values += `,"${name}":${strictJson(value)}`;
    fields = { ...fields, [name]: undefined };
  }
  return `{"v":${FORMAT_VERSION},"time":${time},${JSON.stringify(fields).slice(1, -1)}${values}}\n`;
}
