// Converts and checks a call's arguments, and gives it its host. Nothing connects until the host is used.
import { expandPaths } from '../../../sdk/args/paths.ts';
import type { Outcome } from '../../../sdk/module.ts';
import { inModule, isChecked, type Call, type CheckedCall } from '../call.ts';
import { targetOf } from '../connect.ts';
import { checkArguments } from '../render-arguments.ts';
import type { Next } from '../wrapper.ts';

export async function validation(call: Call, next: Next<CheckedCall, Outcome>): Promise<Outcome> {
  return next(isChecked(call) ? call : await checkCall(call));
}

export function checkCall(call: Call): Promise<CheckedCall> {
  return inModule(call, async () => {
    const { step, module, given } = call;
    const { declared, extra } = await checkArguments(step, module, given);
    const host = step.run.options.connections.host(targetOf(step, call));
    await expandPaths(module.args, declared, host);
    return Object.assign({}, call, { args: declared, extraArgs: extra, host });
  });
}
