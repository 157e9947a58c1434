// Runs a task on one host, once or for each item of its loop.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Loop } from '../../project/model.ts';
import { oneOrMany } from '../../project/written.ts';
import { Dict, type Value } from '../../values/value.ts';
import { seeing } from './attempt.ts';
import { itemsFor } from './loop-items.ts';
import { describe, fromError, has, skipped, statusOf, type Result } from './result.ts';
import { orElse, type Turn } from './turn.ts';

/** Does one item. `coming` gives up to so many turns, starting with this one. */
export type ItemWork = (turn: Turn, coming: (count: number) => Turn[]) => Result | Promise<Result>;

/** Never throws for a fault of the playbook's or the host's: that is a failed result. */
export function runItems(turn: Turn, work: ItemWork): Promise<Result> {
  const { loop } = turn.task;
  return settled(turn, () => (loop ? runLoop(turn, loop, work) : work(turn, () => [turn])));
}

async function settled(turn: Turn, work: () => Result | Promise<Result>): Promise<Result> {
  let result: Result;
  try {
    result = await work();
  } catch (error) {
    result = fromError(error);
  }
  if (result.items?.length) return result;
  const ignoreErrors = has(result, 'failed') && orElse(false, () => turn.keywords.flag('ignore_errors'));
  return Object.assign(result, { hidden: turn.hidden, ignoreErrors });
}

async function runLoop(turn: Turn, loop: Loop, work: ItemWork): Promise<Result> {
  const found = itemsFor(turn, loop);
  if ('falseCondition' in found) return skipped(found.falseCondition);
  const { run, task } = turn;
  const { layerOf, pause } = found;
  const breakWhen = oneOrMany(loop.control.get('break_when'));
  const results: Result[] = [];
  for (const [index, item] of found.items.entries()) {
    if (index > 0 && pause > 0 && !results[index - 1]!.replayed)
      await sleep(pause * 1000, undefined, { signal: run.options.signal });
    run.options.signal.throwIfAborted();
    const layer = layerOf(index);
    const itemTurn = (index > 0 ? seeing(turn, results[index - 1]!) : turn).with(layer);
    const coming = (count: number): Turn[] =>
      found.items
        .slice(index, index + count)
        .map((_, ahead) => (ahead === 0 ? itemTurn : turn.with(layerOf(index + ahead))));
    const result = await settled(itemTurn, () => work(itemTurn, coming));
    for (const [name, value] of layer.values) result.fields.set(name, value);
    results.push(result);

    const after = seeing(itemTurn, result);
    const isQuiet = typeof task.runs === 'string' && statusOf(result) === 'ok';
    if (!isQuiet) run.emit({ type: 'item-result', label: labelOf(after, item), ...describe(itemTurn, result) });
    const isLost = has(result, 'unreachable') && !itemTurn.excusesLoss;
    if (isLost || (breakWhen.length > 0 && after.firstFalse(breakWhen) === undefined)) break;
  }
  return combine(results);
}

/** What stands for the item in the output. */
export function labelOf(turn: Turn, item: Value): Value {
  if (turn.hidden) return '(censored due to no_log)';
  const label = turn.task.loop?.control.get('label');
  return label && label.value !== null ? orElse(item, () => turn.render(label)) : item;
}

function combine(items: readonly Result[]): Result {
  if (items.length === 0) {
    return {
      fields: Dict.of({ changed: false, skipped: true, skipped_reason: 'No items in the list', results: [] }),
      items,
    };
  }
  const failures = items.filter((item) => has(item, 'failed') || has(item, 'unreachable'));
  const allSkipped = items.every((item) => has(item, 'skipped'));
  const some = (flag: 'changed' | 'failed' | 'unreachable'): true | undefined =>
    items.some((item) => has(item, flag)) || undefined;
  const fields = Dict.of({
    results: items.map((item) => item.fields),
    skipped: allSkipped,
    failed: some('failed'),
    unreachable: some('unreachable'),
    changed: some('changed') ?? false,
    msg: failures.length > 0 ? 'One or more items failed' : allSkipped ? 'All items skipped' : 'All items completed',
  });
  return {
    fields,
    items,
    notify: items.flatMap(({ notify }) => notify ?? []),
    changedEarlier: items.some(({ changedEarlier }) => changedEarlier),
    hidden: items.some(({ hidden }) => hidden),
    ignoreErrors: failures.every(({ ignoreErrors }) => ignoreErrors),
  };
}
