import { arg, defineModule, fail, sh, type ArgsOf, type Host, type Outcome, type Script } from 'playbook-runner';
import { declareIrreversible } from '../../shared/irreversible.ts';
import { HostProbe, Stopwatch, tryHost } from './polling.ts';

const specs = {
  reboot_timeout: arg.int({
    default: 600,
    aliases: ['reboot_timeout_sec'],
    doc: 'How many seconds to wait for the boot, and again for test_command.',
  }),
  connect_timeout: arg.int({
    aliases: ['connect_timeout_sec'],
    doc: 'How many seconds the first try to connect may take.',
  }),
  pre_reboot_delay: arg.int({
    default: 0,
    aliases: ['pre_reboot_delay_sec'],
    doc: 'The seconds of warning, rounded down to minutes.',
  }),
  post_reboot_delay: arg.int({
    default: 0,
    aliases: ['post_reboot_delay_sec'],
    doc: 'How many seconds to wait before the first try.',
  }),
  test_command: arg.string({ default: 'whoami', doc: 'A shell command that succeeds once the host is ready.' }),
  msg: arg.string({ default: 'Reboot initiated by Ansible', doc: 'The warning for those who are logged in.' }),
  search_paths: arg.list(arg.string(), {
    default: ['/sbin', '/bin', '/usr/sbin', '/usr/bin', '/usr/local/sbin'],
    doc: 'The only folders in which the program is sought.',
  }),
  boot_time_command: arg.string({ doc: 'A shell command that prints something else after each boot.' }),
  reboot_command: arg.string({
    doc: 'The command, in place of shutdown. msg and pre_reboot_delay then have no effect.',
  }),
};

type Args = ArgsOf<typeof specs>;

/** A container shares its kernel's boot_id, but its first process starts anew. */
const BOOT_ID = sh`if [ -d /proc/sys/kernel ]
  then cat /proc/sys/kernel/random/boot_id && { sed 's/.*) //' /proc/1/stat | cut -d ' ' -f 20; } 2>/dev/null
  else /sbin/sysctl -n kern.boottime; fi`;

export default defineModule({
  name: 'reboot',
  summary: 'Restart the host, and wait until it is back.',
  args: specs,
  returns: { rebooted: 'Whether the host was told to restart.', elapsed: 'The seconds that it took.' },
  notes: [
    'It refuses a local connection, which would restart the controller.',
    "By default a boot is known by the kernel's boot_id and the start of process 1, so a container's restart counts too.",
    'A host without shutdown, such as Alpine, is restarted with reboot.',
  ],
  example: `- reboot:
    reboot_timeout: 300
    test_command: systemctl is-active nginx`,
  runsInCheckMode: true,
  declaresChanges: true,
  async preview({ reboot_command }, host) {
    await refuseController(host);
    return { command: reboot_command ?? 'reboot' };
  },
  async run(args, host, task): Promise<Outcome> {
    const { check, signal } = task;
    await refuseController(host);
    if (!check)
      await declareIrreversible('the reboot', 'it cannot be taken back, and undo does not reboot again', host, task);
    return { result: { changed: true, rebooted: true, elapsed: check ? 0 : await reboot(host, args, signal) } };
  },
});

async function refuseController(host: Pick<Host, 'route'>): Promise<void> {
  if ((await host.route()).transport === 'local') {
    fail('Running reboot with local connection is refused, since the host is the controller', {
      elapsed: 0,
      rebooted: false,
    });
  }
}

/** Gives the seconds that it took. */
async function reboot(host: Host, args: Args, signal: AbortSignal): Promise<number> {
  const bootId = args.boot_time_command ? sh.raw(args.boot_time_command) : BOOT_ID;
  const { rc, stdout: before, stderr } = await host.run(bootId, { ok: 'any' });
  if (rc !== 0)
    fail(`reboot: failed to get the time of boot, as its command exited with ${rc}: ${stderr}`, { rebooted: false });
  const command = await findCommand(args, host);

  const watch = new Stopwatch(signal);
  // The host may go down before it has answered.
  const answer = await tryHost(host, command, args.reboot_timeout);
  if (typeof answer !== 'string' && answer.rc !== 0 && answer.rc <= 128) {
    const output = `${answer.stdout.trim()}, ${answer.stderr.trim()}`;
    fail(`Reboot command failed. Error was: '${output}'`, { rebooted: false, elapsed: watch.elapsed });
  }
  await watch.pause(args.post_reboot_delay);
  await waitForBoot(host, args, watch, bootId, before.trim());
  return watch.elapsed;
}

/** Waits until `bootId` prints something else than `before`, and then for `test_command`. */
async function waitForBoot(host: Host, args: Args, watch: Stopwatch, bootId: Script, before: string): Promise<void> {
  const { reboot_timeout: timeout } = args;
  const probe = new HostProbe(host, args.connect_timeout ?? 10);
  const waitFor = async (what: string, check: Script, accepts: (stdout: string) => boolean): Promise<void> => {
    const done = await watch.until(watch.seconds + timeout, 1, async (left) => {
      const output = await probe.attempt(check, left);
      return output && accepts(output.stdout.trim()) ? true : undefined;
    });
    if (!done) fail(`Timed out waiting for ${what} (timeout=${timeout})`, { rebooted: true, elapsed: watch.elapsed });
  };
  await waitFor('last boot time check', bootId, (now) => now !== '' && now !== before);
  await waitFor('post-reboot test command', sh.raw(args.test_command), () => true);
}

async function findCommand({ reboot_command, search_paths, pre_reboot_delay, msg }: Args, host: Host): Promise<Script> {
  const [, own, rest = ''] = /^\s*(\S+)(.*)$/s.exec(reboot_command ?? '') ?? [];
  if (own?.startsWith('/')) return sh.raw(own + rest);
  const candidates = (own ? [own] : ['shutdown', 'reboot']).flatMap((name) =>
    search_paths.map((folder) => `${folder}/${name}`),
  );
  const { stdout: program } = await host.query(
    sh`for path in ${candidates}; do [ ! -x "$path" ] || { printf %s "$path"; break; }; done`,
  );
  if (!program)
    fail(`Unable to find command "${own ?? 'shutdown'}" in search paths: ${search_paths.join(', ')}`, {
      rebooted: false,
    });
  if (own) return sh`${program}${sh.raw(rest)}`;
  const minutes = Math.floor(Math.max(pre_reboot_delay, 0) / 60);
  return program.endsWith('/shutdown')
    ? sh`${program} -r ${`+${minutes}`} ${msg}`
    : sh`${program} ${minutes > 0 && ['-d', minutes * 60]}`;
}
