import fs from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { serve } from '../../support/serve.ts';
import { tablePlaybook } from '../../support/task-table.ts';
import { resultsOf } from '../../unit/plan/support.ts';
import { CONTROLLER_ADDRESS, scratchProject, type LabHost } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { tiny, TinyRepository, writeTree } from '../support/tiny-packages.ts';

const UNIT = '[Service]\nExecStart=/bin/sleep 1d\n[Install]\nWantedBy=multi-user.target\n';

const repository = new TinyRepository([
  ...tiny('demo', '1.0-1', '2.0-1'),
  ...tiny('lower', '1.0-1'),
  ...tiny('old', '1.0-1'),
  ...tiny('loose', '1.0-1'),
  ...tiny('perhaps', '1.0-1'),
  { name: 'app', version: '1.0-1', depends: ['lower'], files: { '/etc/app/app.conf': 'port 1\n' } },
  { name: 'early', version: '1.0-1', files: { '/etc/early.conf': 'theirs\n' } },
  { name: 'mailer', version: '1.0-1', provides: ['any-mailer'] },
  {
    name: 'suite',
    version: '1.0-1',
    files: { '/lib/systemd/system/worker.service': UNIT },
    afterInstall: 'useradd -r toiler; systemctl enable --now worker.service',
  },
]);

/** A task, its status in the plan, and its status in the run if that is another. */
type Row = [name: string, task: object, planned: string, real?: string];

/** Every path with its size, mode and time. A login writes to the journal and its like. */
function snapshot(host: LabHost): Promise<string> {
  return host.sh(`find /etc /var /root /home /tmp \\
    \\( -path /var/log/journal -o -name lastlog -o -name wtmp -o -name 'rpmdb.sqlite-*' \\) -prune -o \\
    -type d -printf '%p %m\\n' -o -printf '%p %s %m %T@\\n' | sort`);
}

async function expectPlanOfRun({ host }: PackageNode, rows: Row[]) {
  const project = scratchProject({
    inventory: host.inventoryLine('root', 'a'),
    'site.yml': tablePlaybook(rows.map(([name, task]) => [name, task, 'ok'])),
  });
  const before = await snapshot(host);
  const plan = await resultsOf(project, ['--diff']);
  expect.soft(await snapshot(host)).toBe(before);
  const run = await resultsOf(project, ['--diff'], { command: 'play' });
  for (const [name, , planned, real = planned] of rows) {
    const { status, ...rest } = plan.results[name]!;
    expect.soft([status, run.statuses[name]], `${name}: ${JSON.stringify(rest)}`).toEqual([planned, real]);
  }
  return { plan: plan.results, run: run.results };
}

