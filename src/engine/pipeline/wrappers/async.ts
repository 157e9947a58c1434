// The `async` keyword. Few tasks have it, so its code is loaded on demand.
import type { Outcome } from '../../../sdk/module.ts';
import type { Call } from '../call.ts';
import type { Next } from '../wrapper.ts';

export function asyncJob(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  const seconds = call.step.keywords.number('async') ?? 0;
  if (seconds <= 0 || call.step.check) return next(call);
  return import('../async-job.ts').then(({ runAsJob }) => runAsJob(call, seconds, next));
}
