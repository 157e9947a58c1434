// The tests that start with numbers are the module's acceptance cases.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { scratchProject } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { expectTable, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { tiny, TinyRepository } from '../support/tiny-packages.ts';

const repository = new TinyRepository([
  ...tiny('aa', '1.0-1', '2.0-1'),
  ...tiny('bb', '1.0-1', '2.0-1'),
  ...tiny('demo', '1.0-1', '1.1-1', '2.0-1'),
  ...tiny('haproxy', '2.0-1', '2.1-1'),
  ...tiny('containerd', '1.7.1-1', '2.2.0-1', '2.3.0-1'),
  ...tiny('java-11-openjdk', '1:11.0-1'),
  ...tiny('docker-ce-cli', '19.03.15-3.el9'),
  { name: 'docker-ce', version: '19.03.15-3.el9', depends: ['docker-ce-cli'], files: { '/etc/docker.json': '{}\n' } },
  { name: 'containerd.io', version: '1.7.1-1', provides: ['containerd'] },
  { name: 'conf', version: '1.0-1', files: { '/etc/conf.conf': 'a\n' } },
  { name: 'mailer', version: '1.0-1', provides: ['any-mailer'] },
  { name: 'rival', version: '1.0-1', conflicts: ['aa'] },
]);

const BLACKLIST = '/etc/apt/apt.conf.d/51unattended-upgrades-runner';
const NONE = { conntrack: false, iptables: false, openssl: false, curl: false, kmod: false, semanage: false };

let nodes: Record<'d1' | 'd2' | 'd3' | 'r1' | 'r2', PackageNode>;

type Name = keyof typeof nodes;

beforeAll(async () => {
  const [d1, d2, d3, r1, r2] = await Promise.all([
    PackageNode.apt(repository),
    PackageNode.apt(repository),
    PackageNode.apt(repository),
    PackageNode.dnf(repository),
    PackageNode.dnf(repository),
  ]);
  nodes = { d1, d2, d3, r1, r2 };
});

/** These nodes with these packages. They are workers, unless `groups` says otherwise. */
async function cluster(installed: Partial<Record<Name, Record<string, string>>>, groups?: string) {
  const names = Object.keys(installed) as Name[];
  await Promise.all(names.map((name) => nodes[name].reset(installed[name])));
  const hosts = names.map((name) => nodes[name].host.inventoryLine('deploy', name)).join('');
  const project = scratchProject({ inventory: groups ? hosts + groups : `[worker]\n${hosts}` });
  return Object.assign(project, {
    /** Runs the rows, and checks them on `on`. */
    async check(rows: Row[], { on = names, args = [] as string[], keywords = {} } = {}) {
      project.write({ 'site.yml': tablePlaybook(rows, { become: true, ...keywords }) });
      const run = await project.play(['-v', ...args]);
      for (const name of on) expectTable(run, rows, name);
      return run;
    },
    finalized: () => parse(project.read('cluster_finalized.yaml')).services.packages,
  });
}

const packages = (args: object, keywords = {}) => ({ packages: { mandatory: NONE, ...args }, ...keywords });
const final = (args: object, keywords = {}) => packages({ state: 'finalized', ...args }, keywords);
const warnings = (run: { stderr: string }) => run.stderr.match(/^.*warning.*$/gim) ?? [];
const move = (name: string, before: string | null, after: string | null) => ({ name, before, after });

