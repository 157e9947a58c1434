// Whether SELinux runs, and which policy its configuration names.
import { fail, sh, type Reader } from 'playbook-runner';
import { linesOf, readConfig, type Line } from '../../system/config-lines.ts';
import { plannedValue } from '../../system/setting.ts';

export const CONFIG = '/etc/selinux/config';
export const ENFORCE = '/sys/fs/selinux/enforce';
export const MODE = 'selinux-mode';

export type Mode = 'enforcing' | 'permissive' | 'disabled';

export interface Status {
  readonly mode: Mode;
  readonly policy: string;
}

export function settingIn(lines: readonly Line[], name: string): string | undefined {
  const line = lines.find(({ text }) => text.startsWith(`${name}=`));
  return line?.text.slice(name.length + 1).trim();
}

export async function readStatus(host: Reader): Promise<Status> {
  const [config, { stdout }] = await Promise.all([
    readConfig(host, CONFIG),
    host.query(sh`[ ! -e ${ENFORCE} ] || cat ${ENFORCE}`, { reads: [] }),
  ]);
  const real = stdout === '' || !config.exists ? 'disabled' : stdout === '1' ? 'enforcing' : 'permissive';
  const mode = (plannedValue(host, MODE, 'mode') as Mode | undefined) ?? real;
  return { mode, policy: settingIn(linesOf(config.content), 'SELINUXTYPE') ?? 'targeted' };
}

/** For the modules that fail on a host without SELinux, unless they are told to go on. */
export async function requireSelinux(host: Reader, isOptional: boolean): Promise<Status> {
  const status = await readStatus(host);
  if (status.mode !== 'disabled' || isOptional) return status;
  // A planned change of the configuration and a reboot would turn it on.
  host.forecast?.dependOn([`file:${CONFIG}`]);
  return fail('SELinux is disabled on this host.');
}
