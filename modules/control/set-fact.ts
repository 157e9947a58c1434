import { arg, defineModule, fail } from 'playbook-runner';
import { checkVariableName } from './variable-name.ts';

export default defineModule({
  name: 'set_fact',
  summary: 'Set variables of the host for the rest of the run.',
  args: { cacheable: arg.bool({ default: false, doc: 'Make them facts as well, which the fact cache keeps.' }) },
  extraArgs: 'Each other argument is a variable and its value.',
  example: '- set_fact:\n    workers: "{{ ansible_facts.processor_vcpus * 2 }}"',
  pure: true,
  run({ cacheable }, _host, { extraArgs: variables }) {
    if (variables.size === 0) fail('set_fact needs at least one name and value');
    for (const name of variables.keys()) checkVariableName(name);
    return { result: {}, effects: [{ type: 'variables', variables, cacheable }] };
  },
});