test('1, 2: finalized pins what is the same everywhere, whatever cache_versions says', async () => {
  const common = { aa: '1.0-1', containerd: '2.2.0-1' };
  const project = await cluster({ d1: { ...common, bb: '1.0-1' }, d2: { ...common, bb: '2.0-1' } });
  const install = ['aa', 'bb'];
  const pinned = {
    install: { include: ['aa=1.0-1', 'bb'] },
    associations: {
      debian: { containerd: { package_name: 'containerd=2.2.0-1' }, haproxy: { package_name: 'haproxy' } },
    },
  };
  const result = { finalized: { services: { packages: pinned } } };
  const detected = { aa: { '1.0-1': ['d1', 'd2'] }, bb: { '1.0-1': ['d1'], '2.0-1': ['d2'] } };
  const run = await project.check([
    ['predict', final({ install, dest: 'predicted.yaml' }, { check_mode: true }), 'changed', result],
    ['first', final({ install }), 'changed', { ...result, detected, dest: project.path('cluster_finalized.yaml') }],
    ['second', final({ install }), 'ok', { detection_skipped: null }],
    ['off', final({ install, cache_versions: false, dest: 'off.yaml' }), 'changed', result],
    [
      'one off',
      final({ install, associations: { containerd: { cache_versions: false } }, dest: 'one.yaml' }),
      'changed',
      result,
    ],
    [
      'differing',
      final({ install: ['{{ inventory_hostname }}'] }),
      'failed',
      says('install must be the same for all hosts'),
    ],
  ]);
  expect(warnings(run)).toEqual([expect.stringMatching(/versions of bb: 1.0-1 on d1; 2.0-1 on d2/)]);
  expect(project.finalized()).toMatchObject(pinned);
  expect(project.exists('predicted.yaml')).toBe(false);
});

test('3: finalized pins nothing on nodes of different families or releases', async () => {
  const rows: Row[] = [
    ['final', final({ install: ['aa'] }), 'changed', { detection_skipped: expect.stringContaining('different') }],
  ];
  const mixed = await cluster({ d1: { aa: '1.0-1' }, r1: { aa: '1.0-1' } });
  await mixed.check(rows);
  expect(mixed.finalized().install).toEqual({ include: ['aa'] });
  expect(Object.keys(mixed.finalized().associations)).toEqual(['debian', 'rhel9']);

  const ubuntus = await cluster({ d1: { aa: '1.0-1' }, d2: { aa: '1.0-1' } });
  nodes.d1.claimRelease('ubuntu', '22.04');
  nodes.d2.claimRelease('ubuntu', '24.04');
  const run = await ubuntus
    .check(rows)
    .finally(() => [nodes.d1, nodes.d2].map((node) => node.claimRelease('debian', '12')));
  expect(ubuntus.finalized().install).toEqual({ include: ['aa'] });
  expect(warnings(run)).toEqual([expect.stringContaining('22.04')]);
});

test('4: finalized succeeds with one node down and another without sudo', async () => {
  const down = `down ansible_host=${nodes.d1.host.address} ansible_port=1\n`;
  const project = await cluster({ d1: { aa: '1.0-1' }, d2: { bb: '2.0-1' } }, down);
  const sudoers = nodes.d2.host.path('/etc/sudoers.d/deploy');
  fs.renameSync(sudoers, `${sudoers}.off`);
  const run = await project
    .check([['final', final({ install: ['aa', 'bb'] }), 'changed', { cluster_os_family: 'debian' }]])
    .finally(() => fs.renameSync(`${sudoers}.off`, sudoers));
  expect(run.status).toBe(0);
  expect(project.finalized().install.include).toEqual(['aa=1.0-1', 'bb=2.0-1']);
  expect(run.task('final', 'down').result).toMatchObject({ os_family: '<undefined>' });
  expect(warnings(run)).toEqual([expect.stringMatching(/Unreachable.*: down/)]);
});

const JOINING = { new_hosts: ['d3'], manage: ['demo', 'containerd'] };
const withDemo = (fields = {}) => ({ ...JOINING, associations: { demo: { package_name: 'demo=1.*', ...fields } } });
const OLD = { demo: '1.0-1', containerd: '2.2.0-1' };

