// What `service` and `systemd` both do.
import {
  arg,
  defineStage,
  fail,
  succeeds,
  type ArgsOf,
  type Plan,
  type Reader,
  type Stage,
  type Task,
} from 'playbook-runner';
import type { ManagerName, Service, Wanted } from './manager.ts';
import { reloadSystemd } from './operations.ts';
import { planService } from './plan.ts';
import { readPlannedService } from './planned.ts';
import { readService } from './read.ts';
import { IS_OFFLINE } from './systemctl.ts';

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

/** The service is read in a stage after any reload of systemd, since that may bring its unit into being. */
export function planRequest(request: Request, use: ManagerName | undefined, task: Task): Plan {
  const { name, state, enabled, masked, scope, force, no_block } = request;
  if (!name && (state ?? enabled ?? masked) !== undefined) fail('name is required with state, enabled or masked');
  if (name && /[*?[]/.test(name)) fail(`A service's name cannot be a pattern: ${name}`);
  const commands = [request.daemon_reload && 'daemon-reload', request.daemon_reexec && 'daemon-reexec'];
  const changes = commands.flatMap((command) =>
    command ? reloadSystemd.plan({ command, scope, force, no_block }) : [],
  );
  if (!name) return { changes, result: { changed: false, name: null, status: {} } };
  const wanted = { ...request, name };
  const next = defineStage({
    read: (host) => read(host, wanted, use),
    plan: (service) => planFound(wanted, service, task),
  });
  return { changes, result: { changed: false }, next };
}

function read(host: Reader, wanted: Wanted, use: ManagerName | undefined): Promise<Service> {
  return host.forecast ? readPlannedService(host, host.forecast, wanted, use) : readService(host, wanted, use);
}

function planFound(wanted: Wanted, service: Service, task: Task): Plan {
  const { name, state, enabled, masked } = wanted;
  if (service.manager.name === 'systemd') {
    for (const unused of ['pattern', 'sleep', 'runlevel', 'arguments'] as const)
      if (wanted[unused] !== undefined) task.warn(`Ignoring "${unused}", which systemd has no use for`);
  } else if (masked !== undefined || wanted.scope !== 'system') {
    fail(`masked and scope need systemd, and this host has ${service.manager.name}`);
  }
  const result = { name, status: service.status, enabled, state: state && (state === 'stopped' ? state : 'started') };
  const last = state && service.activity === 'offline' ? offlineStage(service, task) : undefined;
  if (enabled === undefined || masked !== !service.masked)
    return { changes: planService(wanted, service), result, next: last };
  // A mask hides whether a unit is enabled, so systemd is asked again once that has changed.
  const planRest = (now: Service): Plan => ({
    changes: planService(wanted, { ...service, masked, enabled: now.enabled }),
    next: last,
  });
  return {
    changes: planService({ ...wanted, enabled: undefined, state: undefined }, service),
    result,
    next: defineStage({ read: (host) => read(host, wanted, 'systemd'), plan: planRest }),
    preview: planRest({ ...service, enabled }),
  };
}

/** It comes last, because a unit can be enabled even where systemd cannot start it. */
function offlineStage({ status }: Service, task: Task): Stage {
  return defineStage({
    read: (host) => succeeds(host, IS_OFFLINE, []),
    plan(isOffline) {
      if (!isOffline) fail('Service is in unknown state', { status });
      task.warn('systemd is offline or this is a chroot, so no service is started or stopped');
      return { changes: [] };
    },
  });
}
