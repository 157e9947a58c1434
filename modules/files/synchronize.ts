import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { arg, defineModule, defineStage, fail, sh, splitWords, inspectFile } from 'playbook-runner';
import type { ArgsOf, Inverse, Plan, ReadOnlyHost, Stage, Task } from 'playbook-runner';
import { unknownOptions, unsynchronize } from './synchronize-inverse.ts';
import { commandOf, dryRun, rsync, type Report, type Transfer } from './synchronize-rsync.ts';
import { absolute, resourcesBelow, withoutFinalSlash } from './shared/paths.ts';

const likeArchive = (what: string): { doc: string } => ({ doc: `${what} The default follows archive.` });

const specs = {
  src: arg.string({ required: true, doc: 'What to copy. With a final slash, only what the folder holds.' }),
  dest: arg.string({ required: true, doc: 'Where it goes.' }),
  mode: arg.choice(['pull', 'push'], { default: 'push', doc: 'push copies to the host, and pull from it.' }),
  archive: arg.bool({
    default: true,
    doc: 'Copy folders whole, and keep links, permissions, times, owners and groups.',
  }),
  recursive: arg.bool(likeArchive('Go into folders.')),
  links: arg.bool(likeArchive('Copy links as links.')),
  perms: arg.bool(likeArchive('Keep permissions.')),
  times: arg.bool(likeArchive('Keep times.')),
  owner: arg.bool(likeArchive('Keep owners.')),
  group: arg.bool(likeArchive('Keep groups.')),
  checksum: arg.bool({ default: false, doc: 'Compare by checksum, not by time and size.' }),
  compress: arg.bool({ default: true, doc: 'Compress on the way.' }),
  copy_links: arg.bool({ default: false, doc: 'Copy what links lead to.' }),
  delay_updates: arg.bool({ default: true, doc: 'Put all files in place at the end.' }),
  delete: arg.bool({ default: false, doc: 'Remove from dest what src does not have.' }),
  dirs: arg.bool({ default: false, doc: 'Copy folders without what they hold.' }),
  existing_only: arg.bool({ default: false, doc: 'Create no new files.' }),
  partial: arg.bool({ default: false, doc: 'Keep the part of a file that arrived.' }),
  link_dest: arg.list(arg.string(), {
    default: [],
    doc: 'Folders whose unchanged files are hard-linked instead of copied.',
  }),
  rsync_opts: arg.list(arg.string(), {
    default: [],
    doc: 'Further options for rsync, split into words as a shell would.',
  }),
  rsync_path: arg.string({ doc: 'The command that starts rsync on the host.' }),
  rsync_timeout: arg.int({ default: 0, doc: 'Give up after this many silent seconds.' }),
  dest_port: arg.int({ doc: "The SSH port, if it is not the connection's." }),
  private_key: arg.string({ doc: "An SSH key to use besides the connection's." }),
  set_remote_user: arg.bool({ default: true, doc: "With delegate_to, log in as the inventory's user for the host." }),
  verify_host: arg.bool({ default: false, doc: "With delegate_to, check the host's key." }),
  use_ssh_args: arg.bool({
    default: false,
    doc: "With delegate_to, pass on the host's ansible_ssh_common_args and their kin.",
  }),
  ssh_connection_multiplexing: arg.bool({ default: false, doc: 'With delegate_to, let ssh share a connection.' }),
};

type Args = ArgsOf<typeof specs>;

interface State {
  readonly transfer: Transfer;
  /** The destination, if it is on the task's host. */
  readonly written: string | undefined;
}

const CHANGE_MARK = '<<CHANGED>>';
const ARCHIVE_PARTS = ['recursive', 'links', 'perms', 'times', 'owner', 'group'] as const;

/** How rsync gets from where it runs to the host. */
interface Connection {
  readonly options: readonly string[];
  /** What goes before a path on the host. */
  readonly prefix: string;
  readonly env?: Readonly<Record<string, string>>;
}