test.each([
  ['all hosts', {}],
  ['--limit', { args: ['--limit', 'd3'] }],
  ['serial', { keywords: { serial: 1 } }],
])('5: a new node gets the versions that the others run, with %s', async (_, options) => {
  const project = await cluster({ d1: OLD, d2: { demo: '1.0-1' }, d3: {} });
  const result = { associations: { demo: { package_name: 'demo=1.0-1' } } };
  const rows: Row[] = [
    ['predict', packages(withDemo(), { check_mode: true }), 'changed', result],
    [
      'join',
      packages(withDemo()),
      'changed',
      { installed: [move('containerd', null, '2.2.0-1'), move('demo', null, '1.0-1')] },
    ],
    ['again', packages(withDemo()), 'ok', { installed: [] }],
  ];
  await project.check(rows, { on: ['d3'], ...options });
  expect(await nodes.d3.packages()).toEqual(OLD);
  expect(await nodes.d2.packages()).toEqual({ demo: '1.0-1' });
});

test('5: likewise with dnf, and even outside the written pattern', async () => {
  const project = await cluster({ r1: { demo: '1.0-1' }, r2: {} });
  const join = packages({ new_hosts: ['r2'], manage: ['demo'], associations: { demo: { package_name: 'demo-2.*' } } });
  const installed = [move('demo', null, '1.0-1')];
  const rows: Row[] = [
    ['predict', { ...join, check_mode: true }, 'changed', { installed }],
    ['join', join, 'changed', { installed, associations: { demo: { package_name: 'demo-1.0-1' } } }],
    ['again', join, 'ok'],
  ];
  await project.check(rows, { on: ['r2'] });
});

test.each([
  ['globally', { ...withDemo(), cache_versions: false }, '2.3.0-1', undefined],
  ['for one association', withDemo({ cache_versions: false }), '2.2.0-1', '"auditd$";\n    "containerd$";\n}'],
])('6: with cache_versions false %s, a new node gets the newest match', async (_, args, containerd, blacklisted) => {
  const project = await cluster({ d1: OLD, d3: {} });
  await project.check([['join', packages(args), 'changed']], { on: ['d3'] });
  expect(await nodes.d3.packages()).toEqual({ demo: '1.1-1', containerd });
  const blacklist = await nodes.d3.host.sh(`cat ${BLACKLIST} 2>/dev/null; true`);
  expect(blacklist).toEqual(blacklisted ? expect.stringContaining(blacklisted) : '');
});

test('7: differing versions stop a node from joining, unless that association is not cached', async () => {
  const project = await cluster({ d1: OLD, d2: { ...OLD, demo: '1.1-1' }, d3: {} });
  const cures = says('1.0-1 on d1; 1.1-1 on d2. Align them, or set cache_versions: false');
  await project.check([['join', packages(withDemo()), 'failed', cures]]);
  expect(await nodes.d3.packages()).toEqual({});
  await project.check([['join', packages(withDemo({ cache_versions: false })), 'changed']], { on: ['d3'] });
  expect(await nodes.d3.packages()).toEqual({ ...OLD, demo: '1.1-1' });
});

test('8: versions that the new node is not to be given do not stop it', async () => {
  const project = await cluster(
    { d1: { haproxy: '2.0-1', demo: '1.0-1' }, d2: { haproxy: '2.1-1', demo: '1.1-1' }, d3: {} },
    '[lb]\nd1\nd2\n[worker]\nd3\n',
  );
  const join = packages({ new_hosts: ['d3'], manage: ['haproxy'], install: ['demo'], role_groups: { balancer: 'lb' } });
  const run = await project.check([['join', join, 'changed']], { on: ['d3'] });
  expect(await nodes.d3.packages()).toEqual({ demo: '2.0-1' });
  expect(warnings(run)).toEqual([expect.stringContaining('versions of haproxy')]);
});

test('9, 10: recommended versions, then the family, then the global section', async () => {
  const project = await cluster({ d1: {} });
  const recommended = {
    state: 'resolved',
    cache_versions: false,
    kubernetes_version: 'v1.34.2',
    recommended_versions: { containerd: { 'v1.34': { debian: '2.2.*' } } },
  };
  const named = (package_name: string) => ({ associations: { containerd: { package_name } } });
  const associations = {
    haproxy: { package_name: 'x' },
    debian: { haproxy: { package_name: 'y', service_name: 's' } },
  };
  await project.check([
    ['recommended', packages(recommended), 'ok', named('containerd=2.2.*')],
    ['displaced', packages({ ...recommended, ...named('containerd') }), 'ok', named('containerd')],
    ['layers', final({ config: { associations, package_manager: {} } }), 'changed'],
  ]);
  expect(Object.keys(project.finalized().associations)).toEqual(['debian']);
  expect(project.finalized().associations.debian.haproxy).toMatchObject({ package_name: 'x', service_name: 's' });
});

