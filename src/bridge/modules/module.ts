// A module or action plugin in another language, as an ordinary module of ours.
import { readFileSync } from 'node:fs';
import { arg, type ArgSpecs } from '../../sdk/args/arg.ts';
import { toDict, toValue, type Fields } from '../../sdk/data.ts';
import type { Host } from '../../host/host.ts';
import type { ActionModule, Detached, Module, Outcome, SecretArguments } from '../../sdk/module.ts';
import type { Task } from '../../sdk/task.ts';
import { truthy } from '../../values/compare.ts';
import { Dict } from '../../values/value.ts';
import type { Implementation } from '../names/modules.ts';
import type { Invocation } from './runner.ts';

/** Only these take text that is no `key=value` pair, and in it only the names below are pairs. */
const FREE_FORM = /^(?:ansible\.builtin\.)?(?:command|shell|raw|script)$/;
const FREE_FORM_NAMES = '_raw_params creates removes chdir executable stdin stdin_add_newline strip_empty_ends';

export function bridgedModule(
  { name, found }: Implementation,
  run: (invocation: Invocation) => Promise<Outcome>,
  secretArguments: () => SecretArguments,
  detach?: (invocation: Invocation) => Promise<Detached>,
): Module {
  const isFreeForm = FREE_FORM.test(name);
  const names = isFreeForm ? FREE_FORM_NAMES.split(' ') : [];
  const args: ArgSpecs = Object.fromEntries(names.map((one) => [one, arg.data({ doc: 'As in Ansible.' })]));

  function invocation(declared: object, host: Host, task: Task): Invocation {
    const given = new Dict([...toDict(declared as Fields), ...toDict(task.extraArgs)]);
    return { module: found, args: given, host, task };
  }

  let mentionsFacts: boolean | undefined;
  const module: ActionModule = {
    name,
    summary: `Runs ${found.path}.`,
    args,
    extraArgs: 'Whatever it takes under Ansible.',
    ...(isFreeForm && { freeForm: '_raw_params' }),
    // The module is told about check mode, and skips itself if it does not support it.
    runsInCheckMode: true,
    maySetFacts: () => (mentionsFacts ??= readFileSync(found.path).includes('ansible_facts')),
    secretArguments,
    async run(declared, host, task) {
      const outcome = await run(invocation(declared, host, task));
      // The module's result does not say why it skipped itself, so any skip in check mode may hide a change.
      return { ...outcome, unpredicted: task.check && truthy(toValue(outcome.result.skipped ?? false)) };
    },
  };
  return detach ? { ...module, detach: (...inputs) => detach(invocation(...inputs)) } : module;
}
