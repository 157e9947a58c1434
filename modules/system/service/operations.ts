// The operations on a service and on systemd itself.
import { defineOperation, fail, runProgram, sh, succeeds } from 'playbook-runner';
import type { Action, ManagerName, Service, ServiceOptions } from './manager.ts';
import { MANAGERS } from './read.ts';
import { IS_OFFLINE, systemctl } from './systemctl.ts';

interface ServiceChange {
  readonly manager: ManagerName;
  readonly options: ServiceOptions;
  readonly found: Pick<Service, 'activity' | 'enabled' | 'masked'>;
  readonly action: Action;
}

const RESULTS = {
  start: ['state', 'started'],
  stop: ['state', 'stopped'],
  restart: ['state', 'restarted'],
  reload: ['state', 'reloaded'],
  enable: ['enabled', true],
  disable: ['enabled', false],
  mask: ['masked', true],
  unmask: ['masked', false],
} as const;

export const changeService = defineOperation<ServiceChange, unknown>({
  name: 'service.state',
  resources: ({ options }) => [`service:${options.name.replace(/\.service$/, '')}`],
  diff({ options, found, action }) {
    const [property, wanted] = RESULTS[action];
    const present = { ...found, state: found.activity === 'running' ? 'started' : 'stopped' };
    return [{ subject: options.name, before: { [property]: present[property] }, after: { [property]: wanted } }];
  },
  apply: ({ manager, options, action }, host) =>
    runProgram(host, MANAGERS[manager].command(action, options), {
      failure: `Unable to ${action} service ${options.name}`,
    }),
});

export const reloadSystemd = defineOperation<{ command: string } & Omit<ServiceOptions, 'name'>, void>({
  name: 'systemd.reload',
  resources: () => ['systemd'],
  diff: () => [],
  async apply({ command, ...options }, host, context) {
    const { rc, stderr } = await runProgram(host, sh`${systemctl(options)} ${command}`, { ok: 'any' });
    if (rc === 0) return;
    if (!(await succeeds(host, IS_OFFLINE))) fail(`failure ${rc} during ${command}: ${stderr}`);
    context.warn(`${command} failed, as systemd is offline or this is a chroot`);
  },
});
