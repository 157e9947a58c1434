// In an undoable run, notes the actions, which have no inverse. Planned changes are recorded as they are applied.
import type { Outcome } from '../../../sdk/module.ts';
import type { UndoRecorder } from '../../undo/recorder.ts';
import type { Call, CheckedCall } from '../call.ts';
import { has, type Result } from '../result.ts';
import type { Next } from '../wrapper.ts';
import { isDeclaredUnchanging } from './change-limit.ts';

export function undoRecording(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { undo } = call.step.run.options;
  return undo && !call.module.pure ? record(undo, call, next) : next(call);
}

async function record(undo: UndoRecorder, call: Call, next: Next<Call, Result>): Promise<Result> {
  const { step, delegate } = call;
  const beforeChange: Call['beforeChange'] = async (resources) => {
    await call.beforeChange(resources);
    noteAction(call);
  };
  const result = await next({ ...call, beforeChange });
  if (has(result, 'unreachable')) return result;
  if (!has(result, 'failed') && !has(result, 'changed')) undo.withdrawAction(call);
  undo.latest.set(delegate ?? step.host, { step, delegate });
  return result;
}

/** For an action that another module calls, as `package` may call one in Python. */
export function calledAction(call: CheckedCall, next: Next<CheckedCall, Outcome>): Promise<Outcome> {
  if (call.caller) noteAction(call);
  return next(call);
}

function noteAction(call: Call): void {
  const { module, step } = call;
  const { undo } = step.run.options;
  if (!undo || !('run' in module) || module.pure || module.readOnly || module.declaresChanges) return;
  if (!(call.check ?? step.check) && !isDeclaredUnchanging(step)) undo.noteAction(call);
}
