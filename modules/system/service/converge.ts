// What `service` and `systemd` both do.
import {
  applyChanges,
  arg,
  fail,
  runProgram,
  sh,
  succeeds,
  type ArgsOf,
  type Host,
  type Outcome,
  type Task,
} from 'playbook-runner';
import type { ManagerName, Service } from './manager.ts';
import { planService, type Wanted } from './plan.ts';
import { readService } from './read.ts';
import { IS_OFFLINE, systemctl } from './systemctl.ts';

export const serviceArgs = {
  name: arg.string({ aliases: ['service', 'unit'], doc: 'The service, or any systemd unit.' }),
  state: arg.choice(['reloaded', 'restarted', 'started', 'stopped'], {
    doc: '`restarted` and `reloaded` always act, and start a service that is stopped.',
  }),
  enabled: arg.bool({ doc: 'Whether it starts at boot.' }),
  masked: arg.bool({ doc: 'Whether systemd refuses to start it at all.' }),
  daemon_reload: arg.bool({ aliases: ['daemon-reload'], doc: 'Have systemd read its unit files again, first.' }),
  daemon_reexec: arg.bool({ aliases: ['daemon-reexec'], doc: 'Have systemd start its own program again, first.' }),
  scope: arg.choice(['system', 'user', 'global'], {
    default: 'system',
    doc: "Whose units: the system's, this user's, or those that every user gets.",
  }),
  force: arg.bool({ doc: 'Have systemd replace links that are in the way.' }),
  no_block: arg.bool({ default: false, doc: 'Do not wait for systemd to finish starting or stopping it.' }),
};

type Request = ArgsOf<typeof serviceArgs> & Omit<Wanted, 'name'>;

export const serviceReturns = {
  name: 'The service.',
  state: 'started or stopped, if `state` was given.',
  enabled: 'Whether it starts at boot, if `enabled` was given.',
  status: 'Under systemd, the properties that the unit had before the task, such as `ActiveState`.',
};

/** `service` is undefined if the request names none. */
export async function convergeService(
  request: Request,
  host: Host,
  task: Task,
  use: ManagerName | undefined,
): Promise<{ outcome: Outcome; service?: Service }> {
  const { name, state, enabled, masked } = request;
  if (!name && (state ?? enabled ?? masked) !== undefined) fail('name is required with state, enabled or masked');
  if (name && /[*?[]/.test(name)) fail(`A service's name cannot be a pattern: ${name}`);
  if (!task.check) await reloadSystemd(request, host, task);
  if (!name) return { outcome: { result: { changed: false, name: null, status: {} } } };

  const wanted = { ...request, name };
  const service = await readService(host, wanted, use);
  if (service.manager.name !== 'systemd' && (masked !== undefined || request.scope !== 'system')) {
    fail(`masked and scope need systemd, and this host has ${service.manager.name}`);
  }
  const changes = planService(wanted, service);
  if (!task.check) await applyChanges(changes, host);
  if (state && service.activity === 'offline') await warnIfOffline(service, host, task);

  const result = { changed: changes.length > 0, name, status: service.status, enabled, state: finalState(state) };
  return { outcome: { result, differences: changes.filter(({ after }) => after !== undefined) }, service };
}

function finalState(state: Wanted['state']): string | undefined {
  return state === 'restarted' || state === 'reloaded' ? 'started' : state;
}

async function warnIfOffline({ status }: Service, host: Host, task: Task): Promise<void> {
  if (!(await succeeds(host, IS_OFFLINE))) fail('Service is in unknown state', { status });
  task.warn('systemd is offline or this is a chroot, so no service is started or stopped');
}

async function reloadSystemd(request: Request, host: Host, task: Task): Promise<void> {
  for (const command of [request.daemon_reload && 'daemon-reload', request.daemon_reexec && 'daemon-reexec']) {
    if (!command) continue;
    const { rc, stderr } = await runProgram(host, sh`${systemctl(request)} ${command}`, { ok: 'any' });
    if (rc === 0) continue;
    if (!(await succeeds(host, IS_OFFLINE))) fail(`failure ${rc} during ${command}: ${stderr}`);
    task.warn(`${command} failed, as systemd is offline or this is a chroot`);
  }
}
