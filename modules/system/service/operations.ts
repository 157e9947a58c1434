// The operations on a service and on systemd itself.
import { defineOperation, fail, runProgram, sh, succeeds } from 'playbook-runner';
import { foreseeService } from './foresee.ts';
import { undoReload, undoService } from './inverse.ts';
import type { ServiceChange, ServiceOptions } from './manager.ts';
import { MANAGERS } from './read.ts';
import { IS_OFFLINE, systemctl } from './systemctl.ts';
import { resourceOf } from './unit-files.ts';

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
  resources: ({ options }) => [resourceOf(options.name)],
  diff({ options, found, action }) {
    const [property, wanted] = RESULTS[action];
    const present = { ...found, state: found.activity === 'running' ? 'started' : 'stopped' };
    return [{ subject: options.name, before: { [property]: present[property] }, after: { [property]: wanted } }];
  },
  apply: ({ manager, options, action }, host) =>
    runProgram(host, MANAGERS[manager].command(action, options), {
      failure: `Unable to ${action} service ${options.name}`,
    }),
  foresee: foreseeService,
  inverse: undoService,
});

export const reloadSystemd = defineOperation<{ command: string } & Omit<ServiceOptions, 'name'>, true>({
  name: 'systemd.reload',
  // It changes nothing that a later read depends on.
  resources: () => [],
  diff: () => [],
  async apply({ command, ...options }, host, context) {
    const { rc, stderr } = await runProgram(host, sh`${systemctl(options)} ${command}`, { ok: 'any' });
    if (rc === 0) return true;
    if (!(await succeeds(host, IS_OFFLINE))) fail(`failure ${rc} during ${command}: ${stderr}`);
    context.warn(`${command} failed, as systemd is offline or this is a chroot`);
    return true;
  },
  foresee: () => true,
  inverse: undoReload,
});
