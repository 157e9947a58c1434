// From what a service is like to the changes that it needs, whichever manager it has.
import { fail, type Change } from 'playbook-runner';
import type { Action, Service, Wanted } from './manager.ts';
import { changeService } from './operations.ts';

/** Masking comes first, then enabling, then starting or stopping. */
export function planService(wanted: Wanted, service: Service): Change[] {
  const { name, state, enabled, masked } = wanted;
  // A mask is a unit file of its own.
  if (!service.found && !masked && (state ?? enabled) !== undefined) {
    fail(`Could not find the requested service ${name}: host`);
  }
  const { scope, force, no_block, pattern, sleep, runlevel } = wanted;
  const options = { name, scope, force, no_block, pattern, sleep, runlevel, arguments: wanted.arguments };
  const found = { activity: service.activity, enabled: service.enabled, masked: service.masked };
  const actions: (Action | false | undefined)[] = [
    masked === !service.masked && (masked ? 'mask' : 'unmask'),
    enabled === !service.enabled && (enabled ? 'enable' : 'disable'),
    actionFor(state, service.activity),
  ];
  return actions.flatMap((action) =>
    action ? changeService.plan({ manager: service.manager.name, options, found, action }) : [],
  );
}

function actionFor(state: Wanted['state'], activity: Service['activity']): Action | undefined {
  if (state === undefined || activity === 'offline') return undefined;
  if (state === 'stopped') return activity === 'stopped' ? undefined : 'stop';
  if (activity !== 'running') return 'start';
  return ({ started: undefined, restarted: 'restart', reloaded: 'reload' } as const)[state];
}
