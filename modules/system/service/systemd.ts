import { defineModule } from 'playbook-runner';
import { planRequest, serviceArgs, serviceReturns } from './converge.ts';
import { resourceOf } from './unit-files.ts';

export default defineModule({
  name: 'systemd_service',
  manages: 'service',
  touches: (name) => [resourceOf(name)],
  summary: 'Start, stop, enable or mask a systemd unit. Also named systemd.',
  args: serviceArgs,
  returns: serviceReturns,
  notes: [
    '`daemon_reload` and `daemon_reexec` do not count as changes, and are left out in check mode.',
    'A unit that is in the middle of reloading counts as running.',
  ],
  example: `- systemd_service:
    name: nginx
    state: started
    enabled: true
    daemon_reload: true`,
  read: () => undefined,
  plan: (args, _, task) => planRequest(args, 'systemd', task),
});