test('11, 12: a global section needs one family, among the nodes that stay', async () => {
  const project = await cluster({ d1: {}, r1: {} });
  const haproxy = { package_name: 'x' };
  const run = await project.check([
    ['global', packages({ new_hosts: ['r1'], associations: { haproxy } }), 'failed', says('under a family')],
    [
      'moved',
      packages({ new_hosts: ['r1'], associations: { debian: { haproxy } } }),
      'ok',
      { cluster_os_family: 'multiple' },
    ],
    [
      'leaving',
      packages({ state: 'resolved', removed_hosts: ['r1'], associations: { haproxy } }),
      'ok',
      { cluster_os_family: 'debian' },
    ],
    ['stranger', packages({ new_hosts: ['r9'] }), 'failed', says('"r9" matches no host')],
  ]);
  expect(run.task('leaving', 'd1').result).toMatchObject({ os_family: 'debian', associations: { haproxy } });
  expect(run.task('leaving', 'r1').result).toMatchObject({
    os_family: 'rhel9',
    associations: { containerd: { package_name: 'containerd.io' } },
  });
});

test("13: verified judges each host by its own family's section, and compares within a release", async () => {
  const project = await cluster({
    d1: { containerd: '2.2.0-1', demo: '1.0-1' },
    d2: { containerd: '2.2.0-1', demo: '1.1-1' },
    r1: { 'containerd.io': '1.7.1-1', demo: '2.0-1' },
  });
  const verify = (args: object) => packages({ state: 'verified', manage: ['containerd'], ...args });
  const demo = { package_name: 'demo' };
  const run = await project.check([
    [
      'correct',
      verify({
        install: ['demo'],
        recommended_versions: { containerd: { default: { debian: '2.2.*', rhel9: '1.7*' } } },
      }),
      'ok',
    ],
    ['lacking', verify({ install: ['aa'] }), 'failed', says('aa is not installed')],
    [
      'outside',
      verify({ recommended_versions: { containerd: { default: { debian: '9*', rhel9: '9*' } } } }),
      'failed',
      says('outside'),
    ],
  ]);
  expect(warnings(run)).toEqual([expect.stringContaining('versions of demo')]);
  const drift = verify({ manage: ['demo'], associations: { debian: { demo }, rhel9: { demo } } });
  const second = await project.check([['drift', drift, 'failed', says('1.0-1 on d1; 1.1-1 on d2')]], {
    on: ['d1', 'd2'],
  });
  expect(second.task('drift', 'r1').status).toBe('ok');
});

test('14: rpm entries are cut into name and version', async () => {
  const project = await cluster({ r1: {} });
  const install = ['docker-ce-19.03.15-3.el9.noarch', 'docker-ce-19.03*', 'docker-ce-*', 'java-11-openjdk'];
  await project.check([
    ['any version', packages({ install: install.slice(2) }), 'changed'],
    ['again', packages({ install }), 'ok'],
    ['final', final({ install }), 'changed'],
  ]);
  const pin = 'docker-ce-19.03.15-3.el9';
  expect(project.finalized().install.include).toEqual([pin, pin, pin, 'java-11-openjdk-11.0-1']);
});

