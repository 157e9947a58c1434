// kube_upgrade_state with the real kubectl, API server and etcd.
import fs from 'node:fs';
import { beforeAll, expect, test, vi } from 'vitest';
import { KubeCluster } from '../support/kubernetes.ts';
import { scratchProject, type LabProject } from '../support/lab.ts';
import { writeTree } from '../support/tiny-packages.ts';
import { expectTable, says, tablePlaybook, type Row } from '../../support/task-table.ts';

const [OLD, TARGET] = ['v1.33.4', 'v1.34.3'];
const HEAD = `# Nodes still to upgrade. Delete this file to plan again from the cluster.\n# target: ${TARGET}\n# format: 1\n`;
const OTHER_HEAD = '# target: v1.33.4\n';
const QUICK = { request_timeout: 1, query_timeout: 0 };

let cluster: KubeCluster;
beforeAll(async () => void (cluster = await KubeCluster.start()));

const warns = (...texts: string[]) => ({ warnings: texts.map((text) => expect.stringContaining(text)) });

/** The state files are in `state/`. Its kubectl is the real one, and notes each exit code in `exits`. */
function projectWith(states: Record<string, string> = {}, more: Record<string, string> = {}): LabProject {
  const project = scratchProject({ 'state/': '', 'nobody.conf': cluster.kubeconfigFor('nobody'), ...more });
  project.write({
    ...Object.fromEntries(Object.entries(states).map(([name, text]) => [`state/${name}`, text])),
    kubectl: `#!/bin/sh\n${cluster.program} "$@"; code=$?; echo $code >>${project.path('exits')}; exit $code\n`,
  });
  return project;
}

function task(file: string, args: object = {}, keywords: object = {}): object {
  const common = { version: TARGET, kubectl: '{{ playbook_dir }}/kubectl', kubeconfig: cluster.kubeconfig };
  return { kube_upgrade_state: { ...common, path: `{{ playbook_dir }}/state/${file}`, ...args }, ...keywords };
}

/** A printed result leaves out its warnings, so a second task shows them. */
function withWarnings([name, step, status, expected = {}]: Row): Row[] {
  const { warnings, ...result } = expected as { warnings?: unknown };
  const own: Row = [name, { ...step, register: 'last' }, status, result];
  return warnings
    ? [own, [`${name}: warnings`, { debug: { msg: '{{ last.warnings }}' } }, 'ok', { msg: warnings }]]
    : [own];
}

async function check(project: LabProject, table: Row[]): Promise<void> {
  const rows = table.flatMap(withWarnings);
  project.write({ 'site.yml': tablePlaybook(rows) });
  expectTable((await project.play(['-v'])).succeeded(), rows);
}

/** Everything in the folder, so that a temporary file would show. */
function states(project: LabProject): Record<string, string> {
  return Object.fromEntries(fs.readdirSync(project.path('state')).map((name) => [name, project.read(`state/${name}`)]));
}

test('a node at the target that still has the cordon of an upgrade is pending', async () => {
  await cluster.setNodes({ 'w-1': { version: TARGET, cordoned: true } });
  const annotations = { 'playbook-runner/upgrade-cordon': TARGET };
  await cluster.request('PATCH', '/api/v1/nodes/w-1', { metadata: { annotations } });
  const found = { pending: ['w-1'], nodes: { 'w-1': { reason: 'unfinished', was_cordoned: false } } };
  await check(projectWith(), [
    ['forced', task('list', { force: true }), 'changed', found],
    ['again', task('list'), 'ok', { ...found, source: 'file' }],
  ]);
});

test('a plan lists the nodes that are behind or not Ready, and is read back', async () => {
  await cluster.setNodes({
    'cp-1': OLD,
    'w-1': TARGET,
    false: { version: TARGET, conditions: { Ready: 'False' } },
    unknown: { version: TARGET, conditions: { Ready: 'Unknown' } },
    'not-last': { version: TARGET, conditions: { Ready: 'True', NetworkUnavailable: 'False' } },
    cordoned: { version: TARGET, cordoned: true },
    'old-cordoned': { version: OLD, cordoned: true },
    k3s: 'v1.34.3+k3s1',
    eks: 'v1.34.3-eks-1a2b',
    rc: 'v1.34.3-rc.1',
    silent: {},
  });
  const pending = ['cp-1', 'false', 'old-cordoned', 'rc', 'silent', 'unknown'];
  const nodes = {
    'cp-1': { version: OLD, status: 'Ready', pending: true, reason: 'version', was_cordoned: false },
    'w-1': { pending: false, reason: null },
    false: { status: 'NotReady', reason: 'not_ready' },
    cordoned: { pending: false, was_cordoned: true },
    'old-cordoned': { pending: true, was_cordoned: true },
    silent: { version: '<none>', reason: 'version' },
  };
  const project = projectWith();
  await check(project, [
    ['predict', task('predicted', {}, { check_mode: true }), 'changed', { pending }],
    [
      'first',
      task('list'),
      'changed',
      { pending, nodes, source: 'cluster', verified: true, ...warns('cordoned, old-cordoned') },
    ],
    ['again', task('list', { version: '1.34.3' }), 'ok', { pending, nodes, source: 'file', verified: true }],
    ['no folder', task('missing/list'), 'failed', says('does not exist')],
  ]);
  const rows = `${OLD} cp-1 Ready
${TARGET} false NotReady
${OLD} old-cordoned Ready,SchedulingDisabled
v1.34.3-rc.1 rc Ready
<none> silent Ready
${TARGET} unknown NotReady
`;
  expect(states(project)).toEqual({ list: HEAD + rows });
  expect(project.mode('state/list')).toBe('0644');
});

