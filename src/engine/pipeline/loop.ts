// Runs a task on one host, once or for each item of its loop.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Keyword } from '../../project/keywords.ts';
import type { Loop, Written } from '../../project/model.ts';
import { oneOrMany } from '../../project/written.ts';
import { NotKnown } from '../../values/unknown.ts';
import { Dict, type Value } from '../../values/value.ts';
import { registeredFields } from '../plan/registered.ts';
import { review } from '../plan/review.ts';
import { itemsFor } from './loop-items.ts';
import { describe, fromError, has, isRefused, skipped, statusOf, type Result } from './result.ts';
import { orElse, registeredName, type Step } from './step.ts';

/** Does one item. `upcoming` gives up to so many steps, starting with this one. */
export type ItemWork = (step: Step, upcoming: (count: number) => Step[]) => Result | Promise<Result>;

const RESULT_KEYWORDS = new Set<Keyword>(['no_log']);
const FAILURE_KEYWORDS = new Set<Keyword>(['no_log', 'ignore_errors']);
const LOSS_KEYWORDS = new Set<Keyword>(['ignore_unreachable']);

/** From this item on, a loop that is not registered forgets the lists and dicts that a later item has replaced. */
const ITEMS_KEPT_WHOLE = 100;

/** Never throws for a fault of the playbook's or the host's: that is a failed result. */
export function runItems(step: Step, work: ItemWork): Promise<Result> {
  const { loop } = step.task;
  return settled(step, () => (loop ? runLoop(step, loop, work) : work(step, () => [step])), true);
}

async function settled(step: Step, work: () => Result | Promise<Result>, isWholeTask = false): Promise<Result> {
  let result: Result;
  try {
    result = await work();
  } catch (error) {
    result = fromError(error);
  }
  const { planner } = step.run.options;
  if (planner) result = await review(planner, step, result, isWholeTask);
  if (has(result, 'unreachable')) await step.renderAhead(LOSS_KEYWORDS);
  if (result.items?.length) return result;
  await step.renderAhead(has(result, 'failed') ? FAILURE_KEYWORDS : RESULT_KEYWORDS);
  const ignoreErrors =
    has(result, 'failed') && !isRefused(result) && orElse(false, () => step.keywords.flag('ignore_errors'));
  return Object.assign(result, { hidden: step.hidden, ignoreErrors });
}

async function runLoop(step: Step, loop: Loop, work: ItemWork): Promise<Result> {
  const found = await step.run.rendering(() => itemsFor(step, loop));
  if ('falseCondition' in found) return skipped(found.falseCondition);
  const results: Result[] = [];
  try {
    await runEach(step, loop, found, work, results);
  } catch (error) {
    if (step.run.options.signal.aborted) countUnfinished(step, results);
    throw error;
  }
  return combine(results);
}

/** A loop that Ctrl-C cuts short has no result, but the recap must show what its items did. */
function countUnfinished({ run, host }: Step, items: readonly Result[]): void {
  if (items.some((item) => has(item, 'failed') && !item.ignoreErrors)) return run.count(host, 'failed');
  if (!items.some((item) => has(item, 'changed'))) return;
  run.count(host, 'ok');
  run.count(host, 'changed');
}

type Items = Exclude<ReturnType<typeof itemsFor>, { falseCondition: unknown }>;

/** Adds each item's result to `results`. */
async function runEach(step: Step, loop: Loop, found: Items, work: ItemWork, results: Result[]): Promise<void> {
  const { run, task } = step;
  const { layerOf, pause } = found;
  const breakWhen = oneOrMany(loop.control.get('break_when'));
  let lastSetter: Result | undefined;
  for (const [index, item] of found.items.entries()) {
    if (index > 0 && pause > 0 && !results[index - 1]!.replayed && !run.options.planner)
      await sleep(pause * 1000, undefined, { signal: run.options.signal });
    run.options.signal.throwIfAborted();
    const layer = layerOf(index);
    const itemStep = (index > 0 ? withResult(step, results[index - 1]!) : step).with(layer);
    const upcoming = (count: number): Step[] =>
      found.items
        .slice(index, index + count)
        .map((_, ahead) => (ahead === 0 ? itemStep : step.with(layerOf(index + ahead))));
    const result = await settled(itemStep, () => work(itemStep, upcoming));
    for (const [name, value] of layer.values) result.fields.set(name, value);
    if (result.prediction) result.loopFields = layer.values.keys();
    results.push(result);
    if (result.effects && index >= ITEMS_KEPT_WHOLE && !registeredName(step)) {
      if (lastSetter) forgetReplaced(lastSetter, result);
      lastSetter = result;
    }

    const after = withResult(itemStep, result);
    const isQuiet = typeof task.runs === 'string' && statusOf(result) === 'ok';
    if (!isQuiet) {
      const label = await run.rendering(() => labelOf(after, item, result.hidden));
      run.emit({ type: 'item-result', label, ...describe(itemStep, result) });
    }
    const isLost = isRefused(result) || (has(result, 'unreachable') && !itemStep.ignoresUnreachable);
    if (isLost || (breakWhen.length > 0 && (await run.rendering(() => breaks(after, breakWhen))))) break;
  }
}

function withResult(step: Step, result: Result): Step {
  return step.withRegistered(result.prediction ? registeredFields(step, result) : result.fields);
}

/** In a plan that cannot tell, the loop goes on, and the rest of the host's play is in doubt. */
function breaks(step: Step, conditions: readonly Written[]): boolean {
  try {
    return step.firstFalse(conditions) === undefined;
  } catch (error) {
    if (!(error instanceof NotKnown)) throw error;
    step.run.options.planner!.doubtRestOfBatch(step.taskRun.batch, step.host, error.doubt);
    return false;
  }
}

/** Keeping every snapshot of a list that a loop adds to would take the square of its length. */
function forgetReplaced(earlier: Result, later: Result): void {
  const [before, after] = [earlier, later].map(({ fields }) => fields.get('ansible_facts'));
  if (!(before instanceof Dict && after instanceof Dict)) return;
  const kept = before
    .entries()
    .filter(([name, value]) => !after.has(name) || !(Array.isArray(value) || value instanceof Dict));
  earlier.fields.set('ansible_facts', new Dict(kept));
  earlier.effects = undefined;
}

/** What stands for the item in the output. */
export function labelOf(step: Step, item: Value, hidden = step.hidden): Value {
  if (hidden) return '(censored due to no_log)';
  const label = step.task.loop?.control.get('label');
  return label && label.value !== null ? orElse(item, () => step.render(label)) : item;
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
    hidden: items.some(({ hidden }) => hidden),
    ignoreErrors: failures.every(({ ignoreErrors }) => ignoreErrors),
  };
}