export default defineModule({
  name: 'synchronize',
  summary: 'Copy files to or from the host with rsync, which both ends need.',
  args: specs,
  returns: {
    cmd: 'The command that ran.',
    rc: 'Its exit code.',
    msg: 'What it changed.',
    stdout_lines: 'The same, as a list.',
  },
  notes: [
    'A relative link_dest starts from dest, as rsync has it. Ansible starts it from the folder that rsync runs in.',
    "From the controller, rsync connects with the system's ssh and the settings of the connection. The host's key is checked as for any task; Ansible does not check it.",
    'A login or become password cannot be passed on to rsync, and its ssh has no terminal: load a key with a passphrase into an agent.',
  ],
  example: `- ansible.posix.synchronize:
    src: public/
    dest: /var/www/site
    delete: true`,
  async read(args, host, task): Promise<State> {
    const onController = !task.delegated;
    const {
      options,
      prefix,
      env = {},
    } = onController
      ? await connectionFromController(args, host)
      : await task.rendering(() => connectionFromDelegate(args, host, task));
    const operand = async (path: string, isOnHost: boolean, isSource: boolean): Promise<string> => {
      if (/^[^/]*:/.test(path)) return path;
      if (isOnHost && prefix) return prefix + path;
      return onController ? controllerPath(path, isSource && !isOnHost, task) : host.expand(path);
    };
    const transfer = {
      source: await operand(args.src, args.mode === 'pull', true),
      destination: await operand(args.dest, args.mode === 'push', false),
      options: [
        ...optionsOf(args),
        ...options,
        ...splitWords(args.rsync_opts.join(' ')),
        `--out-format=${CHANGE_MARK}%i %n%L`,
      ],
      onController,
      env,
    };
    const isToHost = (prefix === '' || (onController && args.mode === 'push')) && !/^[^/]*:/.test(args.dest);
    const written = isToHost ? transfer.destination.slice(prefix.length) : undefined;
    return {
      transfer: host.forecast ? { ...transfer, foreseen: { writes: written ? [written] : [] } } : transfer,
      written,
    };
  },
  plan(args, state, task): Plan {
    const { transfer } = state;
    if (transfer.foreseen) return { changes: [], next: foreseeTransfer(args, transfer, task) };
    if (task.undoable && !task.check) return { changes: [], next: undoableTransfer(args, state, task) };
    return planTransfer(args, transfer, task);
  },
});

function planTransfer(args: Args, transfer: Transfer, task: Task, undo?: Inverse[]): Plan {
  const operation = { ...rsync.plan(transfer), undo };
  const plan = (report: Report): Plan => planFromReport(args, report);
  return {
    changes: [operation],
    result: { changed: false },
    next: defineStage({ read: (_, outputOf) => outputOf(operation)!, plan }),
    preview: defineStage({ read: (host) => dryRun(host, transfer, task.signal), plan }),
  };
}

/** If the dry run finds nothing to do, it takes the place of the transfer. */
function undoableTransfer(args: Args, { transfer, written }: State, task: Task): Stage {
  return defineStage({
    slow: true,
    read: (host) =>
      Promise.all([
        dryRun(host, transfer, task.signal),
        written === undefined ? undefined : placeOnHost(written, transfer, host),
      ]),
    plan([report, dest]) {
      const [lines, options] = [itemsOf(report.stdout), splitWords(args.rsync_opts.join(' '))];
      if (lines.length === 0 && report.rc === 0 && unknownOptions(options).length === 0)
        return planFromReport(args, { ...report, cmd: commandOf(transfer) });
      const elsewhere = { subject: args.dest, irreversible: 'it is not on the host where the task ran' };
      const unlisted = {
        subject: args.dest,
        irreversible: "rsync's dry run failed, so not all that it changed is known",
      };
      const undo = dest
        ? [...unsynchronize(dest, lines, options), ...(report.rc === 0 ? [] : [unlisted])]
        : [elsewhere];
      return planTransfer(args, transfer, task, undo);
    },
  });
}

/** An rsync that is reached over SSH starts in the login's folder, as the host's shell does. */
async function placeOnHost(path: string, { destination }: Transfer, host: ReadOnlyHost): Promise<string> {
  if (path === destination) return absolute(host, path);
  return absolute(host, /^~[^/]/.test(path) ? await host.expand(path) : path.replace(/^~/, '.'));
}

function itemsOf(stdout: string): string[] {
  return stdout.split('\n').flatMap((line) => (line.startsWith(CHANGE_MARK) ? [line.slice(CHANGE_MARK.length)] : []));
}

/** rsync's dry run sees the real host, so it counts only where no planned change bears on the host's side. */
function foreseeTransfer(args: Args, transfer: Transfer, task: Task): Stage {
  return defineStage({
    async read(host) {
      const forecast = host.forecast!;
      const own = await absolute(host, await host.expand(args.mode === 'push' ? args.dest : args.src));
      const [report] = await Promise.all([
        dryRun(host, transfer, task.signal),
        inspectFile(host, own, { uses: ['kind'] }),
      ]);
      forecast.dependOn(report.rc === 0 && transfer.onController ? resourcesBelow(own) : undefined);
      return { report, mayDiffer: forecast.isDoubted };
    },
    plan({ report, mayDiffer }) {
      const plan = planFromReport(args, report);
      return { ...plan, changes: mayDiffer || plan.result?.changed ? [rsync.plan(transfer)] : [] };
    },
  });
}

