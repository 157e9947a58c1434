// Runs a task on one host, once or for each item of its loop.
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerError, withPosition } from '../../errors/error.ts';
import type { Loop } from '../../project/model.ts';
import { oneOrMany } from '../../project/written.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { typeName } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { VariableLayer } from '../../vars/scope.ts';
import { KeywordReader } from '../keyword-reader.ts';
import { seeing } from './attempt.ts';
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
  return { ...result, hidden: turn.hidden, ignoreErrors };
}

async function runLoop(turn: Turn, loop: Loop, work: ItemWork): Promise<Result> {
  let found: Items;
  try {
    found = listItems(turn, loop);
  } catch (error) {
    // `when: things is defined` excuses `loop: "{{ things }}"`.
    const isUndefined = error instanceof RunnerError && error.code === UNDEFINED_VARIABLE;
    const falseCondition = isUndefined ? orElse(undefined, () => turn.firstFalse(turn.task.context.when)) : undefined;
    if (falseCondition === undefined) throw error;
    return skipped(falseCondition);
  }
  const { run, task } = turn;
  const control = new KeywordReader(loop.control, () => turn.templar());
  const layerOf = itemLayers(found, control);
  const pause = control.number('pause') ?? 0;
  const breakWhen = oneOrMany(loop.control.get('break_when'));
  const results: Result[] = [];
  for (const [index, item] of found.items.entries()) {
    if (index > 0 && pause > 0) await sleep(pause * 1000, undefined, { signal: run.options.signal });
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
    if (has(result, 'unreachable') || (breakWhen.length > 0 && after.firstFalse(breakWhen) === undefined)) break;
  }
  return combine(results);
}

/** What stands for the item in the output. */
export function labelOf(turn: Turn, item: Value): Value {
  if (turn.hidden) return '(censored due to no_log)';
  const label = turn.task.loop?.control.get('label');
  return label && label.value !== null ? orElse(item, () => turn.render(label)) : item;
}

interface Items {
  readonly items: readonly Value[];
  readonly tainted: boolean;
}

function listItems(turn: Turn, { source, lookup }: Loop): Items {
  const { task, run } = turn;
  const templar = turn.templar();
  const value = withPosition(source.at, () =>
    lookup ? templar.loopLookup(lookup, source.value, folderFor(task.action), source.at) : templar.render(source.value),
  );
  const items = typeof value === 'string' ? literalFromText(value, run.warn.bind(run), source.at) : value;
  if (Array.isArray(items)) return { items, tainted: templar.tainted };
  const hint =
    value instanceof Dict
      ? 'Use "| dict2items".'
      : 'Write "{{ name }}" for a variable, and query() in place of lookup().';
  throw new RunnerError('bad-loop', `"loop" needs a list, but got a value of type ${typeName(value)}`, {
    at: source.at,
    hint,
  });
}

/** Ansible guesses the subfolder for `with_first_found` from the module's name. */
function folderFor(action: string): string {
  if (action.includes('template')) return 'templates';
  return action.includes('var') ? 'vars' : 'files';
}

function itemLayers({ items, tainted }: Items, control: KeywordReader<string>): (index: number) => VariableLayer {
  const itemName = control.text('loop_var') ?? 'item';
  const indexName = control.text('index_var');
  const extended = control.flag('extended');
  const allItems = extended && (control.flag('extended_allitems') ?? true) ? [...items] : undefined;
  return (index) => {
    const values = new Dict([
      [itemName, items[index]!],
      ['ansible_loop_var', itemName],
    ]);
    if (indexName) values.set(indexName, BigInt(index)).set('ansible_index_var', indexName);
    if (extended) values.set('ansible_loop', position(items, index, allItems));
    return { origin: 'loop', values, tainted };
  };
}

function position(items: readonly Value[], index: number, allitems: Value[] | undefined): Dict {
  const [at, length] = [BigInt(index), BigInt(items.length)];
  return Dict.of({
    allitems,
    index: at + 1n,
    index0: at,
    first: at === 0n,
    last: at === length - 1n,
    length,
    revindex: length - at,
    revindex0: length - at - 1n,
    nextitem: items[index + 1],
    previtem: items[index - 1],
  });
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
