// The `timeout` keyword.
import type { RunnerError } from '../../../errors/error.ts';
import { ModuleFailure } from '../../../operations/failure.ts';
import type { Outcome } from '../../../sdk/module.ts';
import type { Call } from '../call.ts';
import type { Step } from '../step.ts';
import type { Next } from '../wrapper.ts';

/** The longest delay that a timer can hold, about 24 days. */
const MAX_DELAY = 2 ** 31 - 1;

export class TimedOut extends ModuleFailure {}

export function timeout(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  const period = timeLimitOf(call.step);
  if (period <= 0) return next(call);
  const late = (): TimedOut => new TimedOut(`Timed out after ${period} second(s).`, { timedout: { period } });
  return withDeadline(period, call, late, next);
}

/** In seconds. Zero means none. */
export function timeLimitOf({ keywords, run }: Step): number {
  return keywords.number('timeout') ?? run.settings.get('TASK_TIMEOUT');
}

/** Fails with `late()` after `seconds`. The call's signals tell the work to stop, but the failure does not wait for it. */
export async function withDeadline<T>(
  seconds: number,
  call: Call,
  late: () => RunnerError,
  work: Next<Call, T>,
): Promise<T> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => {
        const error = late();
        reject(error);
        controller.abort(error);
      },
      Math.min(seconds * 1000, MAX_DELAY),
    );
  });
  try {
    const signal = AbortSignal.any([call.signal, controller.signal]);
    const killSignal = AbortSignal.any([call.killSignal, controller.signal]);
    return await Promise.race([expiry, work({ ...call, signal, killSignal })]);
  } finally {
    clearTimeout(timer);
  }
}
