// The one interface to systemd, OpenRC and SysV init.
import type { Data, Fields, Script } from 'playbook-runner';

export type ManagerName = 'systemd' | 'openrc' | 'sysvinit';
export type Action = 'start' | 'stop' | 'restart' | 'reload' | 'enable' | 'disable' | 'mask' | 'unmask';

export interface ServiceOptions {
  readonly name: string;
  /** These three are for systemd. */
  readonly scope?: 'system' | 'user' | 'global' | undefined;
  readonly force?: boolean | undefined;
  readonly no_block?: boolean | undefined;
  /** The rest are for init scripts. */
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
  readonly status?: Fields | Data | undefined;
}

export interface ServiceChange {
  readonly manager: ManagerName;
  readonly options: ServiceOptions;
  readonly found: Pick<Service, 'activity' | 'enabled' | 'masked'>;
  readonly action: Action;
}

export interface ServiceManager {
  readonly name: ManagerName;
  /** Prints what `parse` reads, and succeeds whether or not the service exists. */
  inspect(options: ServiceOptions): Script;
  parse(output: string, options: ServiceOptions): Omit<Service, 'manager'>;
  /** Prints running, stopped or failed. */
  activity(options: ServiceOptions): Script;
  command(action: Action, options: ServiceOptions): Script;
}
