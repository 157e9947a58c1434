// Runs a task on one host, once or for each item of its loop.
import { setTimeout as sleep } from 'node:timers/promises';
import { isAtLeast } from '../../config/ansible-release.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Keyword } from '../../project/keywords.ts';
import type { Loop, Written } from '../../project/model.ts';
import { keepsResult, registerOf } from '../../project/register.ts';
import { oneOrMany } from '../../project/written.ts';
import { NotKnown } from '../../values/unknown.ts';
import { Dict, type Value } from '../../values/value.ts';
import { withheld } from '../journal/stored-values.ts';
import { registeredFields } from '../plan/registered.ts';
import { review } from '../plan/review.ts';
import { itemsFor } from './loop-items.ts';
import type { OwnResults } from './own-results.ts';
import { registerSecretsOf, withProjections } from './projections.ts';
import { describe, fromError, has, isRefused, skipped, statusOf, type Result } from './result.ts';
import { orElse, type Step } from './step.ts';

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
  const result = settled(step, () => (loop ? runLoop(step, loop, work) : work(step, () => [step])), true);
  return registerOf(step.task).projections.size > 0 ? result.then((ended) => withProjections(step, ended)) : result;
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
  const mayExcuse = has(result, 'failed') || (!isWholeTask && isSince(step, '2.21'));
  await step.renderAhead(mayExcuse ? FAILURE_KEYWORDS : RESULT_KEYWORDS);
  const ignoreErrors = mayExcuse && !isRefused(result) && orElse(false, () => step.keywords.flag('ignore_errors'));
  return Object.assign(result, { hidden: result.hidden === true || step.hidden, ignoreErrors });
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
  const whole = combine(step, results);
  if (!isSince(step, '2.21') || results.length === 0) return whole;
  // Since then, one item's `ignore_errors` excuses them all.
  return { ...whole, ignoreErrors: !isRefused(whole) && results.some(({ ignoreErrors }) => ignoreErrors) };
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
    const itemStep = step.withResults(resultsOf(step, results, layer)).with(layer);
    const upcoming = (count: number): Step[] =>
      found.items
        .slice(index, index + count)
        .map((_, ahead) => (ahead === 0 ? itemStep : step.with(layerOf(index + ahead))));
    const result = await settled(itemStep, () => work(itemStep, upcoming));
    for (const [name, value] of layer.values) result.fields.set(name, value);
    result.item = layer;
    results.push(result);
    if (result.effects && index >= ITEMS_KEPT_WHOLE && !keepsResult(task)) {
      if (lastSetter) forgetReplaced(lastSetter, result);
      lastSetter = result;
    }

    const after = itemStep.withResults(resultsOf(step, results));
    if (registerOf(task).secretNames.length > 0) await run.rendering(() => registerSecretsOf(after));
    const isLost = isRefused(result) || (has(result, 'unreachable') && !itemStep.ignoresUnreachable);
    if (isSince(step, '2.21')) result.ignoreUnreachable = await run.rendering(() => itemStep.ignoresUnreachable);
    const isLast = isLost || (breakWhen.length > 0 && (await breaks(after, breakWhen, result)));
    const isQuiet = typeof task.runs === 'string' && statusOf(result) === 'ok';
    if (!isQuiet) {
      const label = await run.rendering(() => labelOf(after, item, result.hidden));
      run.emit({ type: 'item-result', label, ...describe(itemStep, result) });
    }
    if (isLast) break;
  }
}

/** What expressions see of the items that have ended so far. `item` is the one that runs next. */
function resultsOf(step: Step, results: readonly Result[], item?: Layer): OwnResults {
  const { length } = results;
  const visible = (result: Result): Dict => (result.prediction ? registeredFields(step, result) : result.fields);
  // The journal keeps only the status of a result that the task's own text does not read.
  const isPartial = ({ replayed }: Result): boolean => replayed === true && !keepsResult(step.task);
  const lacking = (): Value => withheld('an earlier item, whose task does not name "_task" itself');
  const latest = (): Value => (isPartial(results[length - 1]!) ? lacking() : visible(results[length - 1]!));
  const loop = (current?: Dict): Value => {
    const ended = results.slice(0, length);
    if (ended.some(isPartial)) return lacking();
    const items = [...ended.map(visible), ...(current ? [current] : [])].map((fields) => ({ fields }));
    return combine(step, items).fields;
  };
  return { latest: length > 0 ? latest : undefined, loop, item };
}

/** A condition that is itself wrong fails the item and ends the loop, whose results are kept. */
async function breaks(step: Step, conditions: readonly Written[], result: Result): Promise<boolean> {
  const { run, taskRun, host } = step;
  try {
    const holds = await run.rendering(() => step.firstFalse(conditions) === undefined);
    result.fields.set('break_when_result', holds);
    return holds;
  } catch (error) {
    // In a plan that cannot tell, the loop goes on, and the rest of the host's play is in doubt.
    if (error instanceof NotKnown) run.options.planner!.doubtRestOfBatch(taskRun.batch, host, error.doubt);
    if (error instanceof NotKnown) return false;
    const { problem } = fromError(error);
    result.fields.set('failed', true).set('break_when_result', problem!.message).delete('failed_when_result');
    result.problem = problem;
    const ignores = (): boolean | undefined => orElse(false, () => step.keywords.flag('ignore_errors'));
    result.ignoreErrors = !isRefused(result) && (await run.rendering(ignores));
    return true;
  }
}

function isSince({ run }: Step, release: '2.21'): boolean {
  return isAtLeast(run.settings.get('RUNNER_ANSIBLE_VERSION'), release);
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

function combine(step: Step, items: readonly Result[]): Result {
  if (items.length === 0) {
    const reason = 'No items in the list';
    const fields = { changed: false, skipped: true, skip_reason: reason, skipped_reason: reason, results: [] };
    return { fields: Dict.of(fields), items };
  }
  const failures = items.filter((item) => has(item, 'failed') || has(item, 'unreachable'));
  const allSkipped = items.every((item) => has(item, 'skipped'));
  const some = (flag: 'changed' | 'failed' | 'unreachable'): true | undefined =>
    items.some((item) => has(item, flag)) || undefined;
  const isExcused = !some('failed') && items.some(({ fields }) => fields.get('failed') === true);
  const fields = Dict.of({
    results: items.map((item) => item.fields),
    skipped: allSkipped || (isSince(step, '2.21') ? undefined : false),
    failed: isExcused || some('failed'),
    unreachable: some('unreachable'),
    changed: some('changed') ?? false,
    msg:
      failures.length > 0 || isExcused
        ? 'One or more items failed'
        : allSkipped
          ? 'All items skipped'
          : 'All items completed',
  });
  return {
    fields,
    items,
    isExcused,
    notify: items.flatMap(({ notify }) => notify ?? []),
    hidden: items.some(({ hidden }) => hidden),
    ignoreUnreachable: items.some(({ ignoreUnreachable }) => ignoreUnreachable),
    ignoreErrors: failures.every(({ ignoreErrors }) => ignoreErrors),
  };
}
