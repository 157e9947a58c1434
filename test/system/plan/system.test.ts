// All that reaches the kernel here stays in the host's own network, mount and name namespaces.
import { beforeAll, expect, test } from 'vitest';
import { scratchProject, type LabHost } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { TinyRepository } from '../support/tiny-packages.ts';
import { planAndRun } from './compare.ts';
import { PACKAGES } from './sequences.ts';

/** A task with its status in the plan, and in the run if that is another. */
type Row = [task: object, planned: string, ran?: string];

let host: LabHost;

beforeAll(async () => {
  // This package stands in for cron, which the host has from the start.
  const scheduler = { name: 'scheduler', version: '1.0-1', afterInstall: 'mv /root/crontab /usr/bin' };
  ({ host } = await PackageNode.apt(new TinyRepository([...PACKAGES, scheduler]), { withDebian: true }));
  await host.sh(`mv /usr/bin/crontab /root
    DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install iptables locales tzdata`);
});

async function compare(rows: Row[]): Promise<void> {
  const tasks = rows.map(([task]) => task);
  const outcomes = await planAndRun(host, scratchProject({ inventory: host.inventoryLine() }), tasks);
  const describe = (task: object, planned: string, ran = planned): string =>
    `${planned}/${ran} ${JSON.stringify(task)}`;
  expect(outcomes.map(({ planned, ran }, at) => describe(tasks[at]!, planned.status, ran.status))).toEqual(
    rows.map((row) => describe(...row)),
  );
}

const twice = (task: object): Row[] => [
  [task, 'changed'],
  [task, 'ok'],
];
const holds = (that: string, planned = 'ok'): Row => [{ assert: { that } }, planned, 'ok'];
const unit = (name: string, text: string): Row => [
  { copy: { dest: `/etc/systemd/system/${name}.service`, content: text } },
  'changed',
];

test('a planned account is found, has a home and a key, and can be become', () => {
  const asAda = { become: true, become_user: 'ada' };
  return compare([
    ...twice({ group: { name: 'crew', system: true } }),
    [{ user: { name: 'ada', groups: 'crew', shell: '/bin/bash' }, register: 'ada' }, 'changed'],
    holds("ada.home == '/home/ada' and ada.uid == 1001"),
    [{ user: { name: 'bob', uid: 1001 } }, 'failed'],
    [{ getent: { database: 'passwd' } }, 'ok'],
    holds("getent_passwd.ada == ['x', '1001', '1001', '', '/home/ada', '/bin/bash']"),
    [{ getent: { database: 'group', key: 'crew' } }, 'ok'],
    holds("getent_group.crew[2] == 'ada'"),
    [{ file: { path: '~ada/.bashrc', owner: 'ada', group: 'ada' } }, 'ok'],
    ...twice({ authorized_key: { user: 'ada', key: `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)}` } }),
    [{ copy: { dest: '~/note', content: 'a' }, ...asAda }, 'changed'],
    [{ file: { path: '/home/ada/note', owner: 'ada' } }, 'ok'],
    [{ command: 'touch /tmp/as-ada', check_mode: false, ...asAda }, 'unknown', 'changed'],
    [{ slurp: { src: '/etc/passwd' } }, 'unknown', 'ok'],
    [{ user: { name: 'cyd', generate_ssh_key: true, ssh_key_type: 'ed25519' } }, 'changed'],
    [{ file: { path: '/home/cyd/.ssh/id_ed25519.pub', state: 'absent' } }, 'unknown', 'changed'],
    ...twice({ user: { name: 'ada', state: 'absent', remove: true, force: true } }),
    [{ file: { path: '/home/ada', state: 'absent' } }, 'ok'],
  ]);
});