function planFromReport({ dest, link_dest }: Args, { rc, cmd, stdout, stderr }: Report): Plan {
  if (rc !== 0) fail(stderr, { rc, cmd });
  // With link_dest, a line that starts with a dot is a file that was only linked.
  const changed = itemsOf(stdout).some((line) => link_dest.length === 0 || !line.startsWith('.'));
  const msg = stdout.replaceAll(CHANGE_MARK, '');
  return {
    changes: [],
    result: { changed, msg, rc, cmd, stdout_lines: msg.split('\n').filter(Boolean) },
    differences: changed ? [{ subject: dest, note: msg }] : [],
    diff: (asked) => (asked ? { prepared: msg } : undefined),
  };
}

function optionsOf(args: Args): string[] {
  const parts = ARCHIVE_PARTS.map((part) =>
    args.archive ? args[part] === false && `--no-${part}` : args[part] && `--${part}`,
  );
  const options = [
    args.delay_updates && ['--delay-updates', '-F'],
    args.compress && '--compress',
    args.rsync_timeout > 0 && `--timeout=${args.rsync_timeout}`,
    args.delete && '--delete-after',
    args.existing_only && '--existing',
    args.checksum && '--checksum',
    args.archive && '--archive',
    ...parts,
    args.copy_links && '--copy-links',
    args.dirs && '--dirs',
    args.partial && '--partial',
    args.link_dest.length > 0 && ['-H', '-vv', ...args.link_dest.map((folder) => `--link-dest=${folder}`)],
  ];
  return options.flat().filter((option) => typeof option === 'string');
}

function controllerPath(path: string, isSource: boolean, task: Task): string {
  const expanded = path.replace(/^~(?=\/|$)/, homedir);
  const found =
    isSource && !expanded.startsWith('/') ? task.findFile(expanded, 'files') : resolve(task.playbookFolder, expanded);
  return withoutFinalSlash(found) + (path.endsWith('/') ? '/' : '');
}

async function connectionFromController(args: Args, host: ReadOnlyHost): Promise<Connection> {
  const {
    transport,
    remoteShell: [program, ...rest],
    become,
  } = await host.route();
  if (program === undefined) return { options: [], prefix: '' };
  const isSsh = transport.includes('ssh');
  const shell = [program, ...(isSsh ? sshOptions(args.dest_port, args.private_key) : []), ...rest];
  const remoteRsync = sh`${become} ${sh.raw(args.rsync_path ?? 'rsync')}`.text.trim();
  // rsync adds a host name, which the route has already, and a command that it expects a shell to read.
  const env = { RUNNER_RSH: sh`exec ${shell} ${sh.raw(isSsh ? '"$@"' : 'sh -c "$*"')}`.text };
  return {
    options: [`--rsh=sh -c 'shift; eval "$RUNNER_RSH"' rsh`, `--rsync-path=${remoteRsync}`],
    prefix: 'host:',
    env,
  };
}

function sshOptions(port: number | string | undefined, key: string | undefined): string[] {
  return [...(port === undefined ? [] : ['-o', `Port=${port}`]), ...(key === undefined ? [] : ['-i', key])];
}

function connectionFromDelegate(args: Args, delegate: ReadOnlyHost, task: Task): Connection {
  const variable = (...names: string[]): string | undefined =>
    names.map((name) => task.variable(`ansible_${name}`)?.toText()).find(Boolean);
  if (delegate.name === task.hostName || variable('connection') === 'local') return { options: [], prefix: '' };
  const address = variable('ssh_host', 'host') ?? task.hostName;
  const user = args.set_remote_user ? variable('ssh_user', 'user') : undefined;
  const ssh = [
    'ssh',
    ...(args.ssh_connection_multiplexing ? [] : ['-S', 'none']),
    ...sshOptions(
      args.dest_port ?? variable('ssh_port', 'port'),
      args.private_key ?? variable('ssh_private_key_file', 'private_key_file'),
    ),
    ...(args.verify_host ? [] : ['-o', 'StrictHostKeyChecking=no', '-o', 'UserKnownHostsFile=/dev/null']),
    ...(args.use_ssh_args
      ? ['ssh_args', 'ssh_common_args', 'ssh_extra_args'].flatMap((name) => splitWords(variable(name) ?? ''))
      : []),
  ];
  // In rsync's own quoting, a quotation mark is doubled.
  const rsh = ssh.map((word) => `'${word.replaceAll("'", "''")}'`).join(' ');
  const options = [`--rsh=${rsh}`, ...(args.rsync_path ? [`--rsync-path=${args.rsync_path}`] : [])];
  return { options, prefix: `${user ? `${user}@` : ''}${address.includes(':') ? `[${address}]` : address}:` };
}
