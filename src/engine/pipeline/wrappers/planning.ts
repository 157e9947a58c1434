// Lets the module read and plan, which changes nothing, and passes the plan inward to be applied.
import { prepare } from '../../../sdk/execute.ts';
import { StalePlan } from '../../../sdk/failure.ts';
import type { Outcome } from '../../../sdk/module.ts';
import { inModule, isPlanned, type CheckedCall, type PlannedCall } from '../call.ts';
import { taskApi } from '../task-api.ts';
import type { Next } from '../wrapper.ts';

/** How often a step plans again because something else changed the host between its reading and its writing. */
const MOST_PLANS = 100;

export async function planning(call: CheckedCall, next: Next<PlannedCall, Outcome>): Promise<Outcome> {
  let planned = isPlanned(call) ? call : await planCall(call);
  for (let plans = 1; ; plans++) {
    const { module, prepared } = planned;
    const acts = 'run' in module ? !module.pure && !module.readOnly : prepared.subjects.length > 0;
    call.step.run.options.variables.slice?.throwIfRefused();
    if (acts) await call.beforeChange(prepared.subjects);
    try {
      return await next(planned);
    } catch (error) {
      if (!(error instanceof StalePlan) || plans === MOST_PLANS) throw error;
    }
    planned = await planCall(call);
  }
}

export async function planCall(call: CheckedCall): Promise<PlannedCall> {
  const isOutdated = call.step.run.locks.watch();
  const plan = await inModule(call, () => prepare(call.module, call.args, call.host, taskApi(call)));
  return { ...call, isOutdated, prepared: { ...plan, finish: () => inModule(call, () => plan.finish()) } };
}
