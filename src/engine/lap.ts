// Runs one task on a set of hosts: announces it, lets each host take its turn, and settles what follows from the results.
import pLimit, { type LimitFunction } from 'p-limit';
import { RunnerError } from '../errors/error.ts';
import type { Task, Written } from '../project/model.ts';
import { fullName, ownName } from '../project/selection.ts';
import { pieceOf, sourceText } from '../project/written.ts';
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';
import { addTo, type Place } from './batch.ts';
import { notify } from './notify.ts';
import { attempt } from './pipeline/attempt.ts';
import { Meeting } from './pipeline/cluster.ts';
import { runItems, type ItemWork } from './pipeline/loop.ts';
import { canReadAhead, ReadAhead } from './pipeline/read-ahead.ts';
import { describe, has, statusOf, type Result } from './pipeline/result.ts';
import { orElse, registeredName, Turn, type Lap } from './pipeline/turn.ts';

/** For rendering a task's keywords without announcing it. */
export function quietLap(task: Task, { batch, locals }: Place): Lap {
  const { action, at, context } = task;
  return {
    batch,
    task,
    locals,
    undos: new Map(),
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
  if (runsOnce && batch.free) {
    run.warn({
      code: 'free-run-once',
      message: '"run_once" has no effect with this strategy: every host runs the task',
      at: task.at,
    });
  }
  const represented = once || runsOnce ? hosts : undefined;
  const runners = represented ? hosts.slice(0, 1) : hosts;
  run.emit({ type: 'task-start', task: info, hosts: runners });
  return { lap: { ...quiet, info, represented, sharers: runsOnce ? hosts : undefined }, runners };
}

/** As in Ansible, a part that cannot be rendered, such as `{{ item }}`, is replaced by the reason. */
function renderName(turn: Turn, name: Written): Value {
  let errors = 0;
  const renderPart = (part: string): string => {
    try {
      return toText(turn.render(pieceOf(name, part)));
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      return `<< error ${++errors} - ${error.message} >>`;
    }
  };
  return orElse(undefined, () => turn.render(name)) ?? toText(name.value).replace(/\{\{.*?\}\}/gs, renderPart);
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
  const throttle = throttles.get(task) ?? pLimit(Math.floor(width));
  throttles.set(task, throttle);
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

/** Registers, notifies, counts and reports one host's result, and stops the host if it failed. */
export function settle(turn: Turn, result: Result, place: Place, milliseconds: number): void {
  const { run, lap, task, host } = turn;
  const { batch } = lap;
  const status = statusOf(result);
  const name = registeredName(turn);
  const learners = lap.sharers ?? [host];
  if (name) for (const learner of learners) run.options.variables.memoryOf(learner).set(name, result.fields, true);
  if (status === 'changed' || (status === 'ok' && result.changedEarlier)) notify(turn, result.notify ?? []);
  const { role } = task.context;
  if (role && status !== 'skipped' && status !== 'unreachable') addTo(batch.rolesEntered, role.identity, host);

  const ignored = (status === 'failed' ? result.ignoreErrors : status === 'unreachable' && turn.excusesLoss) ?? false;
  // An include is counted for each file that it brings in.
  const silent = typeof task.runs === 'string' && status === 'ok';
  if (ignored) run.count(host, 'ignored');
  if (status === 'skipped') run.count(host, 'skipped');
  else if (status === 'unreachable' && !ignored) lose(turn);
  else if (status === 'failed' && !ignored) fail(turn, result, place);
  else if (!silent) {
    run.count(host, 'ok');
    if (has(result, 'changed')) run.count(host, 'changed');
  }
  const replayed = (result.items?.length ? result.items : [result]).every((one) => one.replayed);
  const rescued = status === 'failed' && !ignored && place.rescuable;
  const looped = Boolean(result.items?.length);
  run.emit({
    type: 'host-result',
    ...describe(turn, result),
    looped,
    ignored,
    rescued,
    silent,
    replayed,
    milliseconds,
  });
}

function lose({ run, lap, host }: Turn): void {
  run.count(host, 'unreachable');
  lap.batch.lose(host);
}

function fail(turn: Turn, { fields, args, hidden }: Result, place: Place): void {
  const { run, lap, task, host } = turn;
  run.count(host, place.rescuable ? 'rescued' : 'failed');
  lap.batch.fail(host, place);
  if (!place.rescuable) return;
  const name = task.name ? ownName(task, (written) => renderName(turn, written)) : '';
  const asWritten = (list: readonly Written[]): Value[] => list.map(({ value }) => sourceText(value) ?? value);
  const failedTask = Dict.of({
    name,
    action: task.action,
    args: (hidden ? undefined : args) ?? new Dict(),
    tags: asWritten(task.context.tags),
    when: asWritten(task.context.when),
    register: registeredName(turn) ?? null,
    no_log: hidden ?? false,
  });
  for (const learner of lap.sharers ?? [host]) {
    const memory = run.options.variables.memoryOf(learner);
    memory.set('ansible_failed_task', failedTask, true);
    memory.set('ansible_failed_result', fields, true);
  }
}

/** `any_errors_fatal`, and a failed `run_once`, take all the other hosts along. */
export function spreadFailure(lap: Lap, hosts: readonly string[], place: Place): void {
  const { batch } = lap;
  if (batch.going(hosts).length === hosts.length) return;
  const { keywords } = new Turn(lap, hosts[0]!);
  const isFatal = orElse(true, () => keywords.flag('any_errors_fatal')) ?? batch.run.settings.get('ANY_ERRORS_FATAL');
  if (!isFatal && !lap.sharers) return;
  // Hosts elsewhere in the play, such as those that took another include, are stopped too.
  for (const host of batch.going(isFatal && !place.guarded ? batch.hosts : hosts)) batch.fail(host, place);
}