test("a file is continued, whether it is ours, KubeMarine's or damaged", async () => {
  // w-1 reports the target although its upgrade broke off, and is cordoned because it was drained.
  await cluster.setNodes({ 'cp-1': TARGET, 'w-1': { version: TARGET, cordoned: true }, 'w-2': OLD });
  const both = `${OLD} w-1 Ready\n${OLD} w-2 Ready\n`;
  const kept = {
    ours: HEAD + both,
    'v0.30': `# What this file is for.\n${TARGET} cp-1 Ready\n${both}`,
    'v0.31': `# What this file is for.\n${TARGET}   cp-1   Ready\n${OLD}   w-1    Ready\n${OLD}   w-2    Ready\n`,
    edited: `\uFEFF# target: 1.34.3\r\n\r\n${OLD}\tw-1 \tReady\r\n  ${OLD} w-2 PIDPressure\r\n`,
  };
  const mended = {
    'cut in a row': `${HEAD}${OLD} w-1 Ready\n${OLD} w-2 Rea`,
    'two fields': `${HEAD}${OLD} w-1 Ready\nw-2 Ready\n`,
    'NUL bytes': `${HEAD}${OLD} w-1 Ready\n\0\0\0\n`,
  };
  const untouched = { unfinished: `${OTHER_HEAD}v1.32.1 w-2 Ready\n`, later: `# format: 2\n${both}` };
  const project = projectWith({
    ...kept,
    ...mended,
    ...untouched,
    empty: '',
    short: `${HEAD}${OLD} w-1 Ready\n`,
    stale: `${HEAD}${OLD} gone Ready\n${both}`,
    finished: OTHER_HEAD,
    forced: untouched.unfinished,
    manual: kept.ours,
  });
  const pending = ['w-1', 'w-2'];
  const resumed = { pending, source: 'file', nodes: { 'w-1': { version: OLD, was_cordoned: false } } };
  const manual = { pending: ['w-2', 'cp-1'], source: 'manual', nodes: { 'cp-1': { reason: 'manual' } } };
  await check(project, [
    ...Object.keys(kept).map((name): Row => [name, task(name), 'ok', resumed]),
    ...Object.keys(mended).map((name): Row => [
      name,
      task(name),
      'changed',
      { pending, source: 'rebuilt', ...warns('damaged') },
    ]),
    ['empty', task('empty'), 'changed', { pending: ['w-2'], source: 'rebuilt', ...warns('it is empty', 'cordoned') }],
    ['short', task('short'), 'changed', { ...resumed, ...warns('w-2 is at v1.33.4') }],
    ['stale', task('stale'), 'changed', { ...resumed, ...warns('gone is no longer') }],
    ['unfinished', task('unfinished'), 'failed', { msg: expect.stringMatching(/v1\.33\.4, not v1\.34\.3.*"force"/) }],
    ['later', task('later'), 'failed', says('format 2')],
    ['finished', task('finished'), 'changed', { pending: ['w-2'], source: 'cluster' }],
    ['forced', task('forced', { force: true }), 'changed', { pending: ['w-2'], source: 'cluster' }],
    ['unknown name', task('ours', { upgrade_nodes: ['w-1', 'w-9'] }), 'failed', says('does not have: w-9')],
    ['manual', task('manual', { upgrade_nodes: ['w-2', { name: 'cp-1', roles: ['x'] }] }), 'changed', manual],
  ]);
  const all = (names: string[], text: string) => Object.fromEntries(names.map((name) => [name, text]));
  expect(states(project)).toEqual({
    ...kept,
    ...untouched,
    ...all([...Object.keys(mended), 'short', 'stale'], kept.ours),
    ...all(['empty', 'finished', 'forced'], `${HEAD}${OLD} w-2 Ready\n`),
  });
});

