// Runs one task on a set of hosts: announces it, and lets each host take its turn.
import { setImmediate } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Problem } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { Task } from '../project/model.ts';
import { fullName } from '../project/selection.ts';
import { remember } from '../values/remember.ts';
import type { Place } from './batch.ts';
import { attempt } from './pipeline/attempt.ts';
import { Meeting } from './pipeline/cluster.ts';
import { runItems, type ItemWork } from './pipeline/loop.ts';
import { canReadAhead, ReadAhead } from './pipeline/read-ahead.ts';
import { has, type Result } from './pipeline/result.ts';
import { orElse, Turn, type Lap } from './pipeline/turn.ts';
import { settle, spreadFailure } from './settle.ts';
import { renderName } from './task-name.ts';

/** For rendering a task's keywords without announcing it. */
export function quietLap(task: Task, { batch, locals }: Place): Lap {
  const { action, at, context } = task;
  return {
    batch,
    task,
    locals,
    undos: new Map(),
    lent: new Map(),
    info: { id: 0, playId: batch.id, name: '', action, at, handler: context.handler },
  };
}

/** Announces the task. `runners` are the hosts that take a turn: with `run_once`, only the first. */
export function startLap(
  task: Task,
  hosts: readonly string[],
  place: Place,
  once = false,
): { lap: Lap; runners: readonly string[] } {
  const { batch } = place;
  const { run } = batch;
  const quiet = quietLap(task, place);
  const first = new Turn(quiet, hosts[0]!);
  const name = fullName(task, (written) => renderName(first, written));
  const info = { ...quiet.info, id: run.nextId(), name };
  const runsOnce = orElse(false, () => first.keywords.flag('run_once')) ?? false;
  if (batch.free) {
    const idle = (['run_once', 'any_errors_fatal'] as const).filter((keyword) =>
      orElse(false, () => first.keywords.flag(keyword)),
    );
    for (const keyword of idle) run.warn(needsLockstep(keyword, task.context.keywords.get(keyword)?.at));
  }
  const represented = once || runsOnce ? hosts : undefined;
  // Hosts that are elsewhere in the play, as outside an include, learn the result too.
  const sharers = runsOnce && !batch.free ? batch.hosts : undefined;
  const runners = represented ? hosts.slice(0, 1) : hosts;
  run.emit({ type: 'task-start', task: info, hosts: runners });
  return { lap: { ...quiet, info, represented, sharers }, runners };
}

export function needsLockstep(keyword: string, at: Span | undefined): Problem {
  const message = `"${keyword}" has no effect with this strategy, under which each host goes its own way`;
  return { code: 'needs-linear', message, at, hint: 'Use "strategy: linear" for this play.' };
}

export async function runModuleTask(task: Task, hosts: readonly string[], place: Place): Promise<void> {
  // A module that cannot be loaded fails each host that gets as far as calling it.
  const module = typeof task.runs === 'object' ? await task.runs.load().catch(() => undefined) : undefined;
  const { lap, runners } = startLap(task, hosts, place, module?.once);
  const { run, free } = place.batch;
  const meeting = module?.cluster && new Meeting(lap, runners);
  const readsAhead = module && task.loop && (await canReadAhead(new Turn(lap, runners[0]!)));
  const throttle = meeting ? undefined : throttleOf(new Turn(lap, runners[0]!));

  const takeTurn = async (host: string): Promise<void> => {
    // One host's request leaves before the next is worked out. Pure tasks start together, and so see no other's result.
    if (!module?.pure) await setImmediate();
    const ahead = readsAhead && !run.options.journal?.isReplaying(host) && new ReadAhead();
    const work: ItemWork = ahead ? (turn, coming) => ahead.attempt(turn, coming) : (turn) => attempt(turn);
    await runTurn(new Turn(lap, host), place, work).finally(() => meeting?.leave());
  };
  const inFork = meeting ? takeTurn : (host: string) => run.forks(takeTurn, host);
  await allDone(runners.map((host) => (throttle ? throttle(inFork, host) : inFork(host))));
  run.emit({ type: 'task-end', task: lap.info });
  if (!free) spreadFailure(lap, hosts, place);
}

/** Like `Promise.all`, but a failure is passed on only when nothing is running any more. */
export async function allDone(work: readonly Promise<void>[]): Promise<void> {
  const failure = (await Promise.allSettled(work)).find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}

const throttles = new WeakMap<object, LimitFunction>();

/** Kept by the task's position, so that it also holds when hosts reach the task one by one. */
function throttleOf({ task, keywords }: Turn): LimitFunction | undefined {
  const width = orElse(0, () => keywords.number('throttle')) ?? 0;
  if (width < 1) return undefined;
  const throttle = remember(throttles, task, () => pLimit(Math.floor(width)));
  throttle.concurrency = Math.floor(width);
  return throttle;
}

export async function runTurn(turn: Turn, place: Place, work: ItemWork): Promise<Result> {
  const { run, lap, host } = turn;
  run.options.signal.throwIfAborted();
  run.emit({ type: 'host-start', task: lap.info, host });
  run.options.journal?.startTask(host);
  const started = performance.now();
  const result = await runItems(turn, work);
  run.options.signal.throwIfAborted();
  for (const undo of has(result, 'failed') ? (lap.undos.get(host) ?? []).toReversed() : []) await undo();
  lap.undos.delete(host);
  settle(turn, result, place, performance.now() - started);
  return result;
}
