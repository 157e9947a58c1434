import { arg, defineModule } from 'playbook-runner';
import { gather, gatherArgs } from './gather.ts';

export default defineModule({
  name: 'gather_facts',
  summary: 'Gather facts about a host, as setup does.',
  args: { ...gatherArgs, parallel: arg.bool({ doc: 'Has no effect: all facts come in one round trip.' }) },
  returns: { ansible_facts: 'The facts, each with the prefix ansible_.' },
  example: '- gather_facts:',
  runsInCheckMode: true,
  run: (args, host, task) => gather(args, host, task),
});