test('a plan foresees apt on a host without indexes, and leaves it untouched', async () => {
  const node = await PackageNode.apt(repository, { withDebian: true });
  await node.reset({ old: '1.0-1' });
  await node.host.sh('rm -r /var/lib/apt/lists/* /var/cache/apt/*.bin /etc/apt/sources.list.d/tiny.list');
  writeTree(node.host.root, { '/etc/apt/apt.conf.d/hook': 'APT::Update::Post-Invoke { "touch /var/hooked"; };\n' });
  const answer = { debconf: { name: 'other', question: 'other/port', vtype: 'string', value: '1' } };
  const hold = { dpkg_selections: { name: 'demo', selection: 'hold' } };
  const line = (path: string, text: string) => ({ lineinfile: { path, line: text } });
  const { plan, run } = await expectPlanOfRun(node, [
    ['nginx', { apt: { name: 'nginx', update_cache: true } }, 'changed'],
    ['fresh', { apt: { update_cache: true, cache_valid_time: 3600 } }, 'ok'],
    ['a dependency', { package: { name: 'nginx-common', state: 'latest' } }, 'ok'],
    ['a line that it has', line('/etc/nginx/nginx.conf', 'user www-data;'), 'ok'],
    ['a new line', line('/etc/nginx/nginx.conf', '# ours'), 'changed'],
    ['made by a script', { file: { path: '/etc/nginx/sites-enabled/default', state: 'absent' } }, 'unknown', 'changed'],
    ['started by a script', { service: { name: 'nginx', state: 'started' } }, 'unknown', 'ok'],
    ['restart', { service: { name: 'nginx', state: 'restarted' } }, 'changed'],
    ['listed', { file: { path: '/etc/nginx/sites-available/default', state: 'absent' } }, 'changed'],
    ['our own', { copy: { dest: '/etc/nginx/conf.d/shop.conf', content: '' } }, 'changed'],
    ['unrelated', { file: { path: '/etc/shop', state: 'absent' } }, 'ok'],
    ['not on offer', { apt: { name: 'app' } }, 'failed'],
    ['source', { apt_repository: { repo: 'deb [trusted=yes] file:/srv/tiny ./' } }, 'changed'],
    ['source again', { apt_repository: { repo: 'deb [trusted=yes] file:/srv/tiny ./' } }, 'ok'],
    ['ours first', { copy: { dest: '/etc/early.conf', content: 'ours\n' } }, 'changed'],
    ['from that source', { apt: { name: ['app', 'demo=1.0-1', 'mailer', 'early'] } }, 'changed'],
    ['ours is kept', line('/etc/early.conf', 'theirs'), 'changed'],
    ['virtual', { apt: { name: 'any-mailer' } }, 'ok'],
    ['hold', hold, 'changed'],
    ['hold again', hold, 'ok'],
    ['held', { apt: { name: 'demo', state: 'latest' } }, 'failed'],
    ['release', { dpkg_selections: { name: 'demo', selection: 'install' } }, 'changed'],
    ['newer', { apt: { name: 'demo', state: 'latest' } }, 'changed'],
    ['remove', { apt: { name: ['app', 'old'], state: 'absent' } }, 'changed'],
    ['remove again', { apt: { name: ['app', 'old'], state: 'absent' } }, 'ok'],
    ['autoremove', { apt: { autoremove: true } }, 'changed'],
    ['purge', { apt: { name: 'app', state: 'absent', purge: true } }, 'changed'],
    ['back', { apt: { name: 'old' } }, 'changed'],
    ['file', { apt: { deb: '/srv/tiny/loose_1.0-1.deb' } }, 'changed'],
    ['facts', { package_facts: {} }, 'ok'],
    ['show', { debug: { msg: "{{ [packages.demo, packages.nginx, packages.loose, 'lower' in packages] }}" } }, 'ok'],
    ['answer', answer, 'changed'],
    ['answer again', answer, 'ok'],
    ['ask', { command: 'true', register: 'asked' }, 'changed'],
    ['conditional', { apt: { name: 'perhaps' }, when: 'asked.rc == 1' }, 'unknown', 'skipped'],
    ['after that', { apt: { name: 'perhaps' } }, 'unknown', 'changed'],
    ['beside that', { apt: { name: 'demo' } }, 'ok'],
  ]);
  for (const name of ['nginx', 'a new line', 'from that source', 'newer', 'remove', 'autoremove', 'file'])
    expect.soft(plan[name]!.diff, name).toBe(run[name]!.diff ?? 'a diff');
  expect(plan.show!.shown).toEqual(run.show!.shown ?? 'a message');

  await node.reset();
  await expectPlanOfRun(node, [
    ['cluster', { packages: { manage: [], install: ['early'] } }, 'changed'],
    ['cluster again', { packages: { manage: [], install: ['early'] } }, 'ok'],
    ['serve', { shell: 'ln -s tiny /srv/later' }, 'changed'],
    ['source', { apt_repository: { repo: 'deb [trusted=yes] file:/srv/later ./' } }, 'changed'],
    ['unseen', { apt: { name: 'app' } }, 'changed'],
    ['what it may bring', { apt: { name: 'lower' } }, 'unknown', 'ok'],
  ]);

  await node.reset();
  const later = await expectPlanOfRun(node, [
    ['suite', { apt: { name: 'suite' } }, 'changed'],
    ['a unit by another name', { service: { name: 'worker', enabled: false } }, 'unknown', 'changed'],
    ['an account by another name', { user: { name: 'toiler' } }, 'unknown', 'changed'],
    ['our unit', { copy: { dest: '/etc/systemd/system/shop.service', content: UNIT } }, 'changed'],
    ['ours is not started', { service: { name: 'shop', state: 'started' } }, 'changed'],
    ['our account', { user: { name: 'shop', system: true } }, 'changed'],
    ['its folder', { file: { path: '/etc/shop', state: 'directory', owner: 'shop' } }, 'changed'],
    ['ask', { command: 'echo demo', register: 'asked' }, 'changed'],
    ['unnamed', { package: { name: '{{ asked.stdout }}' } }, 'unknown', 'changed'],
    ['what it may be', { apt: { name: 'demo', state: 'absent' } }, 'unknown', 'changed'],
    ['what it may hold', { file: { path: '/etc/demo.conf', state: 'absent' } }, 'unknown', 'ok'],
    ['facts', { package_facts: {} }, 'unknown', 'ok'],
    ['show', { debug: {}, when: "'demo' in packages | default({})" }, 'unknown', 'skipped'],
    ['unnamed service', { service: { name: "{{ asked.stdout and 'shop' }}", state: 'stopped' } }, 'unknown', 'changed'],
    ['which it may be', { service: { name: 'shop', state: 'started' } }, 'unknown', 'changed'],
  ]);
  expect(later.plan['its folder']!.diff).toMatch(/^\+.*owner\W+shop/m);

  const url = await serve((request, response) => {
    const file = node.host.path(`/srv/tiny/${posix.basename(request.url!)}`);
    const status = !fs.existsSync(file) ? 404 : request.headers['if-modified-since'] ? 304 : 200;
    response.writeHead(status).end(status === 200 ? fs.readFileSync(file) : undefined);
  }, CONTROLLER_ADDRESS);
  await node.host.sh(`cd /srv/tiny; printf 'Date: %s\\nSHA256:\\n %s %s Packages\\n' "$(date -Ru)" \\
    "$(sha256sum <Packages | cut -c-64)" "$(wc -c <Packages)" >Release
    rm /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] ${url} ./' >/etc/apt/sources.list`);
  for (const status of ['changed', 'ok']) {
    await node.host.sh('touch -d yesterday /var/lib/apt/lists');
    await expectPlanOfRun(node, [['refresh', { apt: { update_cache: true } }, status]]);
  }
});