test('a node above the target, or too far below it, stops the plan', async () => {
  await cluster.setNodes({ 'cp-1': OLD, ahead: 'v1.35.0', behind: 'v1.32.9' });
  const project = projectWith();
  const msg = `Cannot upgrade to ${TARGET}: ahead is at v1.35.0, above the target; behind is at v1.32.9, more than one minor version below the target`;
  await check(project, [
    ['skew', task('list'), 'failed', { msg }],
    ['no patch', task('list', { version: 1.34 }), 'failed', says('three numbers')],
  ]);
  expect(states(project)).toEqual({});
});

test('done strikes off exactly its node, once that is Ready at the target; absent wants none left', async () => {
  await cluster.setNodes({
    'worker-1': TARGET,
    'worker-10': OLD,
    sick: { version: TARGET, conditions: { Ready: 'False' } },
  });
  const rest = `# A note.\n${OLD}   worker-10   Ready\n${OLD} sick Ready\n`;
  const list = `${OLD} worker-1 Ready\n${rest}`;
  const project = projectWith({ list, predicted: list, forced: list, bare: `${OLD} worker-1 Ready\n`, finished: HEAD });
  const done = (file: string, node: string, more = {}, keywords = {}) =>
    task(file, { state: 'done', node, ...more }, keywords);
  await check(project, [
    ['predict', done('predicted', 'worker-10', {}, { check_mode: true }), 'changed', { verified: false }],
    ['done', done('list', 'worker-1'), 'changed', { pending: ['worker-10', 'sick'], verified: true }],
    ['again', done('list', 'worker-1'), 'ok'],
    ['no file', done('none', 'worker-1'), 'ok'],
    ['still old', done('list', 'worker-10', { wait_timeout: 1 }), 'failed', says(`it is Ready at ${OLD}`)],
    ['not ready', done('list', 'sick', { wait_timeout: 1 }), 'failed', says('it is NotReady')],
    ['last row', done('bare', 'worker-1', { wait_timeout: 0 }), 'changed', { pending: [] }],
    ['rows pending', task('list', { state: 'absent' }), 'failed', says('pending: worker-10, sick')],
    ['predict absent', task('predicted', { state: 'absent', force: true }, { check_mode: true }), 'changed'],
    ['forced', task('forced', { state: 'absent', force: true }), 'changed'],
    ['none pending', task('finished', { state: 'absent' }), 'changed'],
    ['absent again', task('finished', { state: 'absent' }), 'ok'],
  ]);
  expect(states(project)).toEqual({ list: rest, predicted: list, bare: HEAD });
});

test('done waits for its node', async () => {
  await cluster.setNodes({ 'w-1': OLD });
  const project = projectWith({ list: `${HEAD}${OLD} w-1 Ready\n` });
  const run = check(project, [
    ['done', task('list', { state: 'done', node: 'w-1' }), 'changed'],
    ['comments alone', task('list'), 'ok', { pending: [], source: 'file' }],
    ['nothing to do', task('none'), 'ok', { pending: [], source: 'cluster' }],
  ]);
  await vi.waitUntil(() => project.exists('exits'), { timeout: 120_000 });
  await cluster.request('PATCH', '/api/v1/nodes/w-1/status', { status: { nodeInfo: { kubeletVersion: TARGET } } });
  await run;
  expect(states(project)).toEqual({ list: HEAD });
});

test('hosts that strike off at once lose none of the changes', async () => {
  const names = Array.from({ length: 8 }, (_, index) => `w-${index}`);
  const rows = [...names, 'left'].map((name) => `${OLD} ${name} Ready\n`);
  const done = task(
    'list',
    { state: 'done', node: '{{ inventory_hostname }}', wait_timeout: 0 },
    { delegate_to: 'w-0' },
  );
  const inventory = names.map((name) => `${name} ansible_connection=local\n`).join('');
  const project = projectWith(
    { list: HEAD + rows.join('') },
    { inventory, 'site.yml': tablePlaybook([['done', done, 'changed']]) },
  );
  (await project.play()).succeeded();
  expect(states(project)).toEqual({ list: HEAD + rows.at(-1) });
});

