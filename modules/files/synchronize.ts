import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { arg, defineModule, fail, sh, splitWords, type ArgsOf, type Host, type Task } from 'playbook-runner';

const follows = (what: string): { doc: string } => ({ doc: `${what} The default follows archive.` });

const specs = {
  src: arg.string({ required: true, doc: 'What to copy. With a final slash, only what the folder holds.' }),
  dest: arg.string({ required: true, doc: 'Where it goes.' }),
  mode: arg.choice(['pull', 'push'], { default: 'push', doc: 'push copies to the host, and pull from it.' }),
  archive: arg.bool({
    default: true,
    doc: 'Copy folders whole, and keep links, permissions, times, owners and groups.',
  }),
  recursive: arg.bool(follows('Go into folders.')),
  links: arg.bool(follows('Copy links as links.')),
  perms: arg.bool(follows('Keep permissions.')),
  times: arg.bool(follows('Keep times.')),
  owner: arg.bool(follows('Keep owners.')),
  group: arg.bool(follows('Keep groups.')),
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

const CHANGE_MARK = '<<CHANGED>>';
const ARCHIVE_PARTS = ['recursive', 'links', 'perms', 'times', 'owner', 'group'] as const;

/** How rsync gets from where it runs to the host. */
interface Way {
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
  // Only rsync can tell what it would change.
  runsInCheckMode: true,
  async run(args, host, task) {
    const isDelegated = task.delegated;
    const way = isDelegated ? wayFromDelegate(args, host, task) : await wayFromController(args, host);
    const near = (path: string, isSource: boolean): Promise<string> | string =>
      isDelegated ? host.expand(path) : onController(path, isSource, task);
    const far = async (path: string): Promise<string> => (way.prefix ? way.prefix + path : near(path, false));
    const place = (path: string, isFar: boolean, isSource: boolean): Promise<string> | string => {
      if (/^[^/]*:/.test(path)) return path;
      return isFar ? far(path) : near(path, isSource);
    };
    const ends = [
      await place(args.src, args.mode === 'pull', true),
      await place(args.dest, args.mode === 'push', false),
    ];
    const words = [
      'rsync',
      ...optionsOf(args, task.check),
      ...way.options,
      ...splitWords(args.rsync_opts.join(' ')),
      `--out-format=${CHANGE_MARK}%i %n%L`,
      '--',
      ...ends,
    ];
    const cmd = sh`${words}`.text;
    const { rc, stdout, stderr } = isDelegated
      ? await host.run(sh`${words}`, { ok: 'any' })
      : await runHere(words, way.env, task);
    if (rc !== 0) fail(stderr, { rc, cmd });
    const changes = stdout.split('\n').filter((line) => line.startsWith(CHANGE_MARK));
    // With link_dest, a line that starts with a dot is a file that was only linked.
    const changed = changes.some((line) => args.link_dest.length === 0 || line[CHANGE_MARK.length] !== '.');
    const msg = stdout.replaceAll(CHANGE_MARK, '');
    return {
      result: { changed, msg, rc, cmd, stdout_lines: msg.split('\n').filter(Boolean) },
      differences: changed ? [{ subject: args.dest, note: msg }] : [],
    };
  },
});

function optionsOf(args: Args, check: boolean): string[] {
  const parts = ARCHIVE_PARTS.map((part) =>
    args.archive ? args[part] === false && `--no-${part}` : args[part] && `--${part}`,
  );
  const options = [
    args.delay_updates && ['--delay-updates', '-F'],
    args.compress && '--compress',
    args.rsync_timeout > 0 && `--timeout=${args.rsync_timeout}`,
    check && '--dry-run',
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

function onController(path: string, isSource: boolean, task: Task): string {
  const expanded = path.replace(/^~(?=\/|$)/, homedir);
  const found =
    isSource && !expanded.startsWith('/') ? task.findFile(expanded, 'files') : resolve(task.playbookFolder, expanded);
  return found.replace(/(?<=.)\/+$/, '') + (path.endsWith('/') ? '/' : '');
}

async function wayFromController(args: Args, host: Host): Promise<Way> {
  const {
    transport,
    remoteShell: [program, ...rest],
    become,
  } = await host.route();
  if (program === undefined) return { options: [], prefix: '' };
  const isSsh = transport.includes('ssh');
  const shell = [program, ...(isSsh ? sshOptions(args.dest_port, args.private_key) : []), ...rest];
  const rsync = sh`${become} ${sh.raw(args.rsync_path ?? 'rsync')}`.text.trim();
  // rsync adds a host name, which the route has already, and a command that it expects a shell to read.
  const env = { RUNNER_RSH: sh`exec ${shell} ${sh.raw(isSsh ? '"$@"' : 'sh -c "$*"')}`.text };
  return { options: [`--rsh=sh -c 'shift; eval "$RUNNER_RSH"' rsh`, `--rsync-path=${rsync}`], prefix: 'host:', env };
}

function sshOptions(port: number | string | undefined, key: string | undefined): string[] {
  return [...(port === undefined ? [] : ['-o', `Port=${port}`]), ...(key === undefined ? [] : ['-i', key])];
}

function wayFromDelegate(args: Args, delegate: Host, task: Task): Way {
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

async function runHere(
  [program, ...words]: readonly string[],
  env: Way['env'],
  task: Task,
): Promise<{ rc: number; stdout: string; stderr: string }> {
  const signal = task.check ? task.signal : task.beginChange();
  const child = spawn(program!, words, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    // The terminal's Ctrl-C must not reach it: the run decides how it ends.
    detached: true,
    signal,
  });
  const ended = new Promise<number>((done, failed) => child.on('error', failed).on('close', (code) => done(code ?? 1)));
  try {
    const [rc, stdout, stderr] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
    return { rc, stdout, stderr };
  } catch (error) {
    signal.throwIfAborted();
    fail(`rsync could not be started on the controller: ${(error as Error).message}`);
  }
}
