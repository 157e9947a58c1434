// The result field `invocation`. ansible-core 2.20 gives it to a loop's items and to `ansible_failed_result`, and later
// releases to any result, but only under `inject_invocation`.
import { isAtLeast } from '../../../config/ansible-release.ts';
import { RunnerError } from '../../../errors/error.ts';
import type { SourceFile } from '../../../errors/source.ts';
import { keepsResult } from '../../../project/register.ts';
import { declaredName } from '../../../sdk/args/convert.ts';
import { toValue, type Returnable } from '../../../sdk/data.ts';
import { parseBoolean } from '../../../values/boolean.ts';
import { remember } from '../../../values/remember.ts';
import { Dict, type Value } from '../../../values/value.ts';
import { CENSORED_ARGUMENT, type Call } from '../call.ts';
import { checkArguments } from '../render-arguments.ts';
import type { Result } from '../result.ts';
import type { Step } from '../step.ts';
import type { Next } from '../wrapper.ts';

export function invocation(call: Call, next: Next<Call, Result>): Promise<Result> {
  const mayBeRead = !call.module.pure && (keepsResult(call.step.task) || isNamedNearby(call.step));
  return mayBeRead ? withInvocation(call, next) : next(call);
}

async function withInvocation(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { step } = call;
  const asked = await step.run.rendering(() => step.variable('ansible_inject_invocation'));
  const isInjected = asked === undefined ? step.run.settings.get('INJECT_INVOCATION') : parseBoolean(asked);
  const result = await next(call);
  if (!isInjected && !isNamedNearby(step)) return result;
  const field = Dict.of({ module_args: await moduleArguments(call) });
  if (isInjected || step.task.loop) result.fields.set('invocation', field);
  else result.invocation = field;
  return result;
}

const naming = new WeakMap<SourceFile, boolean>();

/** The arguments would swell every loop's results and the journal, so only a task whose file has the word gets them. */
function isNamedNearby({ task: { at }, run }: Step): boolean {
  if (!at || !remember(naming, at.file, () => /\binvocation\b/.test(at.file.text))) return false;
  return !isAtLeast(run.settings.get('RUNNER_ANSIBLE_VERSION'), '2.21');
}

/** Every declared argument with its default, and the aliases that were used. Those that are not valid stay as given. */
async function moduleArguments({ step, module, given }: Call): Promise<Dict> {
  const converted: Record<string, unknown> = await checkArguments(step, module, given).then(
    ({ declared }) => declared,
    (error: unknown) => {
      if (error instanceof RunnerError) return {};
      throw error;
    },
  );
  const names = new Set([...Object.keys(module.args), ...given.keys()]);
  return new Dict(
    Array.from(names, (name): [string, Value] => {
      const declared = declaredName(module.args, name) ?? name;
      const own = converted[declared] as Returnable | undefined;
      const value = own === undefined ? (given.get(name)?.value ?? null) : toValue(own);
      const { secret, unlisted } = module.args[declared] ?? {};
      const isCensored = value !== null && (secret || unlisted);
      return [name === module.freeForm ? '_raw_params' : name, isCensored ? CENSORED_ARGUMENT : value];
    }),
  );
}