test('15, 16: install neither upgrades nor downgrades by itself, and upgrade heeds exclude', async () => {
  const start = { demo: '1.0-1', aa: '1.0-1', bb: '1.0-1' };
  const project = await cluster({ d1: start, r1: start }, '');
  const exactly = (version: string) => `demo{{ '=' if inventory_hostname == 'd1' else '-' }}${version}`;
  const quiet = (args: object, keywords = {}) => packages({ cache_versions: false, ...args }, keywords);
  await nodes.d1.host.sh(`rm -f ${BLACKLIST}; apt-mark auto aa`);
  const upgraded = [move('aa', '1.0-1', '2.0-1'), move('bb', '1.0-1', '2.0-1')];
  await project.check([
    ['there', quiet({ install: ['demo'] }), 'ok'],
    ['predict', quiet({ upgrade: { exclude: ['dem*'] } }, { check_mode: true }), 'changed', { upgraded }],
    ['all but demo', quiet({ upgrade: { exclude: ['demo'] } }), 'changed', { upgraded }],
    ['pinned by install', quiet({ install: [exactly('1.*')], upgrade: ['*'] }), 'ok'],
    [
      'within a pattern',
      quiet({ upgrade: [exactly('1.*')] }),
      'changed',
      { upgraded: [move('demo', '1.0-1', '1.1-1')] },
    ],
    [
      'by name',
      quiet({ upgrade: ['demo', 'conf'] }),
      'changed',
      { upgraded: [move('demo', '1.1-1', '2.0-1')], installed: [] },
    ],
    ['lower', quiet({ install: [exactly('1.0-1')] }), 'failed', says('allow_downgrade')],
    [
      'lower, predicted',
      quiet({ install: [exactly('1.0-1')] }, { check_mode: true }),
      'failed',
      says('allow_downgrade'),
    ],
    [
      'allowed',
      quiet({ install: [exactly('1.0-1')], allow_downgrade: true }),
      'changed',
      { upgraded: [move('demo', '2.0-1', '1.0-1')] },
    ],
    ['only exclude', quiet({ remove: { exclude: ['demo'] } }), 'failed', says('remove needs an include list')],
    ['everything', quiet({ remove: ['*'] }), 'failed', says('remove cannot be "*"')],
    ['spared', quiet({ remove: ['demo', 'conf'], install: ['demo'] }), 'ok'],
    [
      'predict a swap',
      quiet({ remove: ['aa'], install: ['rival'] }, { check_mode: true }),
      'changed',
      { removed: [move('aa', '2.0-1', null)] },
    ],
    ['virtual', quiet({ install: { include: ['any-mailer', 'docker-ce*'], exclude: ['docker-ce'] } }), 'changed'],
    ['virtual again', quiet({ install: { include: ['any-mailer', 'docker-ce*'], exclude: ['docker-ce'] } }), 'ok'],
    [
      'halfway',
      quiet({ remove: { include: ['bb', 'dem*'], exclude: ['demo'] }, install: ['nothing'] }),
      'failed',
      {
        changed: true,
        removed: [move('bb', '2.0-1', null)],
        rc: expect.any(Number),
        stderr: expect.stringContaining('nothing'),
      },
    ],
  ]);
  const end = { demo: '1.0-1', aa: '2.0-1', mailer: '1.0-1', 'docker-ce-cli': '19.03.15-3.el9' };
  expect(await Promise.all([nodes.d1.packages(), nodes.r1.packages()])).toEqual([end, end]);
  expect(await nodes.d1.host.sh('apt-mark showauto aa')).toBe('aa\n');
});

test('17: a package that is removed but not purged is not installed', async () => {
  const project = await cluster({ d1: { conf: '1.0-1' } });
  await nodes.d1.host.sh('dpkg -r conf');
  await project.check([
    ['final', final({ install: ['conf'] }), 'changed'],
    ['install', packages({ install: ['conf'] }), 'changed', { installed: [move('conf', null, '1.0-1')] }],
  ]);
  expect(project.finalized().install.include).toEqual(['conf']);
});

