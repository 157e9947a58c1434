// Makes a result of a module's outcome, and carries out its effects on the run, such as new facts.
import { CommandFailed } from '../../../host/failure.ts';
import { mayReadResult } from '../../../project/register.ts';
import { ArgumentError } from '../../../sdk/args/validate.ts';
import { ModuleFailure } from '../../../operations/failure.ts';
import type { Outcome } from '../../../sdk/module.ts';
import { applyEffect } from '../apply-effect.ts';
import type { Call } from '../call.ts';
import { addDiff, fromError, fromOutcome, has, type Result } from '../result.ts';
import type { Next } from '../wrapper.ts';
import { TimedOut } from './timeout.ts';

/** Only the module's own failures become a result here, for `failed_when` and `until` to have their say. */
export async function effects(call: Call, next: Next<Call, Outcome>): Promise<Result> {
  const { step } = call;
  let result: Result;
  try {
    const outcome = await next(call);
    result = fromOutcome(outcome, step.diff);
    if (outcome.diff && mayReadResult(step.task)) addDiff(result, outcome, step);
    if (outcome.effects && !has(result, 'failed')) result.effects = outcome.effects;
    // What a plugin sets may have come from a host, whatever its arguments were.
    const source = result.effects && call.entry.origin === 'bridge' ? { ...call, tainted: true } : call;
    for (const effect of result.effects ?? []) await applyEffect(effect, source, result.fields);
  } catch (error) {
    const isOwn = error instanceof ModuleFailure || error instanceof CommandFailed || error instanceof ArgumentError;
    if (!isOwn || error instanceof TimedOut) throw error;
    result = fromError(error);
  }
  const warnings = [...new Set(call.warnings.splice(0))];
  if (warnings.length > 0) result.fields.set('warnings', warnings);
  // A plan prints no line for each task, so there the warning must say which it comes from.
  const at = step.run.options.planner && step.task.at;
  for (const message of step.hidden ? [] : warnings) step.run.warn({ code: 'module-warning', message, at });
  return result;
}
