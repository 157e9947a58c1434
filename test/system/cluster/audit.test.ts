// The tests that start with numbers are the module's acceptance cases. They follow one another on the same hosts.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { canonical, checkRules } from '../../../modules/cluster/audit/rules.ts';
import { AuditStandIn } from '../support/audit-nodes.ts';
import { scratchProject } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { expectTable, prepares, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { tiny, TinyRepository, writeTree } from '../support/tiny-packages.ts';

const repository = new TinyRepository(tiny('audit', '3.1-1'));

const FILE = '/etc/audit/rules.d/predefined.rules';
const HEAD = '# Managed by runner. Changes made here will be lost.\n';
const [A, B, C] = ['-w /a -p wa -k a', '-w /b -p wa -k b', '-w /c -p wa -k c'];
const DOCKER = '-w /usr/bin/containerd -k docker';

type Name = 'd1' | 'd2' | 'd3' | 'r1';

const nodes = {} as Record<Name, PackageNode>;
const kernels = {} as Record<Name, AuditStandIn>;

beforeAll(async () => {
  await Promise.all(
    (['d1', 'd2', 'd3', 'r1'] as const).map(async (name) => {
      nodes[name] = await (name === 'r1'
        ? PackageNode.dnf(repository)
        : PackageNode.apt(repository, { withDebian: true }));
      kernels[name] = await AuditStandIn.install(nodes[name].host);
    }),
  );
});

const audit = (args: object, keywords = {}) => ({ audit: args, ...keywords });
const read = (name: Name, file = FILE) => fs.readFileSync(nodes[name].host.path(file), 'utf8');
const exists = (name: Name, file = FILE) => fs.existsSync(nodes[name].host.path(file));
const loads = (name: Name) => kernels[name].calls.filter((call) => call.startsWith('auditctl -R'));

/** Runs the rows on these hosts, and checks them on the first. */
async function play(rows: Row[], names: Name[] = ['d1'], groups = `[worker]\n${names.join('\n')}\n`) {
  const inventory = names.map((name) => nodes[name].host.inventoryLine('deploy', name)).join('') + groups;
  const run = await scratchProject({ inventory, 'site.yml': tablePlaybook(rows, { become: true }) }).play(['-v']);
  expectTable(run, rows, names[0]);
  return run;
}

/** Leaves d1 with these rules in its file and its kernel, and no calls on record. */
async function given(rules: string[], state: Parameters<AuditStandIn['set']>[0] = {}) {
  kernels.d1.set({});
  writeTree(nodes.d1.host.root, { [FILE]: HEAD + rules.map((rule) => `${rule}\n`).join('') });
  await nodes.d1.host.sh(`chmod 640 ${FILE} && augenrules --load`);
  kernels.d1.set(state);
}

test('14: bad arguments fail before the host is touched', async () => {
  const groups = `[worker]\nd1 ansible_port=1\n`;
  await play(
    [
      ['two packages', audit({ association: { package_name: ['a', 'b'] } }), 'failed', says('exactly one package')],
      ['line break', audit({ rules: [A, `${B}\n${C}`] }), 'failed', says('item 2')],
      ['duplicate', audit({ rules: [A, B, '-w /a/ -p aw -F key=a'] }), 'failed', says('repeats item 1')],
      ['file name', audit({ association: { config_location: '/etc/audit/my.conf' } }), 'failed', says('.rules')],
    ],
    ['d1'],
    groups,
  );
});

test('16: check mode predicts every step, and takes none', async () => {
  const result = { package_changed: true, service_changed: true, rules_changed: true, loaded: false };
  const run = await play([
    ['predict', audit({ rules: [DOCKER] }, { check_mode: true, diff: true }), 'changed', result],
  ]);
  expect(run.stdout).toContain(`\n+${DOCKER}\n`);
  expect(run.stdout).toMatch(/^\+auditd 1:/m);
  expect([exists('d1', '/etc/audit'), kernels.d1.calls]).toEqual([false, []]);
});

test('1: a worker without auditd gets it and the rule, once', async () => {
  const active = ['-w /usr/bin/containerd -p rwxa -k docker'];
  await play([
    ['drift', audit({ rules: [DOCKER], state: 'verified' }), 'failed', says('auditd is not installed')],
    [
      'first',
      audit({ rules: [DOCKER] }),
      'changed',
      { package_changed: true, loaded: true, path: FILE, active_rules: active },
    ],
    prints(
      'state',
      `systemctl is-enabled auditd; systemctl is-active auditd; stat -c '%U %a' ${FILE}`,
      'enabled\nactive\nroot 640',
    ),
  ]);
  expect([read('d1'), kernels.d1.active]).toEqual([`${HEAD}${DOCKER}\n`, active]);
  kernels.d1.set({});
  await play([
    ['second', audit({ rules: [DOCKER] }), 'ok', { loaded: false, missing_rules: [], reboot_required: false }],
    ['verified', audit({ rules: [DOCKER], state: 'verified' }), 'ok'],
  ]);
  expect(loads('d1')).toEqual([]);
});

test('3: adding a balancer sends no command to any host', async () => {
  // A host that was sent anything would be unreachable.
  const groups = '[all:vars]\nansible_port=1\n[control-plane]\nd1\n[worker]\nd2\n[balancer]\nd3\n[nobody]\n';
  const rows: Row[] = [
    ['balancer', audit({ rules: [A], new_hosts: ['d3'] }), 'skipping'],
    ['empty group', audit({ rules: [A], new_hosts: ['nobody'] }), 'skipping'],
    ['no groups', audit({ rules: [A], groups: [] }), 'skipping'],
  ];
  const run = await play(rows, ['d1', 'd2', 'd3'], groups);
  for (const name of ['d2', 'd3']) expectTable(run, rows, name);
});

test('4: of a new worker and a new balancer, only the worker changes', async () => {
  const rows: Row[] = [['join', audit({ rules: [A], new_hosts: ['d2', 'd3'] }), 'changed']];
  const run = await play(rows, ['d2', 'd1', 'd3'], '[worker]\nd1\nd2\n[balancer]\nd2\nd3\n');
  expect([run.statuses('d1'), run.statuses('d3')]).toEqual([{ join: 'skipping' }, { join: 'skipping' }]);
  expect([kernels.d2.active, read('d1'), exists('d3', '/etc/audit')]).toEqual([[A], `${HEAD}${DOCKER}\n`, false]);
});

test('2: the package manager runs only where the package is missing', async () => {
  const names = ['d3', 'd1', 'd2'] as const;
  const spy = '#!/bin/sh\necho "$*" >>/var/log/apt-get.log\nexec /usr/bin/apt-get "$@"\n';
  for (const name of names) writeTree(nodes[name].host.root, { '/usr/local/sbin/apt-get': spy });
  const run = await play(
    [['package', audit({ association: { package_name: 'auditd=1:3*' } }), 'changed']],
    [...names],
    '',
  );
  expect([run.statuses('d1'), run.statuses('d2')]).toEqual([{ package: 'ok' }, { package: 'ok' }]);
  expect(names.map((name) => exists(name, '/var/log/apt-get.log'))).toEqual([true, false, false]);
  expect(exists('d3')).toBe(false);
});

test('5: each family gets its own package, and restarts its own way', async () => {
  // The rpm is only a name: the programs are Debian's, under a unit that is as stubborn as Red Hat's.
  await nodes.r1.host.sh('DEBIAN_FRONTEND=noninteractive apt-get -qq -y install auditd');
  writeTree(nodes.r1.host.root, {
    '/etc/systemd/system/auditd.service.d/stubborn.conf': '[Unit]\nRefuseManualStop=yes\n',
    '/usr/local/sbin/service': '#!/bin/sh\necho "service $*" >>/var/lib/audit-stand-in/calls\n',
  });
  await nodes.r1.host.sh('systemctl daemon-reload');
  kernels.d1.set({});
  kernels.r1.set({});
  const rows: Row[] = [
    ['restart', audit({ rules: [B], apply: 'restart' }), 'changed', { loaded: true, active_rules: [B] }],
  ];
  expectTable(await play(rows, ['d1', 'r1']), rows, 'r1');
  expect(await nodes.r1.packages()).toEqual({ audit: '3.1-1' });
  const restarts = (name: Name) => kernels[name].calls.filter((call) => !call.startsWith('auditctl'));
  expect([restarts('d1'), restarts('r1')]).toEqual([['auditd'], ['service auditd restart']]);
});

test('6: a disabled service is enabled and started', async () => {
  await play([
    prepares('disable', 'systemctl disable --now auditd'),
    ['left alone', audit({ apply: 'none' }), 'ok'],
    ['drift', audit({ state: 'verified' }), 'failed', says('auditd is not enabled, auditd is not running')],
    ['enable', audit({}), 'changed', { package_changed: false, service_changed: true }],
    prints('state', 'systemctl is-enabled auditd; systemctl is-active auditd', 'enabled\nactive'),
  ]);
});

test('7: a rule that is dropped leaves the file and the kernel', async () => {
  const run = await play([
    ['both', audit({ rules: [A, '', '# why', ` ${B} `] }), 'changed', { active_rules: [A, B] }],
    ['one', audit({ rules: [A] }), 'changed', { active_rules: [A] }],
  ]);
  expect([read('d1'), kernels.d1.active]).toEqual([`${HEAD}${A}\n`, [A]]);
  expect(read('d1', String(run.task('one').result?.backup_file))).toBe(`${HEAD}${A}\n\n# why\n${B}\n`);
});

test("undo gives the kernel its old rules, and the daemon's files their old content", async () => {
  await given([A]);
  const before = [read('d1'), read('d1', '/etc/audit/audit.rules'), kernels.d1.active];
  const project = scratchProject({
    inventory: `[worker]\n${nodes.d1.host.inventoryLine('root', 'd1')}`,
    'site.yml': tablePlaybook([['load', audit({ rules: [B, C] }), 'changed']]),
  });
  (await project.play(['--undoable'])).succeeded();
  expect(kernels.d1.active).toEqual([B, C]);
  (await project.runner(['undo'])).succeeded();
  expect([read('d1'), read('d1', '/etc/audit/audit.rules'), kernels.d1.active]).toEqual(before);
});

test('8: a deleted file is written again, and an emptied kernel loaded again', async () => {
  await given([A]);
  await play([
    prepares('delete', `rm ${FILE}`),
    ['file', audit({ rules: [A] }), 'changed', { rules_changed: true }],
    prepares('empty', ': >/var/lib/audit-stand-in/active'),
    ['predict', audit({ rules: [A] }, { check_mode: true }), 'changed', { missing_rules: [A], loaded: false }],
    ['kernel', audit({ rules: [A] }), 'changed', { rules_changed: false, loaded: true }],
  ]);
  expect([read('d1'), kernels.d1.active]).toEqual([`${HEAD}${A}\n`, [A]]);
});

test('9: a rule that is listed in another form is found; one that is not recognised is no change', async () => {
  const rules = ['-a exit,always -F arch=b64 -S fchmod -S chmod -F auid!=unset -k m'];
  await given(rules);
  const active_rules = ['-a always,exit -F arch=b64 -S chmod,fchmod -F auid!=-1 -F key=m'];
  await play([['same', audit({ rules }), 'ok', { loaded: false, active_rules }]]);
  const named = ['-a always,exit -F arch=b32 -S 15 -F auid!=root -F gid=daemon -F exit=-13'];
  await given(named);
  await play([['named', audit({ rules: named, state: 'verified' }), 'ok', { missing_rules: [] }]]);
  const numbered = ['-a always,exclude -F msgtype=1300'];
  await given(numbered);
  const run = await play([['numbered', audit({ rules: numbered }), 'ok', { loaded: true, missing_rules: numbered }]]);
  expect(run.stderr).toContain('not found among the active rules');
});

test('10: a narrower watch does not pass for a wider one', async () => {
  const rules = ['-w /x -k a'];
  await given(rules, { active: ['-w /x -p r -k a'] });
  await play([
    ['drift', audit({ rules, state: 'verified' }), 'failed', { missing_rules: rules }],
    ['load', audit({ rules }), 'changed', { active_rules: ['-w /x -p rwxa -k a'], missing_rules: [] }],
  ]);
});

test("11: the next file's first rule has a line of its own", async () => {
  await play([
    prepares('follow', `echo '${C}' >/etc/audit/rules.d/zz.rules`),
    ['ours', audit({ rules: [B] }), 'changed', { active_rules: [B, C] }],
    prints('merged', 'grep -e ^-w /etc/audit/audit.rules; rm /etc/audit/rules.d/zz.rules', `${B}\n${C}`),
  ]);
});

test('12: a load that is rejected is named and undone', async () => {
  await given([A], { rejected: [C] });
  await play([['rejected', audit({ rules: [B, C] }), 'failed', says(`at "${C}": Error sending`)]]);
  expect([read('d1'), kernels.d1.active]).toEqual([`${HEAD}${A}\n`, [A]]);
  await play([
    prepares('foreign', `rm ${FILE}; echo '${C}' >/etc/audit/rules.d/zz.rules`),
    ['not ours', audit({ rules: [B] }), 'failed', says('from another file')],
    prints('ours is gone', 'rm /etc/audit/rules.d/zz.rules; cd /etc/audit/rules.d; ls *.rules', 'audit.rules'),
  ]);
});

test('13: a locked kernel needs a reboot for as long as its rules differ', async () => {
  await given([A], { locked: true });
  await play([
    ['first', audit({ rules: [A, B] }), 'changed', { reboot_required: true, loaded: false, missing_rules: [B] }],
    prints('merged', 'grep -e ^-w /etc/audit/audit.rules', `${A}\n${B}`),
    ['second', audit({ rules: [A, B] }), 'ok', { reboot_required: true }],
    ['as loaded', audit({ rules: [A] }), 'changed', { reboot_required: false }],
    ['fewer', audit({ rules: [] }), 'changed', { reboot_required: true }],
    ['fewer again', audit({ rules: [] }), 'ok', { reboot_required: true }],
  ]);
  expect([loads('d1'), kernels.d1.active]).toEqual([[], [A]]);
});

test('15: absent deletes the file and reloads, once', async () => {
  await given([A]);
  const run = await play([
    ['first', audit({ state: 'absent' }), 'changed', { loaded: true, active_rules: [] }],
    ['second', audit({ state: 'absent' }), 'ok', { loaded: false }],
  ]);
  expect([exists('d1'), kernels.d1.active]).toEqual([false, []]);
  expect(read('d1', run.task('first').result?.backup_file)).toBe(`${HEAD}${A}\n`);
});

test('without audit in the kernel, only apply: none writes the file', async () => {
  await given([A], { unsupported: true });
  await play([
    ['load', audit({ rules: [B] }), 'failed', says('apply: none')],
    prints('untouched', `tail -n 1 ${FILE}`, A),
    ['none', audit({ rules: [B], apply: 'none', backup: false }), 'changed', { loaded: false }],
  ]);
  expect(read('d1')).toBe(`${HEAD}${B}\n`);
});

test('a merged file without -D draws a warning', async () => {
  await given([]);
  const run = await play([
    prepares('no -D', 'rm /etc/audit/rules.d/audit.rules'),
    ['load', audit({ rules: [A] }), 'changed'],
  ]);
  expect(run.stderr).toContain('has no -D');
});

test("the packages module's association is taken as it is returned", async () => {
  await play(
    [
      ['resolve', { packages: { state: 'resolved' }, register: 'resolved' }, 'ok'],
      ['audit', audit({ association: '{{ resolved.associations.audit }}', rules: [A] }), 'ok', { path: FILE }],
    ],
    ['d2'],
  );
});

test("auditd's example rules are all accepted", async () => {
  const folder = '/usr/share/doc/auditd/examples/rules';
  const texts = await nodes.d1.host.sh(`for file in ${folder}/*.rules*; do zcat -f $file; printf '\\0'; done`);
  const files = texts.split('\0').map((text) => text.split('\n').map((line) => line.replaceAll('\t', ' ')));
  const rules = files.flatMap((lines) => checkRules(lines)).filter((line) => /^-[waA] /.test(line));
  expect(rules.length).toBeGreaterThan(200);
  expect(rules.filter((rule) => canonical(rule) === undefined)).toEqual([]);
});
