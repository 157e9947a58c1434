import type { RunnerError } from '../../errors/error.ts';

/** The longest delay that a timer can hold, about 24 days. */
const MAX_DELAY = 2 ** 31 - 1;

/** Fails with `late()` after `seconds`. The signal tells the work to stop, but the failure does not wait for it. */
export async function withDeadline<T>(
  seconds: number,
  outer: AbortSignal,
  late: () => RunnerError,
  work: (signal: AbortSignal) => Promise<T>,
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
    return await Promise.race([expiry, work(AbortSignal.any([outer, controller.signal]))]);
  } finally {
    clearTimeout(timer);
  }
}
