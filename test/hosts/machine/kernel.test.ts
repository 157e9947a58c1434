// The modules that change the kernel, on one that is the machine's own.
import { beforeAll, expect, test } from 'vitest';
import { scratchProject, type LabMachine } from '../../system/support/lab.ts';
import { changes, converges, fails, keeps, playSteps, prints, type Step } from '../../unit/modules/system/steps.ts';
import { resultsOf } from '../../unit/plan/support.ts';
import { bootEnforcing, PATIENT } from './support.ts';

let machine: LabMachine;

beforeAll(async () => {
  machine = await bootEnforcing();
  await machine.sh('mke2fs -q -t ext4 /var/disk 8M && mount -o loop /var/disk /mnt && umount /mnt && iptables -S');
});

function play(steps: Step[]) {
  const project = scratchProject({ inventory: machine.inventoryLine() });
  const patient = { write: project.write.bind(project), play: (args: string[]) => project.play(args, PATIENT) };
  return playSteps(patient, steps);
}

const sysctl = (name: string, value: unknown, more = {}) => ({ sysctl: { name, value, ...more } });
const DISK = { path: '/srv/disk', src: '/var/disk', fstype: 'ext4', opts: 'loop,noexec', state: 'mounted' };
const MEMORY = { path: '/srv/memory', src: 'tmpfs', fstype: 'tmpfs', opts: 'nofail', state: 'mounted' };
const RULE = { chain: 'INPUT', protocol: 'tcp', destination_port: 9, jump: 'REJECT', reject_with: 'tcp-reset' };
/** None of them is listed by auditctl as it is written here. */
const RULES = [
  '-w /etc/hosts -k hosts',
  '-a exit,always -F arch=b64 -S fchmod -S chmod -F auid!=unset -F uid=deploy -k m',
  '-a always,exit -F arch=b32 -S 15 -F auid!=root -F gid=daemon -F exit=-13',
  '-a always,exit -F arch=b64 -S chmod -F a1=448 -F uid=1',
];
const audit = (rules: string[], more = {}) => ({ audit: { rules, ...more } });

test('a plan foresees their changes, and undo takes them back', async () => {
  const tasks = [
    sysctl('net.ipv4.ip_local_port_range', '20000 60000'),
    { modprobe: { name: 'dummy', params: 'numdummies=1', persistent: 'present' } },
    { mount: DISK },
    { iptables: { chain: 'FORWARD', jump: 'RETURN' } },
    audit(RULES.slice(0, 1)),
  ];
  const twice = [...tasks, ...tasks].map((task, index) => ({ name: `task ${index}`, ...task }));
  const project = scratchProject({
    inventory: machine.inventoryLine('root', 'a'),
    'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: twice }]),
  });
  const snapshot = () =>
    machine.sh(`sysctl net.ipv4.ip_local_port_range; grep -c dummy /proc/modules; grep /srv/disk /proc/mounts; iptables -S; auditctl -l
      cd /etc; cat fstab sysctl.conf; ls modprobe.d modules-load.d audit/rules.d /srv`);
  const before = await snapshot();
  const expected = [...tasks.map(() => 'changed'), ...tasks.map(() => 'ok')];
  const planned = Object.values((await resultsOf(project)).statuses);
  // A plan has no model of the kernel's audit rules.
  expect.soft(planned).toEqual([...expected.slice(0, -1), 'unknown']);
  expect.soft(await snapshot()).toBe(before);
  expect(Object.values((await project.play(['--undoable'], PATIENT)).statuses())).toEqual(expected);
  const undo = await project.runner(['undo'], PATIENT);
  expect(await snapshot(), undo.stdout).toBe(before);
  undo.succeeded();
});

