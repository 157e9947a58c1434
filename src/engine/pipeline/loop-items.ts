// A loop's items, and the variables that each of them brings.
import { RunnerError, withPosition } from '../../errors/error.ts';
import type { Loop, Written } from '../../project/model.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { withEnvelopes } from '../../values/envelopes.ts';
import { UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { typeName } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Layer } from '../../inventory/layer.ts';
import { NOT_KNOWN } from '../../values/unknown.ts';
import { KeywordReader } from '../keyword-reader.ts';
import { folderFor, orElse, type Step } from './step.ts';

export interface LoopItems {
  readonly items: readonly Value[];
  readonly layerOf: (index: number) => Layer;
  /** Seconds between items. */
  readonly pause: number;
}

/** `when: things is defined` excuses `loop: "{{ things }}"`: the answer is then that condition. */
export function itemsFor(step: Step, loop: Loop): LoopItems | { readonly falseCondition: Value } {
  try {
    const found = listItems(step, loop);
    const control = new KeywordReader(loop.control, () => step.templar());
    return { items: found.items, layerOf: itemLayers(found, control), pause: control.number('pause') ?? 0 };
  } catch (error) {
    const isUndefined = error instanceof RunnerError && [UNDEFINED_VARIABLE, NOT_KNOWN].includes(error.code);
    const falseCondition = isUndefined ? orElse(undefined, () => step.firstFalse(step.task.context.when)) : undefined;
    if (falseCondition === undefined) throw error;
    return { falseCondition };
  }
}

interface Items {
  readonly items: readonly Value[];
  readonly tainted: boolean;
}

function listItems(step: Step, { source, lookup }: Loop): Items {
  const { task, run } = step;
  const templar = step.templar();
  const { value, closed } = withPosition(source.at, () =>
    step.tracingVaults(templar, (one) =>
      lookup ? one.loopLookup(lookup, source.value, folderFor(task.action), source.at) : one.render(source.value),
    ),
  );
  const items = typeof value === 'string' ? literalFromText(value, run.warn.bind(run), source.at) : value;
  if (Array.isArray(items))
    return {
      items: step.withSecretsMarked(withEnvelopes(items, closed)) as Value[],
      tainted: templar.tainted,
    };
  throw badLoop({ value, at: source.at });
}

export function badLoop({ value, at }: Written): RunnerError {
  const hint =
    value instanceof Dict
      ? 'Use "| dict2items".'
      : 'Write "{{ name }}" for a variable, and query() in place of lookup().';
  return new RunnerError('bad-loop', `"loop" needs a list, but got a value of type ${typeName(value)}`, { at, hint });
}

function itemLayers({ items, tainted }: Items, control: KeywordReader<string>): (index: number) => Layer {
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