test("a node is as old as its control plane's oldest pod, and no pod may be above the target", async () => {
  await cluster.setNodes({ 'cp-1': TARGET, 'w-1': TARGET });
  const pods = '/api/v1/namespaces/kube-system/pods';
  await cluster.request('POST', pods, {
    metadata: { name: 'api', labels: { component: 'kube-apiserver' } },
    spec: { nodeName: 'cp-1', containers: [{ name: 'api', image: `images.invalid:5000/kube-apiserver:${OLD}` }] },
  });
  await check(projectWith(), [
    ['behind', task('list'), 'changed', { pending: ['cp-1'] }],
    ['not done', task('list', { state: 'done', node: 'cp-1', wait_timeout: 1 }), 'failed', says(`Ready at ${OLD}`)],
  ]);
  await cluster.setNodes({ 'cp-1': 'v1.33.1' });
  await check(projectWith(), [
    ['ahead', task('list', { version: 'v1.33.2' }), 'failed', says(`${OLD}, above the target`)],
  ]);
  await cluster.request('DELETE', `${pods}/api?gracePeriodSeconds=0`);
});

test('in a pod, kubectl uses the service account', async () => {
  await cluster.setNodes({ 'cp-1': OLD });
  const { clusters } = JSON.parse(cluster.kubeconfigFor('admin'));
  // The lab's /run is its own.
  writeTree('/var/run/secrets/kubernetes.io/serviceaccount', {
    token: 'admin-token',
    'ca.crt': atob(clusters[0].cluster['certificate-authority-data']),
  });
  const { hostname, port } = new URL(cluster.url);
  const environment = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const step = task('list', { kubeconfig: undefined, query_timeout: 0 }, { environment });
  await check(projectWith(), [['in a pod', step, 'changed', { pending: ['cp-1'] }]]);
});

test('a refusal or a missing kubectl is not tried again, and a cluster without nodes is no answer', async () => {
  await cluster.setNodes({});
  const project = projectWith({}, { 'stranger.conf': cluster.kubeconfigFor('stranger') });
  await check(project, [
    ['forbidden', task('list', { kubeconfig: project.path('nobody.conf') }), 'failed', says('Forbidden')],
    ['unauthorized', task('list', { kubeconfig: project.path('stranger.conf') }), 'failed', says('must be logged in')],
    ['missing', task('list', { kubectl: project.path('none'), query_timeout: 9999 }), 'failed', { rc: 127 }],
    ['no nodes', task('list', { query_timeout: 0 }), 'failed', says('no nodes')],
  ]);
  expect(project.read('exits')).toBe('1\n1\n0\n');
  expect(states(project)).toEqual({});
});

test('while etcd is down nothing is written; once it is back, the plan succeeds', async () => {
  await cluster.setNodes({ 'cp-1': OLD, 'w-1': TARGET });
  const project = projectWith({ empty: '' });
  await cluster.stopEtcd();
  const fallback = { pending: ['cp-1', 'w-1'], source: 'fallback', verified: false, ...warns('Every node') };
  await check(project, [
    ['down', task('list', QUICK), 'failed', { rc: 1, stderr: expect.stringMatching(/Timeout|deadline|timed out/i) }],
    ['fallback', task('list', { ...QUICK, on_query_failure: 'all', all_nodes: ['cp-1', 'w-1'] }), 'ok', fallback],
    ['damaged', task('empty', QUICK), 'failed'],
  ]);
  expect(states(project)).toEqual({ empty: '' });

  // This run starts during the outage, and sees at least one failure.
  fs.rmSync(project.path('exits'));
  const run = check(project, [
    ['back', task('list', { request_timeout: 1, query_timeout: 240 }), 'changed', { pending: ['cp-1'] }],
  ]);
  await vi.waitUntil(() => project.exists('exits'), { timeout: 120_000 });
  await Promise.all([cluster.startServers(), run]);
  expect(project.read('exits')).toMatch(/^(1\n)+0\n0\n$/);
  expect(states(project)).toEqual({ empty: '', list: `${HEAD}${OLD} cp-1 Ready\n` });
});

test('with the API server down, a valid file is enough', async () => {
  const list = `${HEAD}${OLD} w-2 Ready\n${OLD} cp-1 Ready\n`;
  const project = projectWith({ list });
  await cluster.stopApiServer();
  const unverified = { pending: ['w-2', 'cp-1'], source: 'file', verified: false, ...warns('refused') };
  await check(project, [
    ['file', task('list', QUICK), 'ok', unverified],
    ['forced', task('list', { ...QUICK, force: true }), 'failed', says('refused')],
    ['manual', task('list', { ...QUICK, upgrade_nodes: ['w-2'] }), 'failed', says('refused')],
    ['no fallback', task('none', { ...QUICK, on_query_failure: 'all' }), 'failed', says('no all_nodes')],
    ['done', task('list', { state: 'done', node: 'w-2', wait_timeout: 1 }), 'failed', says('Cannot tell')],
  ]);
  expect(states(project)).toEqual({ list });
});
