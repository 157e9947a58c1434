// From what a service is like to the changes that it needs, whichever manager it has.
import { fail, runProgram, type Change, type Host } from 'playbook-runner';
import type { Action, Service, ServiceManager, ServiceOptions } from './manager.ts';
import { readService } from './read.ts';

export interface Wanted extends ServiceOptions {
  readonly state?: 'started' | 'stopped' | 'restarted' | 'reloaded' | undefined;
  readonly enabled?: boolean | undefined;
  readonly masked?: boolean | undefined;
}

/** Masking comes first, then enabling, then starting or stopping. */
export function planService(wanted: Wanted, service: Service): Change[] {
  const { name, state, enabled, masked } = wanted;
  const changesMask = masked !== undefined && masked !== service.masked;
  // A mask is a unit file of its own.
  if (!service.found && !masked && (state ?? enabled) !== undefined) {
    fail(`Could not find the requested service ${name}: host`);
  }
  const change = (action: Action, property: string, before: unknown, after: unknown): Change => ({
    subject: name,
    before: { [property]: before },
    after: { [property]: after },
    apply: (host) => perform(host, action, wanted, service.manager),
  });
  const changes: Change[] = [];
  if (changesMask) changes.push(change(masked ? 'mask' : 'unmask', 'masked', service.masked, masked));
  if (enabled !== undefined && changesMask) {
    changes.push({ subject: name, apply: (host) => enableAfresh(host, wanted) });
  } else if (enabled !== undefined && enabled !== service.enabled) {
    changes.push(change(enabled ? 'enable' : 'disable', 'enabled', service.enabled, enabled));
  }
  const action = actionFor(state, service.activity);
  if (action) changes.push(change(action, 'state', service.activity === 'running' ? 'started' : 'stopped', state));
  return changes;
}

/** A mask hides whether a unit is enabled, so systemd is asked again once that has changed. */
async function enableAfresh(host: Host, wanted: Wanted): Promise<void> {
  const { enabled, manager } = await readService(host, wanted, 'systemd');
  if (enabled !== wanted.enabled) await perform(host, wanted.enabled ? 'enable' : 'disable', wanted, manager);
}

function actionFor(state: Wanted['state'], activity: Service['activity']): Action | undefined {
  if (state === undefined || activity === 'offline') return undefined;
  if (state === 'stopped') return activity === 'stopped' ? undefined : 'stop';
  if (activity !== 'running') return 'start';
  return ({ started: undefined, restarted: 'restart', reloaded: 'reload' } as const)[state];
}

async function perform(host: Host, action: Action, options: ServiceOptions, manager: ServiceManager): Promise<void> {
  const { rc, stdout, stderr } = await runProgram(host, manager.command(action, options), { ok: 'any' });
  if (rc !== 0) fail(`Unable to ${action} service ${options.name}: ${stderr || stdout}`);
}
