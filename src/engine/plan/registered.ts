// What later tasks see of a result that a plan has foreseen.
import { RunnerError } from '../../errors/error.ts';
import { NotKnown, PartlyKnown, Unknown } from '../../values/unknown.ts';
import { Dict, type Value } from '../../values/value.ts';
import { has, type Result } from '../pipeline/result.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import { Reads, type Planner, type Prediction } from './planner.ts';

const STATUS_FIELDS: ReadonlySet<Value> = new Set(['changed', 'failed', 'skipped', 'unreachable', 'results']);

/** The value of the task's `register`. Outside a plan it is the result's fields. */
export function registeredFields(step: Step, result: Result): Dict {
  const fields = step.withSecretsMarked(result.fields) as Dict;
  if (!result.prediction) return fields;
  if (!result.items?.length) return visibleFields(step, fields, result.prediction, result.item?.values.keys());
  const items = result.items.map((item) => registeredFields(step, item));
  const whole = new Dict(fields).set('results', items);
  for (const name of ['changed', 'failed', 'skipped'] as const) {
    const unknown = items.map((item) => item.get(name)).find((value) => value instanceof Unknown);
    // One item that surely changes settles `changed`, and one that surely runs settles `skipped`.
    const isSettled = name === 'skipped' ? items.some((item) => !item.get(name)) : has(result, name);
    if (unknown && !isSettled) whole.set(name, unknown);
  }
  return whole;
}

/** The value of one expression in `register`. It fails only if it would in the run, and is otherwise unknown. */
export function foreseenProjection(planner: Planner, step: Step, result: Result, evaluate: () => Value): Value {
  const unknown = unknownResult(step);
  if (planner.doubtOfReaching(step)) return unknown;
  const reads = step.stateOf(Reads);
  try {
    const value = evaluate();
    return reads.unsteady ? unknown : value;
  } catch (error) {
    const isDoubted = (result.items ?? [result]).some(
      ({ prediction }) => prediction?.doubt ?? prediction?.inexact ?? prediction?.incomplete,
    );
    if (
      error instanceof NotKnown ||
      (error instanceof RunnerError && (isDoubted || reads.unsteady || reads.assumption))
    )
      return unknown;
    throw error;
  }
}

/** `alsoKnown` names fields that hold whatever the step does, such as its loop's item. */
export function visibleFields(
  step: Step,
  fields: Dict,
  { doubt, inexact, incomplete, mayChange }: Omit<Prediction, 'changes'>,
  alsoKnown: readonly Value[] = [],
): Dict {
  const why = doubt ?? inexact ?? incomplete;
  if (!why) return fields;
  const unknown = unknownResult(step);
  const isKept = (key: Value): boolean => (!doubt && !inexact) || STATUS_FIELDS.has(key) || alsoKnown.includes(key);
  const known = new Dict(fields.entries().filter(([key]) => isKept(key)));
  if (doubt && mayChange) known.set('changed', unknown);
  if (doubt) known.set('skipped', unknown);
  // Later tasks are reached after a failure only if it is ignored.
  if (orElse(true, () => step.keywords.flag('ignore_errors'))) known.set('failed', unknown);
  return new PartlyKnown(known, unknown, STATUS_FIELDS);
}

function unknownResult({ taskRun: { info } }: Step): Unknown {
  return new Unknown({ reason: `it needs the result of "${info.name}"`, task: info.name });
}
