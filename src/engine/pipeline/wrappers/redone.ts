// A step that the debugger runs again still counts as changed if an earlier try made the change, so its handlers are not lost.
import type { Layer } from '../../../inventory/layer.ts';
import { fingerprint } from '../../../values/fingerprint.ts';
import type { Call } from '../call.ts';
import { countAsChanged, statusOf, type Result } from '../result.ts';
import type { Next } from '../wrapper.ts';

export function redone(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { taskRun, locals } = call.step;
  if (!taskRun.changedItems?.has(itemKey(locals.findLast(({ origin }) => origin === 'loop')))) return next(call);
  return next(call).then((result) => {
    if (statusOf(result) === 'ok') countAsChanged(result);
    return result;
  });
}

/** A task without a loop has one key too. */
export function itemKey(item: Layer | undefined): string {
  return fingerprint(item?.values.values()[0]);
}
