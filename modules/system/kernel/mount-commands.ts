// Asking the kernel what is mounted, and changing that.
import { fail, runProgram, sh, type Host, type Reader, type Script } from 'playbook-runner';
import { unescapeField, withoutFinalSlash, type Entry } from './fstab.ts';

export interface Mounted {
  /** Whether it is `src` that is mounted there. */
  readonly isSource: boolean;
}

export async function findMount(host: Reader, path: string, src = ''): Promise<Mounted | undefined> {
  const { stdout } = await host.query(sh`cd -P -- ${path} 2>/dev/null && printf %s "$PWD"; printf '\0'
[ ! -L ${src} ] || printf %s "$(readlink -f -- ${src})"; printf '\0'
[ ! ${src} -ef ${path} ] || printf bound; printf '\0'; cat /proc/self/mounts`);
  const [folder, device, bound, table = ''] = stdout.split('\0');
  const rows = table.split('\n').map((row) => row.split(' ').map(unescapeField));
  const [source] = rows.findLast(([, point]) => point === (folder || withoutFinalSlash(path))) ?? [];
  return source === undefined ? undefined : { isSource: bound === 'bound' || source === src || source === device };
}

/** How `mount` learns what to do: from a table, or for `ephemeral` from its command line. */
export interface Order {
  readonly entry: Entry;
  readonly fstab: string | undefined;
  readonly state: string;
}

function operands({ entry: { src, name, fstype, opts }, fstab, state }: Order): Script {
  if (state === 'ephemeral') return sh`-t ${fstype} ${opts !== 'defaults' && ['-o', opts]} -- ${src} ${name}`;
  return sh`${fstab !== undefined && fstab !== '/etc/fstab' && ['-T', fstab]} -- ${name}`;
}

async function attempt(host: Host, command: Script, doing: string): Promise<void> {
  const { rc, stdout, stderr } = await runProgram(host, command, { ok: 'any' });
  if (rc !== 0) fail(`Error ${doing}: ${stdout}${stderr}`);
}

export function mount(host: Host, order: Order): Promise<void> {
  return attempt(host, sh`mount ${operands(order)}`, `mounting ${order.entry.name}`);
}

export function unmount(host: Host, name: string): Promise<void> {
  return attempt(host, sh`umount -- ${name}`, `unmounting ${name}`);
}

/** What cannot be remounted is mounted afresh, unless that would lose `extra` options which no table has. */
export async function remount(host: Host, order: Order, extra?: string): Promise<void> {
  const { name } = order.entry;
  // BusyBox remounts with the options that are in force, and never looks at the table.
  const fromTable =
    (await host.account()).tools === 'busybox' && order.state === 'mounted' ? `rw,${order.entry.opts}` : undefined;
  const command = sh`mount -o ${['remount', extra ?? fromTable].filter(Boolean).join(',')} ${operands(order)}`;
  if (extra) return attempt(host, command, `remounting ${name}`);
  if ((await runProgram(host, command, { ok: 'any' })).rc === 0) return;
  await unmount(host, name);
  await mount(host, order);
}
