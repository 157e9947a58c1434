import {
  applyChanges,
  arg,
  defineModule,
  fail,
  inspectFile,
  planFile,
  planRemoval,
  sh,
  isUnreachable,
} from 'playbook-runner';
import type { ArgsOf, Change, Host, RemoteFile, Task } from 'playbook-runner';
import { linesOf, planLines, readConfig, type Line } from '../config-lines.ts';
import { applying } from '../../shared/programs.ts';
import { withEntry, withoutEntry, type Entry } from './fstab.ts';
import { findMount, mount, remount, unmount, type Mounted, type Order } from './mount-commands.ts';

const DESCRIBED = { state: ['mounted', 'present', 'ephemeral'] };

const specs = {
  path: arg.path({ required: true, aliases: ['name'], doc: 'The mount point.' }),
  state: arg.choice(['absent', 'absent_from_fstab', 'mounted', 'present', 'unmounted', 'remounted', 'ephemeral'], {
    required: true,
    doc: 'present and absent_from_fstab change only the table; ephemeral, remounted and unmounted only what is mounted; mounted and absent both.',
  }),
  src: arg.path({ requiredIf: DESCRIBED, doc: 'The device, or whatever else is mounted.' }),
  fstype: arg.string({ requiredIf: DESCRIBED, doc: 'The type of file system.' }),
  opts: arg.string({ doc: 'The mount options.' }),
  opts_no_log: arg.bool({ default: false, doc: 'Mask the options in all output.' }),
  dump: arg.string({ default: '0', doc: "The table's fifth field." }),
  passno: arg.string({ default: '0', doc: "The table's sixth field: the order of checks at boot." }),
  boot: arg.bool({ default: true, doc: 'Mount it at boot. Otherwise noauto joins the options.' }),
  fstab: arg.string({ doc: 'The table, if not /etc/fstab.' }),
  backup: arg.bool({ default: false, doc: 'Keep the old table beside it, under a name with the date.' }),
};

type Args = ArgsOf<typeof specs>;

interface State {
  readonly table: RemoteFile;
  readonly point: RemoteFile;
  readonly mounted: Mounted | undefined;
}

export default defineModule({
  name: 'mount',
  summary: 'Mount a file system, and keep its entry in fstab.',
  args: specs,
  returns: {
    name: 'The mount point. The other fields of the entry are returned too.',
    backup_file: 'The backup, if one was made.',
  },
  notes: [
    'Only Linux hosts are supported. It has been tested with tmpfs and bind mounts in a container, and with no block device or network file system.',
    'An entry that leaves out its last fields has their defaults, and is not rewritten for that. Empty opts mean defaults.',
    'A mount point is the same with or without a final slash, and a comment after an entry is kept.',
    'With state absent the entry stays until the file system is unmounted, so a failed task can be run again.',
  ],
  example: `- ansible.posix.mount:
    path: /srv/data
    src: LABEL=data
    fstype: ext4
    opts: noatime
    state: mounted`,
  async read({ path, src, fstab = '/etc/fstab', opts, opts_no_log }, host, task): Promise<State> {
    if (opts && opts_no_log) task.secret(opts);
    const [table, point, mounted] = await Promise.all([
      readConfig(host, fstab),
      inspectFile(host, path),
      findMount(host, path, src),
    ]);
    return { table, point, mounted };
  },
  plan(args, state, task) {
    const entry = entryOf(args, task);
    const result = {
      ...entry,
      fstab: state.table.path,
      boot: entry.opts === (args.opts || 'defaults') ? 'yes' : 'no',
      backup_file: '',
    };
    return { changes: changesFor(args, state, entry), result };
  },
});

function entryOf({ path, src, fstype, opts, dump, passno, boot, state }: Args, task: Task): Entry {
  if (DESCRIBED.state.includes(state) && !(path && src && fstype)) fail('path, src and fstype cannot be empty');
  const options = (opts || 'defaults').split(',');
  if (boot && options.includes('noauto')) task.warn('boot has no effect, because opts has noauto.');
  if (!boot && !options.includes('noauto') && state !== 'ephemeral') options.push('noauto');
  return { src, name: path, fstype, opts: options.join(','), dump: dump || '0', passno: passno || '0' };
}

function changesFor(args: Args, state: State, entry: Entry): Change[] {
  const { table, point, mounted } = state;
  const { path, backup } = args;
  const order = { entry, fstab: args.fstab, state: args.state };
  const write = (edit: (lines: Line[], entry: Entry) => Line[]): Change[] =>
    planLines(table, edit(linesOf(table.content), entry), {
      backup,
      createParents: true,
      report: (done) => ({ backup_file: done.backup ?? '' }),
    });
  const unmounting = mounted ? [transition(state, 'unmounted', (host) => unmount(host, path))] : [];
  switch (args.state) {
    case 'present':
      return write(withEntry);
    case 'absent_from_fstab':
      return write(withoutEntry);
    case 'unmounted':
      return unmounting;
    case 'absent': {
      const writes = write(withoutEntry);
      const removal = point.kind === 'directory' ? [{ subject: path, apply: applying(sh`rmdir -- ${path}`) }] : [];
      return writes.length > 0 ? [...unmounting, ...writes, ...removal] : [];
    }
    case 'remounted':
      return [
        transition(state, 'remounted', (host) =>
          remount(host, order, entry.opts === 'defaults' ? undefined : entry.opts),
        ),
      ];
    case 'ephemeral':
      if (mounted?.isSource === false) fail(`Another source than ${args.src} is mounted on ${path}. Unmount it first.`);
      return [planMounting(state, order, false)];
    case 'mounted': {
      const writes = write(withEntry);
      return mounted && writes.length === 0 ? [] : [...writes, planMounting(state, order, writes.length > 0)];
    }
  }
}

function transition({ point, mounted }: State, after: string, apply: Change['apply']): Change {
  return { subject: point.path, before: { state: mounted ? 'mounted' : 'unmounted' }, after: { state: after }, apply };
}

/** An entry that cannot be mounted could stop the next boot, so a failure puts the table back. */
function planMounting(state: State, order: Order, wroteTable: boolean): Change {
  const { table, point, mounted } = state;
  const made = point.exists ? [] : [...point.parent.missing, point.path];
  return transition(state, mounted ? 'remounted' : 'mounted', async (host: Host) => {
    try {
      if (made.length > 0) await host.run(sh`mkdir -p -- ${point.path}`);
      await (mounted ? remount : mount)(host, order);
    } catch (error) {
      if (isUnreachable(error)) throw error;
      if (wroteTable) await restore(host, table);
      if (made.length > 0) await host.run(sh`rmdir -- ${made.toReversed()}`, { ok: 'any' });
      throw error;
    }
  });
}

async function restore(host: Host, { path, content }: RemoteFile): Promise<void> {
  const now = await readConfig(host, path);
  await applyChanges(content ? planFile(now, { content }) : planRemoval(now), host);
}
