import { arg, defineModule, fail, type Effect } from 'playbook-runner';
import { gatherArgs } from './gather.ts';

/** Without their defaults, which would override the `module_defaults` of `setup`. */
const setupArgs = Object.fromEntries(
  Object.entries(gatherArgs).map(([name, spec]) => [name, { ...spec, default: undefined }]),
);

/** `gathering = smart` goes by this fact. */
function markGathered(effect: Effect): Effect {
  return effect.type === 'facts' ? { ...effect, facts: { ...effect.facts, _ansible_facts_gathered: true } } : effect;
}

export default defineModule({
  name: 'gather_facts',
  summary: "Gather facts about a host with setup, as a play's gather_facts does.",
  args: { ...setupArgs, parallel: arg.bool({ doc: 'Has no effect: all facts come in one round trip.' }) },
  returns: { ansible_facts: 'The facts, each with the prefix ansible_.' },
  notes: ['An argument that is not given has the default of setup, and the module_defaults of setup apply.'],
  example: '- gather_facts:',
  runsInCheckMode: true,
  readOnly: true,
  async run(args, _host, task) {
    const named = await task.rendering(() => task.variable('ansible_facts_modules'));
    const modules = named?.toText().match(/[\w.]+/g) ?? [];
    if (!modules.every((name) => /^(ansible\.(builtin|legacy)\.)?(smart|setup)$/.test(name))) {
      fail('the variable ansible_facts_modules may name only smart or setup: call other modules as tasks');
    }
    const outcome = await task.call('ansible.legacy.setup', { ...args, parallel: undefined });
    return { ...outcome, effects: outcome.effects?.map(markGathered) };
  },
});
