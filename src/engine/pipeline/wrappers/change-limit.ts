// With `forks` unset, many hosts are read at once, but only as many are changed at once as Ansible would change.
import { oneOrMany } from '../../../project/written.ts';
import type { Call } from '../call.ts';
import type { Result } from '../result.ts';
import type { Step } from '../step.ts';
import type { Next } from '../wrapper.ts';
import { timeLimitOf } from './timeout.ts';

/** A host keeps its slot from its first change to the end of its task, through all its items and retries. */
export async function changeLimit(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { step, module } = call;
  if (module.pure || module.readOnly || step.check || isDeclaredUnchanging(step)) return next(call);
  const { changeSlots } = step.taskRun;
  let hasEnded = false;
  const beforeChange: Call['beforeChange'] = async (resources) => {
    // Work that outlives its step, as a job's does, would take a slot that nobody releases.
    if (!hasEnded) await changeSlots.take(step.host);
    await call.beforeChange(resources);
  };
  // The wait for a slot must not count against a time limit, and a job's changes come after its step has ended.
  const isTimed = timeLimitOf(step) > 0 || step.task.context.keywords.has('async');
  if (isTimed && !module.cluster) await changeSlots.take(step.host);
  try {
    return await next({ ...call, beforeChange });
  } finally {
    hasEnded = true;
    // The next item's cluster step waits for all hosts, including those that wait for this slot.
    if (module.cluster) changeSlots.release(step.host);
  }
}

export function isDeclaredUnchanging({ task }: Step): boolean {
  return oneOrMany(task.context.keywords.get('changed_when')).some(({ value }) => value === false);
}
