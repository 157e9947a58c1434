// The parts of `runner apply` that wrap a step: a host stops before it does what its plan did not show.
import { toValue } from '../../../sdk/data.ts';
import type { ActionModule, Outcome } from '../../../sdk/module.ts';
import { readOnly } from '../../../sdk/read-only.ts';
import type { Progress } from '../../../sdk/stages.ts';
import { truthy } from '../../../values/compare.ts';
import type { Permit } from '../../approval/approval.ts';
import { Planner } from '../../plan/planner.ts';
import { inModule, type Call, type CheckedCall, type PlannedCall } from '../call.ts';
import type { Result } from '../result.ts';
import { taskApi } from '../task-api.ts';
import type { Next } from '../wrapper.ts';
import { checkCall } from './validation.ts';

/** Notes the call in a plan that is recorded, and gives it its permit in a run that is held to one. */
export function approval(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { planner, approval: approved } = call.step.run.options;
  if (call.module.pure) return next(call);
  if (planner?.record) return planner.record.noteCall(call).then(() => next(call));
  if (!approved || call.module.readOnly) return next(call);
  const permit = approved.permitFor(call);
  const stopIfRefused = (): void => {
    const stop = approved.stops.get(call.step.host);
    if (stop) throw stop;
    approved.throwIfEdited();
  };
  stopIfRefused();
  return next({ ...call, permit })
    .finally(stopIfRefused)
    .then((result) => Object.assign(result, { unplanned: permit.isUnknown }));
}

export function approvedAction(call: CheckedCall, next: Next<CheckedCall, Outcome>): Promise<Outcome> {
  return permitOf(call) ? requireApprovedAction(call, next).then(() => next(call)) : next(call);
}

/** An action that was not planned to run may still be asked, as it was in the plan, whether it has nothing to do. */
export async function requireApprovedAction(call: CheckedCall, next: Next<CheckedCall, Outcome>): Promise<void> {
  const { module, step } = call;
  const permit = permitOf(call);
  if (!permit || !('run' in module) || module.pure || module.readOnly || (call.check ?? step.check)) return;
  if (!(await permit.allowsRunning()) && !(await isIdle(call, module, next))) permit.refuse([]);
}

async function isIdle(call: CheckedCall, module: ActionModule, next: Next<CheckedCall, Outcome>): Promise<boolean> {
  if (module.preview) {
    // With nothing planned, a forecast shows the host as it is.
    const asking = await checkCall({ ...call, forecast: new Planner(false).forecastFor(call.step, call.delegate) });
    const { args, host } = asking;
    const { result, onlyReads } = await inModule(call, async () =>
      module.preview!(args, readOnly(host), taskApi(asking)),
    );
    return result ? result.changed !== true : onlyReads === true;
  }
  if (!module.runsInCheckMode) return false;
  const { result } = await next({ ...call, check: true });
  return ![result.changed, result.skipped].some((field) => truthy(toValue(field)));
}

export function approvedChanges(call: PlannedCall, next: Next<PlannedCall, Progress>): Promise<Progress> {
  const { changes } = call.prepared;
  const permit = changes.length > 0 ? permitOf(call) : undefined;
  return permit ? permit.requireChanges(changes, (call.attempt ?? 1) > 1).then(() => next(call)) : next(call);
}

function permitOf({ permit, caller }: Call): Permit | undefined {
  return permit ?? (caller && permitOf(caller));
}