test('settings are as earlier tasks would leave them, and so are the facts', () => {
  const rule = { chain: 'MINE', protocol: 'tcp', destination_port: 81, jump: 'ACCEPT', chain_management: true };
  const tool = { name: 'tool', link: '/usr/local/bin/tool' };
  const tmpfs = { path: '/mnt/made', src: 'tmpfs', fstype: 'tmpfs' };
  return compare([
    ...twice({ hostname: { name: 'made-up' } }),
    [{ copy: { dest: '/etc/hostname', content: 'made-up\n' } }, 'ok'],
    [{ timezone: { name: 'Asia/Tokyo' } }, 'changed'],
    ...twice({ locale_gen: { name: 'de_DE' } }),
    ...twice({ iptables: rule }),
    [{ iptables: { chain: 'MINE', flush: true } }, 'changed'],
    [{ iptables: { ...rule, state: 'absent' } }, 'ok'],
    ...twice({ alternatives: { ...tool, path: '/bin/true', priority: 10, state: 'present' } }),
    [{ alternatives: { ...tool, path: '/bin/false', priority: 20, state: 'present' } }, 'changed'],
    [{ alternatives: { ...tool, path: '/bin/false' } }, 'ok'],
    ...twice({ alternatives: { ...tool, path: '/bin/true' } }),
    ...twice({ mount: { ...tmpfs, state: 'mounted' } }),
    [{ file: { path: '/etc/ansible/facts.d', state: 'directory' } }, 'changed'],
    [{ copy: { dest: '/etc/ansible/facts.d/site.fact', content: '[a]\nb=c\n' } }, 'changed'],
    [{ setup: {} }, 'ok'],
    holds("ansible_hostname == 'made-up' and ansible_local.site.a.b == 'c' and ansible_os_family == 'Debian'"),
    holds('ansible_fqdn is string', 'unknown'),
    holds('ansible_mounts is sequence', 'unknown'),
  ]);
});

test('a unit takes others along, and a package may bring one', () => {
  const sleeps = '[Service]\nExecStart=/bin/sleep infinity\n';
  return compare([
    unit('once', '[Service]\nType=oneshot\nExecStart=/bin/true\n'),
    unit('helper', sleeps),
    unit('main', `[Unit]\nWants=helper.service\n${sleeps}[Install]\nWantedBy=multi-user.target\n`),
    [{ systemd: { daemon_reload: true } }, 'ok'],
    [{ service: { name: 'once', state: 'started' } }, 'changed'],
    [{ service: { name: 'once', state: 'started' } }, 'changed'],
    ...twice({ service: { name: 'main', state: 'started', enabled: true } }),
    [{ service: { name: 'helper', state: 'stopped' } }, 'unknown', 'changed'],
    [{ service: { name: 'helper', state: 'stopped' } }, 'ok'],
    [{ file: { path: '/etc/systemd/system/multi-user.target.wants/main.service', state: 'absent' } }, 'changed'],
    [{ service: { name: 'missing', state: 'started' } }, 'failed'],
    [{ service_facts: {} }, 'ok'],
    holds("services['ssh.service'].state == 'running'"),
    holds("'main.service' in services", 'unknown'),
    [{ apt: { name: ['keeper', 'scheduler'] } }, 'changed'],
    [{ service: { name: 'keeper', state: 'started', enabled: true } }, 'unknown', 'ok'],
    [{ service: { name: 'keeper', state: 'restarted' } }, 'changed'],
    [{ service: { name: 'ssh', state: 'started', enabled: true } }, 'ok'],
    ...twice({ cron: { name: 'never', job: 'true', month: 2, day: 31 } }),
    [{ user: { name: 'keeper' } }, 'unknown', 'changed'],
    [{ user: { name: 'stranger', state: 'absent' } }, 'unknown', 'ok'],
    [{ user: { name: 'exporter', system: true, create_home: false } }, 'changed'],
    [{ setup: {} }, 'ok'],
    holds("ansible_pkg_mgr == 'apt' and ansible_service_mgr == 'systemd' and ansible_local.site.a.b == 'c'"),
  ]);
});
