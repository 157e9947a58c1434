// Asking the kernel what is mounted, and changing that.
import { defineOperation, foreseeFiles, runProgram, sh, type Reader, type Script } from 'playbook-runner';
import { withoutFinalSlash } from '../../files/shared/paths.ts';
import { unescapeField, type Entry } from './fstab.ts';
import { undoMount } from './mount-inverse.ts';

export interface Mounted {
  /** Whether it is `src` that is mounted there. */
  readonly isSource: boolean;
  /** Its files are in memory, and go when it is unmounted. */
  readonly isVolatile?: boolean | undefined;
}

/** By mount point: the source, or null once it is unmounted. */
class PlannedMounts extends Map<string, string | null> {}

export async function findMount(host: Reader, path: string, src = ''): Promise<Mounted | undefined> {
  const point = withoutFinalSlash(path);
  host.forecast?.doubtIfUnknown(`mount:${point}`);
  const planned = host.forecast?.model(PlannedMounts).get(point);
  if (planned !== undefined) return planned === null ? undefined : { isSource: planned === src };
  const { stdout } = await host.query(
    sh`cd -P -- ${path} 2>/dev/null && printf %s "$PWD"; printf '\0'
[ ! -L ${src} ] || printf %s "$(readlink -f -- ${src})"; printf '\0'
[ ! ${src} -ef ${path} ] || printf bound; printf '\0'; cat /proc/self/mounts`,
    { reads: [] },
  );
  const [folder, device, bound, table = ''] = stdout.split('\0');
  const rows = table.split('\n').map((row) => row.split(' ').map(unescapeField));
  const [source, , type] = rows.findLast(([, one]) => one === (folder || point)) ?? [];
  if (source === undefined) return undefined;
  const isSource = bound === 'bound' || source === src || source === device;
  return { isSource, isVolatile: type === 'tmpfs' || type === 'ramfs' };
}

export interface MountChange {
  readonly entry: Entry;
  readonly fstab: string | undefined;
  /** The task's `state`. With `ephemeral`, `mount` gets the entry on its command line, and otherwise from the table. */
  readonly state: string;
  readonly wasMounted: boolean;
  readonly wasVolatile?: boolean | undefined;
  readonly wanted: 'mounted' | 'remounted' | 'unmounted';
}

function operands({ entry: { src, name, fstype, opts }, fstab, state }: MountChange): Script {
  if (state === 'ephemeral') return sh`-t ${fstype} ${opts !== 'defaults' && ['-o', opts]} -- ${src} ${name}`;
  return sh`${fstab !== undefined && fstab !== '/etc/fstab' && ['-T', fstab]} -- ${name}`;
}

export const changeMount = defineOperation<MountChange, true>({
  name: 'mount.state',
  resources: ({ entry }) => [`mount:${withoutFinalSlash(entry.name)}`],
  diff: ({ entry, wasMounted, wanted }) => [
    { subject: entry.name, before: { state: wasMounted ? 'mounted' : 'unmounted' }, after: { state: wanted } },
  ],
  async apply(change, host) {
    const {
      entry: { name, opts },
      state,
      wanted,
    } = change;
    if (wanted === 'remounted') {
      const extra = state === 'remounted' && opts !== 'defaults' && opts;
      // BusyBox remounts with the options that are in force, and never looks at the table.
      const fromTable = state === 'mounted' && (await host.account()).tools === 'busybox' && `rw,${opts}`;
      const command = sh`mount -o ${['remount', extra || fromTable].filter(Boolean).join(',')} ${operands(change)}`;
      // What cannot be remounted is mounted afresh, unless that would lose extra options which no table has.
      const { rc } = await runProgram(host, command, { ok: extra ? [0] : 'any', failure: `Error remounting ${name}` });
      if (rc === 0) return true;
    }
    if (wanted !== 'mounted') await runProgram(host, sh`umount -- ${name}`, { failure: `Error unmounting ${name}` });
    if (wanted !== 'unmounted')
      await runProgram(host, sh`mount ${operands(change)}`, { failure: `Error mounting ${name}` });
    return true;
  },
  inverse({ entry: { name }, fstab, wanted, wasVolatile }) {
    const lost = { subject: name, irreversible: 'it is mounted again, but the files that it had in memory are gone' };
    return [undoMount(name, fstab), ...(wanted === 'unmounted' && wasVolatile ? [lost] : [])];
  },
  async foresee({ entry, wanted, wasMounted }, context): Promise<true> {
    const point = withoutFinalSlash(entry.name);
    if (wanted === 'remounted' && wasMounted) return true;
    context.forecast.model(PlannedMounts).set(point, wanted === 'unmounted' ? null : (entry.src ?? ''));
    // Other files come into sight there, in a folder with attributes of its own.
    await foreseeFiles(context, { mayEdit: [point] });
    return true;
  },
});
