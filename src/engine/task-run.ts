// Runs one task on a set of hosts: announces it, and runs its steps on each host.
import { setImmediate } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { RunnerError, type Problem } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { Keyword } from '../project/keywords.ts';
import type { Task } from '../project/model.ts';
import { fullName } from '../project/selection.ts';
import type { Module } from '../sdk/module.ts';
import { remember } from '../values/remember.ts';
import { SecretSet } from '../values/secret-set.ts';
import { Barrier } from './barrier.ts';
import type { Position } from './batch.ts';
import { taskDefinition, type Definition } from './definitions.ts';
import { debugAndSettle, mayStop, stopsAt, type Attempt } from './debugging.ts';
import { indexHandlersAhead } from './notify.ts';
import { runStep } from './pipeline/chain.ts';
import { runItems, type ItemWork } from './pipeline/loop.ts';
import { has } from './pipeline/result.ts';
import { moduleOf, orElse, Step, type ClusterMember, type TaskRun } from './pipeline/step.ts';
import { settle, spreadFailure } from './settle.ts';
import { guardTask, sharingSlice } from './slicing.ts';
import { Slots } from './slots.ts';
import { renderName } from './task-name.ts';

const START_KEYWORDS = new Set<Keyword>(['run_once']);

/** For rendering a task's keywords without announcing it. */
export function unannouncedRun(task: Task, position: Position): TaskRun {
  const { batch } = position;
  const { action, at, context } = task;
  return {
    batch,
    task,
    position,
    stamps: new Map(),
    variableUndos: new Map(),
    loopVariables: new Map(),
    states: new Map(),
    changeSlots: new Slots(batch.run.changeLimit),
    info: {
      id: 0,
      playId: batch.id,
      name: '',
      writtenName: '',
      secrets: new SecretSet(),
      action,
      printsAs: batch.run.options.project.modules.traitsOf(task.runs).printsAs,
      at,
      handler: context.handler,
    },
  };
}

/** Announces the task. `runners` are the hosts that run it: with `run_once`, only the first. */
export async function startTaskRun(
  task: Task,
  hosts: readonly string[],
  position: Position,
  module?: Module,
): Promise<{ taskRun: TaskRun; runners: readonly string[] }> {
  const { batch } = position;
  const { run } = batch;
  const unannounced = unannouncedRun(task, position);
  if (sharingSlice(batch.playRun)) await run.rendering(() => guardTask(unannounced, hosts, module));
  // A result is settled at once, so the names that it may notify are rendered beforehand.
  if (task.context.keywords.has('notify')) await indexHandlersAhead(batch);
  const first = new Step(unannounced, hosts[0]!);
  const name = await run.rendering(() => fullName(task, (written) => renderName(first, written)));
  await first.renderAhead(START_KEYWORDS);
  const definition = (): Definition => taskDefinition(task, run.settings, module);
  const info = { ...unannounced.info, id: run.nextId(), name, writtenName: fullName(task), definition };
  const runsOnce = orElse(false, () => first.keywords.flag('run_once')) ?? false;
  if (!runsOnce && !module?.once) await requireAgreement(unannounced, hosts);
  if (batch.free) {
    const idle = (['run_once', 'any_errors_fatal'] as const).filter((keyword) =>
      orElse(false, () => first.keywords.flag(keyword)),
    );
    for (const keyword of idle) run.warn(needsLockstep(keyword, task.context.keywords.get(keyword)?.at));
  }
  const represented = module?.once || runsOnce ? hosts : undefined;
  // Hosts that are elsewhere in the play, as outside an include, learn the result too.
  const sharers = runsOnce && !batch.free ? batch.hosts : undefined;
  const runners = represented ? hosts.slice(0, 1) : hosts;
  run.emit({ type: 'task-start', task: info, hosts: runners });
  if (run.options.callbacks) await run.options.callbacks.taskStarted(run.options.signal);
  return { taskRun: { ...unannounced, info, represented, sharers }, runners };
}

/** Ansible would run the task on the hosts up to the first whose `run_once` holds, and so on an accident of their order. */
async function requireAgreement(taskRun: TaskRun, hosts: readonly string[]): Promise<void> {
  const written = taskRun.task.context.keywords.get('run_once');
  if (typeof written?.value !== 'object') return;
  for (const host of hosts.slice(1)) {
    const { keywords, run } = new Step(taskRun, host);
    if (!(await run.rendering(() => orElse(false, () => keywords.flag('run_once'))))) continue;
    throw new RunnerError('bad-keyword', `"run_once" is false for ${hosts[0]} and true for ${host}`, {
      at: written.at,
      hint: 'Give it the same value for all hosts. To choose a host, use "when".',
    });
  }
}

