// What a task's expressions can read of its own results while it runs: `_task`, and the names in its `register`.
import { RunnerError, withPosition } from '../../errors/error.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Written } from '../../project/model.ts';
import { sourceText } from '../../project/written.ts';
import type { Templar } from '../../template/templar.ts';
import { PartlyKnown } from '../../values/unknown.ts';
import { Dict, DictView, type Value } from '../../values/value.ts';

/** Each part is worked out only if it is read. */
export interface OwnResults {
  /** The result of the task, or of the item that ended last. */
  readonly latest?: (() => Value) | undefined;
  /** The result of the loop so far, with `current` as one more item. */
  readonly loop?: ((current?: Dict) => Value) | undefined;
  /** The variables of the item that is running. */
  readonly item?: Layer | undefined;
  readonly hasLoopEnded?: boolean | undefined;
  /** The projections that have been evaluated, where all readers must get the same value. */
  readonly projected?: Map<string, Value> | undefined;
}

/** As a layer it holds only a plain `register` name. The step's scope works out the rest from `results`. */
export class ResultsLayer implements Layer {
  readonly origin = 'register';
  readonly tainted = true;
  readonly values = new Dict();

  constructor(
    readonly results: OwnResults,
    name?: string,
    fields = name === undefined ? undefined : results.latest?.(),
  ) {
    if (name !== undefined && fields !== undefined) this.values.set(name, fields);
  }
}

/** The results once the running step has ended with these fields. */
export function withLatest({ loop, item }: OwnResults, fields: Dict): OwnResults {
  // A copy would lose which further fields a plan cannot know.
  const latest = (): Dict => (!item || fields instanceof PartlyKnown ? fields : new Dict([...fields, ...item.values]));
  return { latest, loop: loop && (() => loop(latest())) };
}

/** The value of `_task`. */
export function describeResults({ latest, loop, hasLoopEnded }: OwnResults): Dict {
  const members = new Map([
    ['result', latest],
    ['loop_result', loop],
    ['polymorphic_result', hasLoopEnded ? loop : latest],
  ]);
  return new DictView(
    () => [...members.keys()].filter((name) => members.get(name)),
    (name) => members.get(name)?.(),
  );
}

// Rendering is synchronous, so one set serves all hosts.
const evaluating = new Set<Written>();

export function evaluateProjection(name: string, written: Written, templar: Templar, { projected }: OwnResults): Value {
  const known = projected?.get(name);
  if (known !== undefined) return known;
  const { value, at } = written;
  if (evaluating.has(written)) {
    const hint = 'An expression in "register" cannot read the variable that it sets. Use "set_fact" for that.';
    throw new RunnerError('template-cycle', `recursive loop detected: "${name}" needs itself`, { at, hint });
  }
  evaluating.add(written);
  try {
    const result = withPosition(at, () => templar.evaluate(sourceText(value)!, at));
    projected?.set(name, result);
    return result;
  } finally {
    evaluating.delete(written);
  }
}