test('a plan foresees dnf, and leaves its cache and logs untouched', async () => {
  const node = await PackageNode.dnf(repository);
  await node.reset({ old: '1.0-1' });
  await node.host.sh('rm /etc/yum.repos.d/tiny.repo');
  const source = { name: 'tiny', description: 'Tiny', baseurl: 'file:///srv/tiny', gpgcheck: false };
  const { plan, run } = await expectPlanOfRun(node, [
    ['source', { yum_repository: source }, 'changed'],
    ['install', { dnf: { name: 'app', update_cache: true } }, 'changed'],
    ['a dependency', { dnf: { name: 'lower' } }, 'ok'],
    ['listed', { file: { path: '/etc/app/app.conf', state: 'absent' } }, 'unknown', 'changed'],
    ['our own', { copy: { dest: '/etc/app/shop.conf', content: '' } }, 'changed'],
    ['remove', { dnf: { name: 'old', state: 'absent' } }, 'changed'],
    ['remove again', { dnf: { name: 'old', state: 'absent' } }, 'ok'],
    ['facts', { package_facts: { manager: 'rpm' } }, 'ok'],
    ['show', { debug: { msg: "{{ [packages.lower, 'old' in packages] }}" } }, 'ok'],
    ['back', { dnf: { name: 'old' } }, 'changed'],
  ]);
  expect(plan.install!.diff).toBe(run.install!.diff ?? 'a diff');
  expect(plan.show!.shown).toEqual(run.show!.shown ?? 'a message');
});
