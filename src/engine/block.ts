// A block: its body, its rescue and its always, and runner's own `loop` and `until` on one.
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerError } from '../errors/error.ts';
import type { Block, Task } from '../project/model.ts';
import { oneOrMany } from '../project/written.ts';
import type { Layer } from '../inventory/layer.ts';
import type { Place, Walk } from './batch.ts';
import { quietLap, startLap } from './lap.ts';
import { itemsFor, type LoopItems } from './pipeline/loop-items.ts';
import { fromError } from './pipeline/result.ts';
import { NO_RETRIES, retryPolicy } from './pipeline/retries.ts';
import { Turn } from './pipeline/turn.ts';
import { settle } from './settle.ts';

export async function walkBlock(block: Block, hosts: readonly string[], place: Place, walk: Walk): Promise<void> {
  const { control } = block;
  if (!control?.loop) return walkOnce(block, hosts, place, walk);
  const { loop } = control;
  const lists = new Map<string, LoopItems>();
  failWhereItThrows(control, hosts, place, (turn) => {
    const found = itemsFor(turn, loop);
    if ('items' in found) lists.set(turn.host, found);
  });
  for (let index = 0; ; index++) {
    const going = place.batch.going(hosts).filter((host) => index < (lists.get(host)?.items.length ?? 0));
    if (going.length === 0) return;
    const pause = index > 0 ? lists.get(going[0]!)!.pause : 0;
    if (pause > 0) await sleep(pause * 1000, undefined, { signal: place.batch.run.options.signal });
    const locals = (host: string): Layer[] => [
      ...place.locals(host),
      ...(lists.has(host) ? [lists.get(host)!.layerOf(index)] : []),
    ];
    await walkOnce(block, going, { ...place, locals }, walk);
    const breakWhen = oneOrMany(loop.control.get('break_when'));
    failWhereItThrows(control, breakWhen.length > 0 ? place.batch.going(going) : [], { ...place, locals }, (turn) => {
      if (turn.firstFalse(breakWhen) === undefined) lists.delete(turn.host);
    });
  }
}

async function walkOnce(block: Block, hosts: readonly string[], place: Place, walk: Walk): Promise<void> {
  const { rescue, always } = block;
  const { batch } = place;
  const guardedByAlways = always.length > 0 ? { ...place, guarded: true, peers: hosts } : place;
  await walkBody(block, hosts, rescue.length > 0 ? rescued(place, hosts) : guardedByAlways, walk);
  if (rescue.length > 0) {
    const failed = batch.revive(hosts);
    await walk(rescue, failed, guardedByAlways);
    for (const host of batch.going(failed)) batch.run.options.journal?.setFailure(host, undefined);
  }
  if (always.length > 0) await alwaysDo(hosts, place, () => walk(always, hosts, place));
}

function rescued(place: Place, peers: readonly string[]): Place {
  return { ...place, guarded: true, rescuable: true, peers };
}

/** Does `work` on the failed hosts too, which stay failed afterwards. */
export async function alwaysDo(hosts: readonly string[], place: Place, work: () => Promise<void>): Promise<void> {
  const { batch } = place;
  const { journal } = batch.run.options;
  const failures = batch.revive(hosts).map((host) => [host, journal?.failureOf(host)] as const);
  await work();
  for (const [host, failure] of failures) {
    journal?.setFailure(host, failure);
    if (batch.exits.get(host) !== 'unreachable') batch.fail(host, place);
  }
}

/** With `until` or `retries`, repeats the body on each host until it goes through and the condition holds. */
async function walkBody({ body, control }: Block, hosts: readonly string[], place: Place, walk: Walk): Promise<void> {
  const { batch } = place;
  const { journal, signal } = batch.run.options;
  let policy = NO_RETRIES;
  if (control) failWhereItThrows(control, hosts, place, (turn) => void (policy = retryPolicy(turn)));
  if (!control || policy.retries === 0) return walk(body, hosts, place);

  const starts = new Map(hosts.map((host) => [host, journal?.position(host) ?? 0]));
  let trying = batch.going(hosts);
  for (let left = policy.retries; trying.length > 0; left--) {
    // A resume takes a block that ran out of tries from its start, with all its tries.
    if (left === 0)
      for (const host of trying) journal?.setFailure(host, { from: starts.get(host)!, to: starts.get(host)! });
    await walk(body, trying, left > 0 ? rescued(place, trying) : place);
    const again = new Set(left > 0 ? batch.revive(trying) : []);
    const through = batch.going(trying).filter((host) => !again.has(host));
    failWhereItThrows(control, through, place, (turn) => {
      if (turn.firstFalse(policy.until) === undefined) return;
      if (left === 0)
        throw new RunnerError('retries-exhausted', `"until" did not hold after ${policy.retries + 1} tries`);
      again.add(turn.host);
    });
    for (const host of batch.going(trying)) journal?.setFailure(host, undefined);
    trying = trying.filter((host) => again.has(host));
    if (trying.length === 0) return;
    const { lap } = startLap(control, trying, place);
    for (const host of trying)
      batch.run.emit({ type: 'retry', task: lap.info, host, delegate: undefined, retriesLeft: left });
    batch.run.emit({ type: 'task-end', task: lap.info });
    if (!trying.every((host) => journal?.isReplaying(host))) await sleep(policy.delay * 1000, undefined, { signal });
  }
}

/** Does `work` for each host. Where it throws, the block itself is reported as a task that failed. */
function failWhereItThrows(control: Task, hosts: readonly string[], place: Place, work: (turn: Turn) => void): void {
  const quiet = quietLap(control, place);
  const failures = hosts.flatMap((host) => {
    try {
      work(new Turn(quiet, host));
      return [];
    } catch (error) {
      return [{ host, result: fromError(error) }];
    }
  });
  if (failures.length === 0) return;
  const { lap } = startLap(
    control,
    failures.map(({ host }) => host),
    place,
  );
  for (const { host, result } of failures) {
    place.batch.run.options.journal?.startTask(host);
    const turn = new Turn(lap, host);
    settle(turn, { ...result, hidden: turn.hidden }, place, 0);
  }
  place.batch.run.emit({ type: 'task-end', task: lap.info });
}