test('sysctl, modprobe, mount and iptables', async () => {
  await play([
    fails(sysctl('vm.swappiness', 'much', { sysctl_set: true }), /Invalid argument/),
    fails(sysctl('net.bridge.bridge-nf-call-iptables', 0, { sysctl_set: true }), /No such file/),
    converges({ modprobe: { name: 'br_netfilter', persistent: 'present' } }),
    converges(sysctl('net.bridge.bridge-nf-call-iptables', false, { sysctl_set: true })),
    converges(sysctl('vm.swappiness', 7)),
    changes({ command: 'sysctl vm.swappiness=8' }),
    changes(sysctl('vm.swappiness', 7)),
    keeps({ modprobe: { name: 'ext4' } }),
    fails({ modprobe: { name: 'made-up' } }, /not found/),
    // The policy confines modprobe. A command that names a package manager has relays of its own.
    prints('modprobe --version', /^kmod/),
    prints('modprobe --version; apt-get --version >/dev/null', /^kmod/),
    fails({ modprobe: { name: 'bridge', state: 'absent' } }, /in use/),
    converges({ modprobe: { name: 'dummy', params: 'numdummies=2' } }),
    prints('cat /proc/sys/vm/swappiness; cd /sys/class/net; echo dummy*', '7\ndummy0 dummy1'),
    converges({ modprobe: { name: 'dummy', state: 'absent' } }),
    converges({ mount: { ...DISK, opts: 'loop' } }),
    converges({ mount: DISK }),
    prints('grep /srv/disk /proc/mounts', /^\/dev\/loop\d \/srv\/disk ext4 .*noexec/),
    // The policy would refuse that one at boot.
    converges({ mount: { ...DISK, state: 'absent' } }),
    converges({ mount: MEMORY }),
    converges({ iptables: RULE }),
    prints("bash -c ': </dev/tcp/127.0.0.1/9' 2>/dev/null; iptables -v -S INPUT 1", /--dport 9 -c 1 60 -j REJECT/),
  ]);
});

test('a confined program is heard when a job of the login shares its output', async () => {
  await machine.sh(`touch busy; cp .bashrc bashrc; echo '[ -e /root/busy ] && rm /root/busy && (sleep 60 &)' >.bashrc`);
  try {
    await play([fails({ modprobe: { name: 'made-up' } }, /not found/), keeps({ modprobe: { name: 'bridge' } })]);
  } finally {
    await machine.sh('mv bashrc .bashrc');
  }
});

test('audit', async () => {
  await play([
    converges(audit(RULES), { loaded: true, missing_rules: [] }),
    prints('touch /etc/hosts; sleep 2; grep -c \'key="hosts"\' /var/log/audit/audit.log', /^[1-9]/),
    fails(audit([...RULES, '-w /none/such/file -k none']), /could not be loaded[^]*previous rules are back/),
    keeps(audit(RULES, { state: 'verified' })),
    changes({ command: 'auditctl -D' }),
    fails(audit(RULES, { state: 'verified' }), /./),
    changes(audit(RULES), { rules_changed: false, loaded: true }),
    changes({ command: 'auditctl -e 2' }),
    changes(audit(RULES.slice(0, 1)), { loaded: false, reboot_required: true }),
  ]);
});

test('reboot, after which what the tests above made to last is in effect', async () => {
  const bootId = 'cat /proc/sys/kernel/random/boot_id';
  // Debian's policy keeps logind from scheduling a shutdown. The next boot is enforcing again.
  const before = await machine.sh(`setenforce 0; ${bootId}`);
  await play([
    changes(
      { reboot: { reboot_timeout: 1200, test_command: 'systemctl is-system-running --wait; true' } },
      { rebooted: true },
    ),
    keeps({ modprobe: { name: 'br_netfilter', persistent: 'present' } }),
    keeps(sysctl('net.bridge.bridge-nf-call-iptables', 0)),
    keeps(sysctl('vm.swappiness', 7)),
    keeps({ mount: MEMORY }),
    keeps(audit(RULES.slice(0, 1)), { reboot_required: false, active_rules: ['-w /etc/hosts -p rwxa -k hosts'] }),
    changes({ iptables: RULE }),
  ]);
  expect(await machine.sh(bootId)).not.toBe(before);
});
