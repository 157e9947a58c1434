// Lets the module read and plan, which changes nothing, and passes the plan inward to be applied. It goes round again
// for each further stage, and for a plan that the host found to be stale.
import { prepare } from '../../../sdk/execute.ts';
import { fail, StalePlan } from '../../../operations/failure.ts';
import type { Outcome } from '../../../sdk/module.ts';
import type { Prepared, Progress } from '../../../sdk/stages.ts';
import { inModule, isPlanned, type CheckedCall, type PlannedCall } from '../call.ts';
import { taskApi } from '../task-api.ts';
import type { Next } from '../wrapper.ts';

/** How often a step plans again because something else changed the host between its reading and its writing. */
const MOST_PLANS = 100;

export async function planning(call: CheckedCall, next: Next<PlannedCall, Progress>): Promise<Outcome> {
  let planned = isPlanned(call) ? call : await planCall(call);
  for (let plans = 1; ;) {
    const { applies, resources, again } = planned.prepared;
    call.step.run.options.variables.slice?.throwIfRefused();
    if (applies) await call.beforeChange(resources);
    let following: Progress['next'] = again;
    try {
      const progress = await next(planned);
      if (!progress.next) return progress;
      following = progress.next;
    } catch (error) {
      if (!(error instanceof StalePlan)) throw error;
      if (plans++ === MOST_PLANS)
        fail(`${error.message}, ${MOST_PLANS} times in a row`, {}, 'Stop what keeps changing it.');
    }
    planned = await planCall(call, following);
  }
}

export async function planCall(
  call: CheckedCall,
  makePlan = (): Promise<Prepared> => prepare(call.module, call.args, call.host, taskApi(call)),
): Promise<PlannedCall> {
  const isOutdated = call.step.run.locks.watch();
  const plan = await inModule(call, makePlan);
  const prepared = { ...plan, finish: () => inModule(call, () => plan.finish()) };
  return Object.assign({}, call, { isOutdated, prepared });
}
