// The one interface to systemd, OpenRC and SysV init, and the plan that they share.
import { fail, type Change, type Fields, type Host, type Script } from 'playbook-runner';
import { withAdminPath } from '../../shared/programs.ts';

export type ManagerName = 'systemd' | 'openrc' | 'sysvinit';
export type Action = 'start' | 'stop' | 'restart' | 'reload' | 'enable' | 'disable' | 'mask' | 'unmask';

export interface ServiceOptions {
  readonly name: string;
  /** systemd's. */
  readonly scope?: 'system' | 'user' | 'global' | undefined;
  readonly force?: boolean | undefined;
  readonly no_block?: boolean | undefined;
  /** For init scripts. */
  readonly pattern?: string | undefined;
  readonly arguments?: string | undefined;
  readonly sleep?: number | undefined;
  readonly runlevel?: string | undefined;
}

export interface Wanted extends ServiceOptions {
  readonly state?: 'started' | 'stopped' | 'restarted' | 'reloaded' | undefined;
  readonly enabled?: boolean | undefined;
  readonly masked?: boolean | undefined;
}

export interface Service {
  readonly manager: ServiceManager;
  readonly found: boolean;
  /** `offline` where systemd is installed but not running, as in a chroot. */
  readonly activity: 'running' | 'stopping' | 'stopped' | 'offline';
  readonly enabled: boolean;
  readonly masked: boolean;
  /** The properties of a systemd unit. */
  readonly status?: Fields | undefined;
}

export interface ServiceManager {
  readonly name: ManagerName;
  /** Prints what `parse` reads, and succeeds whether or not the service exists. */
  inspect(options: ServiceOptions): Script;
  parse(output: string, options: ServiceOptions): Omit<Service, 'manager'>;
  command(action: Action, options: ServiceOptions): Script;
}

/** The changes that take a service to the wanted state: masking first, then enabling, then starting or stopping. */
export function planService(wanted: Wanted, service: Service): Change[] {
  const { name, state, enabled, masked } = wanted;
  if (!service.found && (state !== undefined || enabled !== undefined)) {
    fail(`Could not find the requested service ${name}: host`);
  }
  const change = (action: Action, property: string, before: unknown, after: unknown): Change => ({
    subject: name,
    before: { [property]: before },
    after: { [property]: after },
    apply: (host) => perform(host, action, wanted, service.manager),
  });
  const changes: Change[] = [];
  if (masked !== undefined && masked !== service.masked) {
    changes.push(change(masked ? 'mask' : 'unmask', 'masked', service.masked, masked));
  }
  if (enabled !== undefined && enabled !== service.enabled) {
    changes.push(change(enabled ? 'enable' : 'disable', 'enabled', service.enabled, enabled));
  }
  const action = actionFor(state, service.activity);
  if (action) changes.push(change(action, 'state', service.activity === 'running' ? 'started' : 'stopped', state));
  return changes;
}

function actionFor(state: Wanted['state'], activity: Service['activity']): Action | undefined {
  if (state === undefined || activity === 'offline') return undefined;
  if (state === 'stopped') return activity === 'stopped' ? undefined : 'stop';
  if (activity !== 'running') return 'start';
  return ({ started: undefined, restarted: 'restart', reloaded: 'reload' } as const)[state];
}

export async function perform(
  host: Host,
  action: Action,
  options: ServiceOptions,
  manager: ServiceManager,
): Promise<void> {
  const { rc, stdout, stderr } = await host.run(withAdminPath(manager.command(action, options)), { ok: 'any' });
  if (rc !== 0) fail(`Unable to ${action} service ${options.name}: ${stderr || stdout}`);
}
