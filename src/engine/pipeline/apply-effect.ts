// Carries out what a module asks of the run itself.
import { mergeValues } from '../../inventory/flatten.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import { toDict } from '../../sdk/data.ts';
import type { Effect } from '../../sdk/module.ts';
import { arithmetic } from '../../template/python/operators.ts';
import { withEnvelopes } from '../../values/envelopes.ts';
import { toText, typeName } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import type { SecretSet } from '../../values/secret-set.ts';
import { markCollected } from '../../values/secrets.ts';
import { share } from '../../values/shared.ts';
import { Dict, type Value } from '../../values/value.ts';
import { isConnectionVariable, type Undo } from '../../vars/host-memory.ts';
import type { Slice } from '../../vars/slice.ts';
import type { Run } from '../run-state.ts';
import type { Call } from './call.ts';
import type { Step } from './step.ts';

/** What a host's items have changed so far. */
class Changed extends Set<string> {}

/** `fields` is the task's result, which says what was done as Ansible's would. */
export async function applyEffect(
  effect: Effect,
  {
    step,
    delegate,
    tainted,
    given,
  }: Pick<Call, 'step' | 'delegate' | 'tainted'> & { readonly given?: Call['given'] | undefined },
  fields: Dict,
): Promise<void> {
  const { run, taskRun, host } = step;
  const { variables } = run.options;
  const undos = remember(taskRun.variableUndos, host, () => []);
  const changed = step.stateOf(Changed);
  // The first undo of a thing is enough, and later ones would keep every value that a loop has given it.
  const keepFirst = (subject: string, undo: Undo): void => {
    if (!changed.has(subject)) undos.push(undo);
    changed.add(subject);
  };
  const forDelegate = delegate !== undefined && step.keywords.flag('delegate_facts');
  const recipients = forDelegate ? [delegate] : (taskRun.sharers ?? [host]);
  const withVaults = (values: Dict): Dict =>
    new Dict(values.entries().map(([name, value]) => [name, withEnvelopes(value, given?.get(toText(name))?.closed)]));
  if (variables.slice?.guarded) tellSlice(variables.slice, effect, step);
  switch (effect.type) {
    case 'facts': {
      const facts = withoutConnectionVariables(toDict(effect.facts), run);
      fields.set('ansible_facts', facts);
      // Runner's own modules report what the host has. Others, such as `load_vars`, may pass on what was decrypted.
      const { runs } = step.task;
      const kept =
        typeof runs === 'object' && runs.origin === 'builtin' ? facts : asDict(step.withSecretsMarked(facts));
      for (const recipient of recipients)
        keepFirst(`facts ${recipient}`, await variables.addFacts(recipient, kept, step.run.options.killSignal));
      return;
    }
    case 'variables': {
      const values = toDict(effect.variables);
      for (const value of values.values()) share(value);
      fields.set('ansible_facts', values);
      const mark = marking(taskRun.info.secrets);
      const kept = withVaults(values);
      if (forDelegate || step.task.loop) shareWithNextItems(step, 'set_fact or register', kept, tainted);
      for (const recipient of recipients) {
        for (const name of effect.variables.keys())
          keepFirst(
            `variable ${name} ${recipient}`,
            variables.memoryOf(recipient).set(name, kept.get(name)!, tainted, mark),
          );
        if (effect.cacheable)
          keepFirst(
            `facts ${recipient}`,
            await variables.addFacts(recipient, asDict(step.withSecretsMarked(values)), step.run.options.killSignal),
          );
      }
      return;
    }
    case 'included-variables': {
      const values = asDict(effect.variables.value);
      // A plugin may have taken them from the host, where `include_vars` reads the author's own files.
      const isPlugin = typeof step.task.runs === 'object' && step.task.runs.origin === 'bridge';
      const kept = isPlugin ? asDict(step.withSecretsMarked(values)) : values;
      const merges = run.settings.get('DEFAULT_HASH_BEHAVIOUR') === 'merge';
      fields.set('ansible_facts', values);
      if (step.task.loop) shareWithNextItems(step, 'include_vars', kept, isPlugin);
      for (const recipient of recipients) undos.push(variables.memoryOf(recipient).include(kept, merges, isPlugin));
      return;
    }
    case 'host':
      return editInventory(run, fields, (inventory) =>
        inventory.addHost(
          effect.name,
          [...effect.groups],
          asDict(step.withSecretsMarked(withVaults(asDict(effect.variables.value)))),
          tainted,
        ),
      );
    case 'group':
      return editInventory(run, fields, (inventory) => inventory.addToGroup(host, effect.name, [...effect.parents]));
    case 'stats':
      for (const owner of effect.perHost ? (taskRun.sharers ?? [host]) : ['_run']) addStats(run.stats, owner, effect);
  }
}

/** Gives a variable as later tasks must get it, without keeping the step alive. */
function marking(secrets: SecretSet): (value: Value) => Value {
  return (value) => markCollected(value, secrets);
}

/** The other slices would not learn of a new host or group. */
function tellSlice(slice: Slice, effect: Effect, { task }: Step): void {
  if (effect.type === 'host' || effect.type === 'group') slice.refuse(task.action, task.at);
  if (effect.type === 'facts') slice.noteLearnt(['ansible_facts', ...Object.keys(effect.facts)]);
  if (effect.type === 'variables') slice.noteLearnt(effect.variables.keys());
  if (effect.type === 'included-variables') slice.noteLearnt(asDict(effect.variables.value).keys().map(toText));
}

/** The next items of a loop see what this one has set, even where a parameter or an extra variable hides it afterwards. */
function shareWithNextItems({ taskRun, host }: Step, origin: string, values: Dict, tainted: boolean): void {
  const loopVariables = remember(taskRun.loopVariables, host, () => ({
    origin,
    values: new Dict(),
    tainted: new Set<string>(),
  }));
  for (const [name, value] of values) {
    loopVariables.values.set(name, value);
    if (tainted) loopVariables.tainted.add(toText(name));
    else loopVariables.tainted.delete(toText(name));
  }
}

function asDict(value: Value | undefined): Dict {
  return value instanceof Dict ? value : new Dict();
}

function withoutConnectionVariables(facts: Dict, run: Run): Dict {
  for (const name of facts.keys().map(toText).filter(isConnectionVariable)) {
    facts.delete(name);
    run.warn({ code: 'restricted-fact', message: `the fact "${name}" was dropped, as it would steer the connection` });
  }
  return facts;
}

function editInventory(run: Run, fields: Dict, edit: (inventory: Inventory) => boolean): void {
  run.inventoryEdits.push(edit);
  fields.set('changed', edit(run.inventory) || fields.get('changed') === true);
}

function addStats(stats: Dict, owner: string, { data, aggregate }: Extract<Effect, { type: 'stats' }>): void {
  const own = asDict(stats.get(owner));
  stats.set(owner, own);
  for (const [name, value] of asDict(data.value)) {
    const before = aggregate ? own.get(name) : undefined;
    if (before === undefined) own.set(name, value);
    else if (typeName(before) !== typeName(value)) continue;
    else own.set(name, value instanceof Dict ? mergeValues(before, value) : arithmetic('+', before, value));
  }
}
