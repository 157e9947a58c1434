import { arg, defineModule, fail, sh } from 'playbook-runner';

export default defineModule({
  name: 'ping',
  summary: 'Check that runner can log in to the host and run a command.',
  args: { data: arg.string({ default: 'pong', doc: 'What to answer. `crash` fails the task.' }) },
  returns: { ping: 'The value of `data`.' },
  example: '- ping:',
  read: (_, host) => host.query(sh`:`, { reads: [] }),
  plan: ({ data }) => (data === 'crash' ? fail('boom') : { changes: [], result: { ping: data } }),
});
