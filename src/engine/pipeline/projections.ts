// `register` as a mapping: its expressions are evaluated once the task has ended on a host.
import { RunnerError } from '../../errors/error.ts';
import { registerOf } from '../../project/register.ts';
import { withEnvelopes } from '../../values/envelopes.ts';
import { Template } from '../../values/markers.ts';
import { Dict, type Value } from '../../values/value.ts';
import { asFirstProjected } from '../journal/projections.ts';
import { isWithheld, withheld } from '../journal/stored-values.ts';
import { foreseenProjection, registeredFields } from '../plan/registered.ts';
import { noteAssumption } from '../plan/review.ts';
import { InputTracker } from './input-tracker.ts';
import { fromError, has, type Result } from './result.ts';
import { orElse, type Step } from './step.ts';

/** The result with what it registers. An expression that fails leaves its variable undefined, and fails the task. */
export async function withProjections(step: Step, result: Result): Promise<Result> {
  const { run } = step;
  const { journal, planner } = run.options;
  const tracker = journal && new InputTracker(step);
  let errors = new Map<string, RunnerError>();
  const { value, closed } = await run.rendering(() =>
    run.options.variables.templates.vaults.trace(
      () => evaluateAll(ended(tracker?.step ?? step, result), result, (errors = new Map())),
      () => evaluateAll(ended(step, result), result, new Map()),
    ),
  );
  if (planner) noteAssumption(planner, step, registerOf(step.task).names);
  const values =
    tracker?.volatile && errors.size === 0 ? await asFirstProjected(step, result, tracker, value as Dict) : value;
  const projected = step.withSecretsMarked(withEnvelopes(values, closed)) as Dict;
  const [first] = errors;
  // The task's own failure says more than an expression that lacks its result.
  if (!first || has(result, 'failed') || has(result, 'unreachable')) return { ...result, projected };
  return { ...(await failedBy(step, result, ...first)), projected };
}

/** The step as it stands after its last item. */
function ended(step: Step, result: Result): Step {
  const last = result.items?.at(-1);
  return (last?.item ? step.with(last.item) : step).withResults({
    latest: () => registeredFields(step, last ?? result),
    loop: last && (() => registeredFields(step, result)),
    hasLoopEnded: last !== undefined,
    projected: new Map(),
  });
}

function evaluateAll(step: Step, result: Result, errors: Map<string, RunnerError>): Dict {
  const values = new Dict();
  const { planner } = step.run.options;
  for (const [name, { at }] of registerOf(step.task).projections) {
    const evaluate = (): Value => step.project(name);
    try {
      values.set(name, planner ? foreseenProjection(planner, step, result, evaluate) : evaluate());
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      const failed = new Template(`{{ undef('the expression for ${name} in "register" failed') }}`, at);
      values.set(name, isWithheld(error) ? withheld('an earlier result') : failed);
      if (!isWithheld(error)) errors.set(name, error);
    }
  }
  return values;
}

async function failedBy(step: Step, result: Result, name: string, error: RunnerError): Promise<Result> {
  const { code, at, hint } = fromError(error).problem!;
  const message = `"${name}" in "register" failed: ${error.message}`;
  const whenSkipped = 'A skipped task registers too. Add "| default(...)" for the fields that it lacks.';
  const problem = { code, message, at, hint: has(result, 'skipped') ? whenSkipped : hint };
  const fields = new Dict(result.fields).set('failed', true).set('msg', message);
  fields.delete('failed_when_result');
  const ignores = (): boolean => orElse(false, () => ended(step, result).keywords.flag('ignore_errors')) ?? false;
  return { ...result, fields, problem, ignoreErrors: await step.run.rendering(ignores), failsAsWhole: true };
}

/** An item is reported before its task ends, so the secrets that `register` would find in it are made known now. */
export function registerSecretsOf(item: Step): void {
  for (const name of registerOf(item.task).secretNames) orElse(null, () => item.project(name));
}
