import {
  arg,
  defineModule,
  defineStage,
  fail,
  inspectFile,
  planCommand,
  planFile,
  planFolder,
  planRemoval,
  sh,
} from 'playbook-runner';
import type { ArgsOf, Change, Plan, RemoteFile, Stage, Task } from 'playbook-runner';
import { linesOf, planLines, readConfig, type Line } from '../config-lines.ts';
import { undoFolder } from '../undo/folders.ts';
import { withEntry, withoutEntry, type Entry } from './fstab.ts';
import { changeMount, findMount, type MountChange, type Mounted } from './mount-commands.ts';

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
    'Only Linux hosts are supported. It has been tested with tmpfs, bind mounts and ext4 on a loop device, and with no network file system.',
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
      inspectFile(host, path, { uses: [] }),
      findMount(host, path, src),
    ]);
    // Whatever is not known of a mount point, it is there.
    const unsure = mounted ? undefined : point.unknown?.kind;
    if (unsure) host.forecast!.doubt(`it is not known what "${unsure}" leaves at ${path}`, unsure);
    return { table, point, mounted };
  },
  plan(args, state, task) {
    const entry = entryOf(args, task);
    const result = {
      ...entry,
      fstab: state.table.path,
      boot: args.boot || args.state === 'ephemeral' ? 'yes' : 'no',
      backup_file: '',
    };
    return { ...planMount(args, state, entry), result };
  },
});

function entryOf({ path, src, fstype, opts, dump, passno, boot, state }: Args, task: Task): Entry {
  if (DESCRIBED.state.includes(state) && !(path && src && fstype)) fail('path, src and fstype cannot be empty');
  const options = (opts || 'defaults').split(',');
  if (boot && options.includes('noauto')) task.warn("Ignore the 'boot' due to noauto in opts.");
  if (!boot && !options.includes('noauto') && state !== 'ephemeral') options.push('noauto');
  return { src, name: path, fstype, opts: options.join(','), dump: dump || '0', passno: passno || '0' };
}

function planMount(args: Args, state: State, entry: Entry): Plan {
  const { table, point, mounted } = state;
  const { path, backup } = args;
  const change = (wanted: MountChange['wanted']): Change =>
    changeMount.plan({
      entry,
      fstab: args.fstab,
      state: args.state,
      wasMounted: Boolean(mounted),
      wasVolatile: mounted?.isVolatile,
      wanted,
    });
  const write = (edit: (lines: Line[], entry: Entry) => Line[]): Change[] =>
    planLines(table, edit(linesOf(table.content), entry), {
      backup,
      createParents: true,
      report: (done) => ({ backup_file: done.backup ?? '' }),
    });
  const unmounting = mounted ? [change('unmounted')] : [];
  const mounting = (writes: Change[]): Plan => ({
    changes: [
      ...writes,
      ...(point.exists ? [] : planFolder(point, { report: () => ({}) })),
      change(mounted ? 'remounted' : 'mounted'),
    ],
    rescue: () => undoStage(state, writes),
  });
  switch (args.state) {
    case 'present':
      return { changes: write(withEntry) };
    case 'absent_from_fstab':
      return { changes: write(withoutEntry) };
    case 'unmounted':
      return { changes: unmounting };
    case 'absent': {
      const writes = write(withoutEntry);
      const shown = { subject: path, before: { state: 'directory' }, after: { state: 'absent' } };
      const undo = [undoFolder(path)];
      const removal = point.kind === 'directory' ? [planCommand({ ...shown, script: sh`rmdir -- ${path}`, undo })] : [];
      return { changes: writes.length > 0 ? [...unmounting, ...writes, ...removal] : [] };
    }
    case 'remounted':
      return { changes: [change('remounted')] };
    case 'ephemeral':
      if (mounted?.isSource === false) fail(`Another source than ${args.src} is mounted on ${path}. Unmount it first.`);
      return mounting([]);
    case 'mounted': {
      const writes = write(withEntry);
      return mounted && writes.length === 0 ? { changes: [] } : mounting(writes);
    }
  }
}

/** An entry that cannot be mounted could stop the next boot, so a failure puts the table back. */
function undoStage({ table: { path, content }, point }: State, [write]: Change[]): Stage {
  const made = [...point.parent.missing, point.path].toReversed();
  const removal = point.exists
    ? []
    : [planCommand({ subject: point.path, script: sh`rmdir -- ${made}`, ok: 'any', undo: [] })];
  return defineStage({
    read: (host, outputOf) => (write && outputOf(write) ? readConfig(host, path) : undefined),
    plan: (now) => ({
      changes: [...(now ? (content ? planFile(now, { content }) : planRemoval(now)) : []), ...removal],
    }),
  });
}
