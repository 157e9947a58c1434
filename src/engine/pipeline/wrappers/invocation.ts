// The result field `invocation`, which ansible-core 2.21 and later give only under `inject_invocation`.
import { keepsResult } from '../../../project/register.ts';
import { parseBoolean } from '../../../values/boolean.ts';
import { Dict } from '../../../values/value.ts';
import { argumentsOf, type Call } from '../call.ts';
import type { Result } from '../result.ts';
import type { Next } from '../wrapper.ts';

export function invocation(call: Call, next: Next<Call, Result>): Promise<Result> {
  return call.module.pure || !keepsResult(call.step.task) ? next(call) : withInvocation(call, next);
}

async function withInvocation(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { step } = call;
  const asked = await step.run.rendering(() => step.variable('ansible_inject_invocation'));
  const result = await next(call);
  if (asked === undefined ? step.run.settings.get('INJECT_INVOCATION') : parseBoolean(asked))
    result.fields.set('invocation', Dict.of({ module_args: argumentsOf(call) }));
  return result;
}
