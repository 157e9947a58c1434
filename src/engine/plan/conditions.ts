// A step's `when`. In a plan it has a third answer: the step may run.
import type { Written } from '../../project/model.ts';
import { NotKnown, type Doubt } from '../../values/unknown.ts';
import { DictView, type Value } from '../../values/value.ts';
import type { Step } from '../pipeline/step.ts';
import { CHECK_MODE, Reads } from './planner.ts';

/** The first condition that does not hold. In a plan, any doubt of whether the step runs is left in its `Reads`. */
export function falseConditionOf(step: Step): Value | undefined {
  const { when } = step.task.context;
  const { planner } = step.run.options;
  if (!planner) return step.firstFalse(when);
  const reads = step.stateOf(Reads);
  const reaching = planner.doubtOfReaching(step);
  const before = reads.unsteady;
  reads.unsteady = undefined;
  try {
    const real = judge(step, when, false);
    const checked = real.readsCheckMode ? judge(step, when, true) : real;
    const differs = (real.falseCondition === undefined) !== (checked.falseCondition === undefined);
    const doubt = differs ? CHECK_MODE : (real.doubt ?? (reads.unsteady as Doubt | undefined));
    reads.condition = doubt ?? reaching;
    return doubt ? undefined : real.falseCondition;
  } finally {
    reads.unsteady = before;
  }
}

interface Answer {
  readonly falseCondition?: Value | undefined;
  readonly doubt?: Doubt | undefined;
  readonly readsCheckMode: boolean;
}

/** One condition that does not hold settles it, whatever is unknown of the others. */
function judge(step: Step, conditions: readonly Written[], checkMode: boolean): Answer {
  let readsCheckMode = false;
  let doubt: Doubt | undefined;
  const read = (name: string): Value | undefined => {
    if (name !== 'ansible_check_mode') return undefined;
    readsCheckMode = true;
    return checkMode;
  };
  const judging = step.with({ origin: 'runner itself', values: new DictView(() => [], read) });
  for (const condition of conditions) {
    try {
      const falseCondition = judging.firstFalse([condition]);
      if (falseCondition !== undefined) return { falseCondition, readsCheckMode };
    } catch (error) {
      if (!(error instanceof NotKnown)) throw error;
      doubt ??= error.doubt;
    }
  }
  return { doubt, readsCheckMode };
}
