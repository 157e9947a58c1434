import { arg, defineModule, type Reader, type Task } from 'playbook-runner';
import { gatheredFact } from '../../shared/facts.ts';
import { planRequest, serviceArgs, serviceReturns } from './converge.ts';
import type { ManagerName } from './manager.ts';
import { resourceOf } from './unit-files.ts';

const BUILT_IN: Readonly<Record<string, ManagerName | undefined>> = {
  auto: undefined,
  service: undefined,
  systemd: 'systemd',
  systemd_service: 'systemd',
  sysvinit: 'sysvinit',
  sysv: 'sysvinit',
  openrc: 'openrc',
};

export default defineModule({
  name: 'service',
  manages: 'service',
  touches: (name) => [resourceOf(name)],
  summary: "Start, stop or enable a service with the host's own service manager: systemd, OpenRC or SysV init.",
  args: {
    ...serviceArgs,
    pattern: arg.string({
      doc: 'Text in the list of processes that shows it to be running, if its script cannot say.',
    }),
    arguments: arg.string({ aliases: ['args'], doc: 'Further words for its init script.' }),
    sleep: arg.int({ doc: 'Seconds between stopping and starting, when an init script restarts it.' }),
    runlevel: arg.string({ doc: "OpenRC's runlevel to enable it in. The default is `default`." }),
    use: arg.string({ default: 'auto', doc: 'systemd, openrc, sysvinit, or the name of another module to run.' }),
  },
  returns: serviceReturns,
  notes: [
    'The manager is the first of: `use`, the fact `service_mgr`, and what the host has.',
    'The init systems of the BSDs, Solaris and AIX, and Upstart, are not supported.',
  ],
  example: `- service:
    name: nginx
    state: started
    enabled: true`,
  read({ use }, host, task) {
    const chosen = use.toLowerCase().replace(/^ansible\.(builtin|legacy)\./, '');
    return chosen === 'auto' ? managerFromFacts(host, task) : chosen;
  },
  plan(request, manager, task) {
    if (manager in BUILT_IN) return planRequest(request, BUILT_IN[manager], task);
    const { name, state, enabled, pattern, sleep, runlevel } = request;
    const args = { name, state, enabled, pattern, sleep, runlevel, arguments: request.arguments };
    return { changes: [], next: { module: manager, args } };
  },
});

function managerFromFacts(host: Reader, task: Task): string {
  const fact = gatheredFact(host, task, 'service_mgr')?.toText() ?? 'auto';
  // In a container, the fact is the name of whatever its first process is.
  return fact in BUILT_IN || fact === 'openwrt_init' ? fact : 'auto';
}