export function needsLockstep(keyword: string, at: Span | undefined): Problem {
  const message = `"${keyword}" has no effect with this strategy, under which each host goes its own way`;
  return { code: 'needs-linear', message, at, hint: 'Use "strategy: linear" for this play.' };
}

export async function runModuleTask(task: Task, hosts: readonly string[], position: Position): Promise<void> {
  const module = await moduleOf(task);
  const { taskRun: started, runners } = await startTaskRun(task, hosts, position, module);
  const { run, free } = position.batch;
  const barrier = module?.cluster && new Barrier<ClusterMember>(runners);
  const taskRun = { ...started, barrier };
  const throttle = barrier ? undefined : await throttleOf(new Step(taskRun, runners[0]!));

  const release = (host: string): void => {
    taskRun.changeSlots.release(host);
    taskRun.states.delete(host);
  };
  const stopped = mayStop(taskRun) ? new Map<string, Attempt>() : undefined;
  if (stopped) run.announce({ type: 'redo-point', hosts: runners });
  const runHost = async (host: string): Promise<void> => {
    // One host's request leaves before the next is worked out. Pure tasks start together, and so see no other's result.
    if (!module?.pure) await setImmediate();
    try {
      const attempt = await attemptOnHost(new Step(taskRun, host), position, runStep);
      if (stopped && (await stopsAt(attempt))) stopped.set(host, attempt);
      else settle(attempt.step, attempt.result, position, attempt.milliseconds);
    } finally {
      barrier?.leave();
      release(host);
    }
  };
  const inFork = barrier ? runHost : (host: string) => run.forks(runHost, host);
  try {
    await allDone(runners.map((host) => (throttle ? throttle(inFork, host) : inFork(host))));
  } finally {
    // The prompt waits for the other hosts, whose lines would break into it.
    const redo = (step: Step): Promise<Attempt> =>
      attemptOnHost(step, position, runStep).finally(() => release(step.host));
    for (const host of stopped ? runners.filter((one) => stopped.has(one)) : [])
      await debugAndSettle(stopped!.get(host)!, redo);
  }
  run.emit({ type: 'task-end', task: taskRun.info });
  if (!free) await spreadFailure(taskRun, hosts, position);
}

/** Like `Promise.all`, but a failure is passed on only when nothing is running any more. */
export async function allDone(work: readonly Promise<void>[]): Promise<void> {
  const failure = (await Promise.allSettled(work)).find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}

/** The run keeps it for the task, so that it also holds when hosts reach the task one by one. */
export async function throttleOf({ task, keywords, run }: Step): Promise<LimitFunction | undefined> {
  const width = (await run.rendering(() => orElse(0, () => keywords.number('throttle')))) ?? 0;
  if (width < 1) return undefined;
  const throttle = remember(run.throttles, task, () => pLimit(Math.floor(width)));
  throttle.concurrency = Math.floor(width);
  return throttle;
}

export async function runOnHost(given: Step, position: Position, work: ItemWork): Promise<void> {
  const { step, result, milliseconds } = await attemptOnHost(given, position, work);
  settle(step, result, position, milliseconds);
}

async function attemptOnHost(given: Step, position: Position, work: ItemWork): Promise<Attempt> {
  const { planner } = given.run.options;
  const step = planner ? await planner.observe(given) : given;
  const { run, taskRun, host } = step;
  run.options.signal.throwIfAborted();
  run.options.variables.slice?.throwIfRefused();
  run.emit({ type: 'host-start', task: taskRun.info, host });
  const started = performance.now();
  const { variables } = taskRun.batch;
  // New facts have the names in `vars_files` rendered again, and not everything that reads variables can wait for that.
  if (variables.varsFilesVary)
    await run.rendering(() => orElse(undefined, () => variables.scope(step.task.context, host)));
  const result = await runItems(step, work);
  // A rescue is told the name as this host renders it.
  if (position.rescuable && step.task.name && has(result, 'failed'))
    await step.renderAhead(new Set(), [step.task.name]);
  for (const undo of has(result, 'failed') ? (taskRun.variableUndos.get(host) ?? []).toReversed() : []) await undo();
  taskRun.variableUndos.delete(host);
  return { step, result, milliseconds: performance.now() - started };
}
