// The `async` keyword. Few tasks have it, so its code is loaded on demand.
import type { Outcome } from '../../../sdk/module.ts';
import type { StepForecast } from '../../plan/planner.ts';
import type { Call } from '../call.ts';
import type { Next } from '../wrapper.ts';

export function asyncJob(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  const seconds = call.step.keywords.number('async') ?? 0;
  if (seconds > 0 && call.forecast) return foreseeJob(call, call.forecast, next);
  if (seconds <= 0 || call.step.check) return next(call);
  return import('../async-job.ts').then(({ runAsJob }) => runAsJob(call, seconds, next));
}

/** A job that is not waited for counts as a change, and its own failure shows only in `async_status`. */
async function foreseeJob(call: Call, forecast: StepForecast, next: Next<Call, Outcome>): Promise<Outcome> {
  const { keywords, run } = call.step;
  const outcome = await next(call);
  forecast.incomplete ??= { reason: 'its job is not started' };
  if ((keywords.number('poll') ?? run.settings.get('DEFAULT_POLL_INTERVAL')) > 0) return outcome;
  forecast.changesSurely = true;
  return { ...outcome, result: { changed: true } };
}
