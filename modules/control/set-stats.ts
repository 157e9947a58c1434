import { arg, defineModule, fail } from 'playbook-runner';
import { checkVariableName } from './variable-name.ts';

export default defineModule({
  name: 'set_stats',
  summary: "Record figures of your own for the run's recap.",
  args: {
    data: arg.data({ required: true, doc: 'A dict of names and values.' }),
    per_host: arg.bool({ default: false, doc: 'Keep them for this host, and not for the run as a whole.' }),
    aggregate: arg.bool({ default: true, doc: 'Add them to the values so far, and do not replace those.' }),
  },
  example: '- set_stats:\n    data: { restarted: 1 }',
  pure: true,
  run({ data, per_host, aggregate }) {
    for (const [name] of data.entries() ?? fail('"data" must be a dict')) checkVariableName(name);
    return {
      result: { ansible_stats: { data, per_host, aggregate } },
      effects: [{ type: 'stats', data, perHost: per_host, aggregate }],
    };
  },
});
