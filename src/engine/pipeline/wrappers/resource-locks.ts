// Several hosts may work on one machine, as with `delegate_to`. They all read before any of them writes, so each would
// undo the others' edits of a file. Changes to one resource therefore take turns, and an outdated plan is made anew.
import type { Host } from '../../../host/host.ts';
import type { Progress } from '../../../sdk/stages.ts';
import { throwIfStopped, type Call, type PlannedCall } from '../call.ts';
import type { Next } from '../wrapper.ts';
import { planCall } from './planning.ts';

export async function resourceLocks(call: PlannedCall, next: Next<PlannedCall, Progress>): Promise<Progress> {
  const { prepared } = call;
  if (prepared.resources.length === 0 || isPartOfPlan(call)) return next(call);
  const machine = await machineOf(call.host);
  const resources = prepared.resources.map((resource) =>
    resource.startsWith('global:') ? resource : `${machine} ${resource}`,
  );
  return call.step.run.locks.holding(resources, async () => {
    throwIfStopped(call);
    return next(call.isOutdated(resources) ? await planCall(call, prepared.again) : call);
  });
}

/** The module that made such a call may hold the very locks that it would wait for. */
function isPartOfPlan({ caller, delegation }: Call): boolean {
  return caller !== undefined && (('plan' in caller.module && !delegation) || isPartOfPlan(caller));
}

/** A module that never touches its host must not fail because there is no way to it. */
function machineOf(host: Host): Promise<string> {
  return host.route().then(
    ({ transport, remoteShell }) => JSON.stringify([transport, remoteShell]),
    () => host.name,
  );
}
