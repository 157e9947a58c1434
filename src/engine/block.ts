// A block: its body, its rescue and its always, and runner's own `loop` and `until` on one.
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerError } from '../errors/error.ts';
import type { Block, Task } from '../project/model.ts';
import { oneOrMany } from '../project/written.ts';
import type { Layer } from '../inventory/layer.ts';
import { addTo, type Batch, type Position, type Walk } from './batch.ts';
import { unannouncedRun, startTaskRun } from './task-run.ts';
import { itemsFor, type LoopItems } from './pipeline/loop-items.ts';
import { fromError } from './pipeline/result.ts';
import { NO_RETRIES, retryPolicy } from './pipeline/wrappers/retries.ts';
import { Step } from './pipeline/step.ts';
import { previewRescue } from './plan/rescue.ts';
import { review } from './plan/review.ts';
import { settle } from './settle.ts';

export async function walkBlock(block: Block, hosts: readonly string[], position: Position, walk: Walk): Promise<void> {
  const { control } = block;
  if (!control?.loop) return walkOnce(block, hosts, position, walk);
  const { loop } = control;
  const lists = new Map<string, LoopItems>();
  await failWhereItThrows(control, hosts, position, (step) => {
    const found = itemsFor(step, loop);
    if ('items' in found) lists.set(step.host, found);
  });
  for (let index = 0; ; index++) {
    const going = position.batch.going(hosts).filter((host) => index < (lists.get(host)?.items.length ?? 0));
    if (going.length === 0) return;
    const pause = index > 0 ? lists.get(going[0]!)!.pause : 0;
    if (pause > 0 && !position.batch.run.options.planner)
      await sleep(pause * 1000, undefined, { signal: position.batch.run.options.signal });
    const locals = (host: string): Layer[] => [
      ...position.locals(host),
      ...(lists.has(host) ? [lists.get(host)!.layerOf(index)] : []),
    ];
    await walkOnce(block, going, { ...position, locals }, walk);
    const breakWhen = oneOrMany(loop.control.get('break_when'));
    await failWhereItThrows(
      control,
      breakWhen.length > 0 ? position.batch.going(going) : [],
      { ...position, locals },
      (step) => {
        if (step.firstFalse(breakWhen) === undefined) lists.delete(step.host);
      },
    );
  }
}

async function walkOnce(block: Block, hosts: readonly string[], position: Position, walk: Walk): Promise<void> {
  const { body, rescue, always, control } = block;
  const { batch } = position;
  if (rescue.length === 0 && always.length === 0 && !control) return walk(body, hosts, position);
  const guardedByAlways = always.length > 0 ? { ...position, guarded: true, peers: hosts } : position;
  await asBlock(hosts, batch, async () => {
    const risksBefore = batch.run.options.planner?.risksOf(hosts);
    await walkBody(block, hosts, rescue.length > 0 ? rescued(position, hosts) : guardedByAlways, walk);
    if (rescue.length > 0) {
      const passed = batch.going(hosts);
      const failed = batch.revive(hosts);
      batch.run.announce({ type: 'recovery', hosts: failed, kind: 'rescue' });
      await walk(rescue, failed, guardedByAlways);
      if (risksBefore) await previewRescue(rescue, passed, risksBefore, guardedByAlways, walk);
    }
    if (always.length > 0) await alwaysDo(hosts, position, () => walk(always, hosts, position));
  });
}

function rescued(position: Position, peers: readonly string[]): Position {
  return { ...position, guarded: true, rescuable: true, peers };
}

/** Announces the start and the end of `work`, in which hosts may go on after a failure. */
export async function asBlock(
  hosts: readonly string[],
  { run, exits }: Batch,
  work: () => Promise<void>,
): Promise<void> {
  run.announce({ type: 'block-start', hosts });
  await work();
  // After Ctrl-C, a host may have been passed over and not have come through.
  run.options.signal.throwIfAborted();
  run.announce({
    type: 'block-end',
    hosts,
    hasFailed: (host) => exits.get(host) === 'failed' || run.dropped.has(host),
  });
}

/** Does `work` on the failed hosts too, which stay failed afterwards. */
export async function alwaysDo(hosts: readonly string[], position: Position, work: () => Promise<void>): Promise<void> {
  const { batch } = position;
  const failed = batch.revive(hosts);
  batch.run.announce({ type: 'recovery', hosts: failed, kind: 'always' });
  await work();
  for (const host of failed) {
    const exit = batch.exits.get(host);
    if (exit !== 'unreachable' && exit !== 'refused') batch.fail(host, position);
  }
}

/** With `until` or `retries`, repeats the body on each host until it goes through and the condition holds. */
async function walkBody(
  { body, control }: Block,
  hosts: readonly string[],
  position: Position,
  walk: Walk,
): Promise<void> {
  const { batch } = position;
  const { signal } = batch.run.options;
  let policy = NO_RETRIES;
  if (control) await failWhereItThrows(control, hosts, position, (step) => void (policy = retryPolicy(step)));
  if (!control || policy.retries === 0) return walk(body, hosts, position);

  let trying = batch.going(hosts);
  for (let left = policy.retries; trying.length > 0; left--) {
    const failedHandlers: [string, Task][] = [];
    function onHandlerFailed(host: string, handler: Task): void {
      failedHandlers.push([host, handler]);
      position.onHandlerFailed?.(host, handler);
    }
    await walk(body, trying, left > 0 ? { ...rescued(position, trying), onHandlerFailed } : position);
    const again = new Set(left > 0 ? batch.revive(trying) : []);
    const through = batch.going(trying).filter((host) => !again.has(host));
    await failWhereItThrows(control, through, position, (step) => {
      if (step.firstFalse(policy.until) === undefined) return;
      if (left === 0)
        throw new RunnerError('retries-exhausted', `"until" did not hold after ${policy.retries + 1} tries`);
      again.add(step.host);
    });
    trying = trying.filter((host) => again.has(host));
    if (trying.length === 0) return;
    for (const [host, handler] of failedHandlers) if (again.has(host)) addTo(batch.notified, host, handler);
    const { taskRun } = await startTaskRun(control, trying, position);
    for (const host of trying)
      batch.run.emit({ type: 'retry', task: taskRun.info, host, delegate: undefined, retriesLeft: left });
    batch.run.emit({ type: 'task-end', task: taskRun.info });
    batch.run.announce({ type: 'recovery', hosts: trying, kind: 'retry' });
    await sleep(policy.delay * 1000, undefined, { signal });
  }
}

/** Does `work`, which renders and may be repeated, for each host. Where it throws, the block itself is reported as a task that failed. */
async function failWhereItThrows(
  control: Task,
  hosts: readonly string[],
  position: Position,
  work: (step: Step) => void,
): Promise<void> {
  const quiet = unannouncedRun(control, position);
  const outcomes = hosts.map(async (host) => {
    try {
      await position.batch.run.rendering(() => work(new Step(quiet, host)));
      return [];
    } catch (error) {
      const { planner } = position.batch.run.options;
      const result = fromError(error);
      return [{ host, result: planner ? await review(planner, new Step(quiet, host), result, true) : result }];
    }
  });
  const failures = (await Promise.all(outcomes)).flat();
  if (failures.length === 0) return;
  const { taskRun } = await startTaskRun(
    control,
    failures.map(({ host }) => host),
    position,
  );
  for (const { host, result } of failures) {
    const step = new Step(taskRun, host);
    settle(step, { ...result, hidden: step.hidden }, position, 0);
  }
  position.batch.run.emit({ type: 'task-end', task: taskRun.info });
}
