// `become` in a plan, for a user whom an earlier task would make or change.
import { RunnerError } from '../errors/error.ts';
import type { Forecast, PlannedAccount } from './forecast.ts';
import type { Account } from './host.ts';
import type { ShellOptions } from './options.ts';

export interface PlannedLogin {
  readonly user: string;
  readonly planned: PlannedAccount;
  readonly task: string | undefined;
  readonly shell: ShellOptions;
}

/** A user who is not there yet reads the host as `nobody`, who has as few rights to what is there. */
export function plannedLogin(forecast: Forecast, shell: ShellOptions): PlannedLogin | undefined {
  const { become } = shell;
  if (!become) return undefined;
  const { user } = become;
  const [planned, task] = [forecast.accounts.get(`user:${user}`), forecast.changedBy(`user:${user}`)];
  if (planned?.isNew) forecast.doubtIfUnknown(`user:${user}`);
  if (planned === null) forecast.doubt(`"${task}" would remove ${user}`, task);
  if (!planned || (planned.id === 0 && !planned.isNew)) return undefined;
  forecast.approximate(`it runs as ${user}, whose account "${task}" would ${planned.isNew ? 'make' : 'change'}`, task);
  return { user, planned, task, shell: planned.isNew ? { ...shell, become: { ...become, user: 'nobody' } } : shell };
}

export function plannedIdentity(real: Account, { user, planned }: PlannedLogin): Account {
  const { id: uid, gid = real.gid, home = real.home } = planned;
  const env = new Map(real.env).set('HOME', home).set('USER', user).set('LOGNAME', user);
  return { ...real, user, uid, gid, home, env };
}

/** A `become` that fails now may work in the run, once its user, its program or its rule is there. */
export function doubtRefusal(forecast: Forecast, { become }: ShellOptions, error: unknown): void {
  if (!become || !(error instanceof RunnerError) || error.code !== 'become-failed') return;
  forecast.dependOn(['package:*', 'user:*', 'group:*', 'file:/etc/sudoers*', 'file:/etc/doas*', 'file:/etc/pam.d/*']);
}
