import { arg, defineModule, fail, sh, type Outcome } from 'playbook-runner';
import { HostProbe, Stopwatch } from './polling.ts';

export default defineModule({
  name: 'wait_for_connection',
  summary: 'Wait until the host can be reached and runs commands.',
  args: {
    timeout: arg.int({ default: 600, doc: 'How many seconds to keep trying, after delay.' }),
    delay: arg.int({ default: 0, doc: 'How many seconds to wait before the first try.' }),
    sleep: arg.int({ default: 1, doc: 'How many seconds to wait between tries.' }),
    connect_timeout: arg.int({ default: 5, doc: 'How many seconds the first try may take.' }),
  },
  returns: { elapsed: 'The seconds that it took.' },
  notes: ['Each try that runs out of time gives the next one longer, so that a slow login succeeds in the end.'],
  example: `- wait_for_connection:
    timeout: 300`,
  readOnly: true,
  preview: () => ({ command: 'wait for a connection', onlyReads: true }),
  async run({ timeout, delay, sleep, connect_timeout }, host, { signal }): Promise<Outcome> {
    const watch = new Stopwatch(signal);
    await watch.pause(delay);
    const probe = new HostProbe(host, connect_timeout);
    const answer = await watch.until(delay + timeout, sleep, (left) => probe.attempt(sh`:`, left));
    if (!answer) fail(`timed out waiting for ping module test: ${probe.lastError}`, { elapsed: watch.elapsed });
    return { result: { changed: false, elapsed: watch.elapsed } };
  },
});
