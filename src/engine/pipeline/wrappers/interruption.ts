// The first Ctrl-C stops a step that has changed nothing yet, and lets any other end. The second stops those too.
import { throwIfStopped, type Call } from '../call.ts';
import type { Result } from '../result.ts';
import type { Next } from '../wrapper.ts';

/** What comes of a step that was stopped is no result: a prompt gives no answer, and a read that is cut short may fail. */
export function interruption(call: Call, next: Next<Call, Result>): Promise<Result> {
  return next(call).finally(() => throwIfStopped(call));
}