test('18: a newer Kubernetes moves containerd and applies new lists; the document installs the same again', async () => {
  const start = { containerd: '1.7.1-1', aa: '1.0-1', bb: '1.0-1' };
  const project = await cluster({ d1: start, d2: start });
  const recommended_versions = { containerd: { 'v1.33': { debian: '1.7.*' }, 'v1.34': { debian: '2.2.*' } } };
  const base = { manage: ['containerd'], recommended_versions };
  const next = { ...base, kubernetes_version: 'v1.34.2', install: ['demo'], remove: ['aa'], upgrade: ['*'] };
  await project.check([
    ['settle', packages({ ...base, kubernetes_version: 'v1.33.0' }), expect.any(String), { upgraded: [] }],
    [
      'raise',
      packages(next),
      'changed',
      { upgraded: [move('bb', '1.0-1', '2.0-1'), move('containerd', '1.7.1-1', '2.2.0-1')] },
    ],
    ['again', packages(next), 'ok'],
    ['final', final(next), 'changed'],
  ]);
  const end = { containerd: '2.2.0-1', bb: '2.0-1', demo: '2.0-1' };
  expect(await nodes.d2.packages()).toEqual(end);
  expect(project.finalized()).toMatchObject({
    install: { include: ['demo=2.0-1'] },
    associations: { debian: { containerd: { package_name: 'containerd=2.2.0-1' } } },
  });

  const rebuilt = await cluster({ d3: {} });
  const config = parse(project.read('cluster_finalized.yaml'));
  await rebuilt.check([['rebuild', { packages: { config, manage: ['containerd'] } }, 'changed']]);
  expect(await nodes.d3.packages()).toEqual({ containerd: '2.2.0-1', demo: '2.0-1' });
});

test.each([
  // Docker's build of containerd claims to provide Debian's.
  ['debian', 'd1', 'd2', ['containerd.io'], 'containerd=2.3.0-1', 'demo=2.0-1'],
  ['rhel9', 'r1', 'r2', [], 'containerd.io-1.7.1-1', 'demo-2.0-1'],
] as const)('a %s cluster moves from Docker to containerd', async (family, first, second, replaced, runtime, tool) => {
  const docker = { 'docker-ce': '19.03.15-3.el9', 'docker-ce-cli': '19.03.15-3.el9', aa: '1.0-1', bb: '1.0-1' };
  const start = { ...docker, ...Object.fromEntries(replaced.map((name) => [name, '1.7.1-1'])) };
  const project = await cluster({ [first]: start, [second]: start });
  const config = { install: ['demo'], remove: ['docker-ce*', 'aa', ...replaced], upgrade: { include: ['bb'] } };
  const migrate = { config, manage: ['containerd'] };
  const removed = expect.arrayContaining([move('docker-ce', '19.03.15-3.el9', null), move('aa', '1.0-1', null)]);
  const result = {
    removed,
    installed: [{ name: expect.stringMatching(/^containerd/) }, { name: 'demo' }],
    upgraded: [{ name: 'bb' }],
  };
  await project.check([
    ['predict', packages(migrate, { check_mode: true }), 'changed', result],
    ['migrate', packages(migrate), 'changed', result],
    ['again', packages(migrate), 'ok'],
    ['verify', packages({ ...migrate, state: 'verified' }), 'ok'],
    ['final', final(migrate), 'changed'],
    prints('purged', 'ls /etc/docker.json 2>/dev/null; true', ''),
  ]);
  const runtimes = family === 'debian' ? { containerd: '2.3.0-1' } : { 'containerd.io': '1.7.1-1' };
  expect(await nodes[second].packages()).toEqual({ ...runtimes, bb: '2.0-1', demo: '2.0-1' });
  expect(project.finalized()).toMatchObject({
    associations: { [family]: { containerd: { package_name: runtime } } },
    install: { include: [tool] },
    remove: { include: config.remove },
  });
});

test('present fails on a system that is not supported, and resolved names it', async () => {
  const project = await cluster({ r1: {} });
  nodes.r1.claimRelease('centos', '7');
  await project
    .check([
      ['resolved', packages({ state: 'resolved' }), 'ok', { os_family: 'unknown', cluster_os_family: 'unknown' }],
      ['present', packages({}), 'failed', says('centos 7 is not supported')],
    ])
    .finally(() => nodes.r1.claimRelease('rocky', '9.4'));
});
