// How the upgrade playbook refuses, fails and continues. kubeadm is a stand-in here, so that it can fail on demand.
import { once } from 'node:events';
import fs from 'node:fs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { KubeCluster } from '../support/kubernetes.ts';
import { CONTROLLER_ADDRESS, type LabProject } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { TinyRepository, writeTree } from '../support/tiny-packages.ts';
import { clusterProject, FAILS, HANGS, kubernetesPackages, LOG, playArgs, runtime } from './stand-ins.ts';

const STATE = '/etc/kubernetes/nodes-k8s-versions.txt';
const PULL = 'config images pull --config=/dev/stdin';
const VARS = {
  kubernetes_version: 'v1.34.3',
  kube_upgrade_backup: false,
  cluster_packages_manage: ['containerd'],
  cluster_packages_recommended_versions: {
    containerd: { default: { debian: '1.7.*', rhel9: '1.7*' }, 'v1.34': { debian: '2.2.*', rhel9: '2.2*' } },
  },
};

const releases = (...versions: string[]) => versions.flatMap(kubernetesPackages);
const runtimes = (name: string) => [runtime(name, '1.7.0-1'), runtime(name, '2.2.0-1')];
const toolsAt = (version: string) => ({
  kubeadm: `${version}-1.1`,
  kubelet: `${version}-1.1`,
  kubectl: `${version}-1.1`,
});

let cluster: KubeCluster;
beforeAll(async () => {
  cluster = await KubeCluster.start(CONTROLLER_ADDRESS);
  await cluster.request('POST', '/api/v1/namespaces/kube-system/configmaps', {
    metadata: { name: 'kubeadm-config' },
    data: { ClusterConfiguration: 'imageRepository: images.invalid' },
  });
});

async function join({ host }: PackageNode, name: string, isControlPlane: boolean): Promise<void> {
  fs.copyFileSync(cluster.program, host.path('/usr/local/bin/kubectl'));
  const files = { 'admin.conf': cluster.kubeconfigFor('admin'), 'node-name': `${name}\n` };
  writeTree(host.path('/etc/kubernetes'), { ...files, ...(isControlPlane && { 'manifests/kube-apiserver.yaml': '' }) });
  if (!isControlPlane) return;
  const metadata = { labels: { tier: 'control-plane' }, annotations: { 'kubernetes.io/config.mirror': 'x' } };
  await cluster.request('POST', '/api/v1/namespaces/kube-system/pods', {
    metadata: { name: `kube-apiserver-${name}`, ...metadata },
    spec: { nodeName: name, containers: [{ name: 'api', image: 'none' }] },
  });
}

const read = ({ host }: PackageNode, file: string) =>
  fs.existsSync(host.path(file)) ? fs.readFileSync(host.path(file), 'utf8') : undefined;

/** What kubeadm and the kubelet have done since this was last asked. */
function takeLog(node: PackageNode): string[] {
  const lines = read(node, LOG)?.match(/.+/g) ?? [];
  fs.rmSync(node.host.path(LOG), { force: true });
  return lines;
}

async function standing(): Promise<string[]> {
  const nodes = await cluster.nodes();
  return nodes.map(
    ({ metadata, spec, status }) =>
      `${metadata.name} ${status.nodeInfo.kubeletVersion}${spec.unschedulable ? ' cordoned' : ''}`,
  );
}

// The tests follow one cluster through its upgrade.
describe('three Debian nodes', () => {
  let first: PackageNode, second: PackageNode, worker: PackageNode;
  let project: LabProject;
  const upgrade = (...args: string[]) => project.runner(playArgs('upgrade.yml', ...args));
  const logs = () => [first, second, worker].map(takeLog);
  const pending = () => read(first, STATE)?.match(/^[^#].*/gm);

  beforeAll(async () => {
    const repository = new TinyRepository([...releases('1.33.4', '1.34.3', '1.35.0'), ...runtimes('containerd')]);
    const boot = async (name: string) => {
      const node = await PackageNode.apt(repository);
      await node.reset({ ...toolsAt('1.33.4'), containerd: '1.7.0-1' });
      await Promise.all([
        join(node, name, name.startsWith('cp')),
        node.host.sh('apt-mark hold kubeadm kubelet kubectl'),
      ]);
      return node;
    };
    // By name the worker would come first, and the first control-plane node last.
    [first, second, worker] = await Promise.all([boot('cp-z'), boot('cp-b'), boot('a.internal')]);
    await cluster.setNodes({
      'cp-z': 'v1.33.4',
      'cp-b': 'v1.33.4',
      'a.internal': { version: 'v1.33.4', cordoned: true },
    });
    project = clusterProject(
      { worker: { a: worker.host }, control_plane: { 'cp-z': first.host, 'cp-b': second.host } },
      VARS,
    );
    project.write({ 'host_vars/a.yml': 'kube_node_name: a.internal\n' });
  });

  test('check mode predicts the packages and changes nothing', async () => {
    const before = await standing();
    const run = (await upgrade('--check')).succeeded();
    expect(run.task('kube_packages : Install kubelet and kubectl', 'a').status).toBe('changed');
    expect([await standing(), logs(), pending()]).toEqual([before, [[], [], []], undefined]);
    expect(await first.packages()).toEqual({ ...toolsAt('1.33.4'), containerd: '1.7.0-1' });
    expect(project.exists('cluster_finalized.yaml')).toBe(false);
  });

  test('it fails if a pending node has no host in the play', async () => {
    const run = await upgrade('--check', '--limit', 'a');
    expect([run.status, run.stdout]).toEqual([2, expect.stringContaining('no host in this play: cp-b, cp-z.')]);
  });

  test.each([
    [
      'a worker before the control plane',
      'kube_upgrade_nodes=a.internal',
      'add them to kube_upgrade_nodes: cp-b, cp-z',
    ],
    [
      'a second control-plane node before the first',
      'kube_upgrade_nodes=cp-b',
      'add them to kube_upgrade_nodes: cp-z.',
    ],
    ['a version that no repository has', 'kubernetes_version=v1.34.9', 'kubeadm=1.34.9'],
    [
      'a runtime that no repository has',
      '{"cluster_packages": {"install": ["containerd=9"]}}',
      'do not offer all of containerd=9',
    ],
    ['an etcd that it cannot back up', 'kube_upgrade_backup=true', 'Back it up yourself'],
  ])('%s is refused before any change', async (_, extra, message) => {
    const before = await standing();
    const run = await upgrade('-e', extra);
    expect([run.status, run.stdout]).toEqual([2, expect.stringContaining(message)]);
    expect([await standing(), logs(), pending()]).toEqual([before, [[], [], []], undefined]);
  });

  test('while etcd is stopped it fails, and leaves no state file', async () => {
    await cluster.stopEtcd();
    const run = await upgrade('-e', 'kube_upgrade_request_timeout=1 kube_upgrade_query_timeout=0');
    expect([run.status, run.stdout]).toEqual([2, expect.stringContaining("Cannot list the cluster's nodes")]);
    expect(fs.readdirSync(first.host.path('/etc/kubernetes'))).toEqual(['admin.conf', 'manifests', 'node-name']);
    expect(logs()).toEqual([[], [], []]);
    await cluster.startServers();
  });

  test('once etcd is back it starts by itself, and a failure on the second node stops it there', async () => {
    writeTree(second.host.root, { [FAILS]: '' });
    expect((await upgrade()).status).toBe(2);
    expect(logs()).toEqual([
      [`kubeadm 1.34.3 ${PULL}`, 'kubeadm 1.34.3 upgrade apply v1.34.3 --yes', 'kubelet 1.34.3'],
      [`kubeadm 1.34.3 ${PULL}`, 'kubeadm 1.34.3 upgrade node'],
      [`kubeadm 1.34.3 ${PULL}`],
    ]);
    expect(await standing()).toEqual(['a.internal v1.33.4 cordoned', 'cp-b v1.33.4 cordoned', 'cp-z v1.34.3']);
    expect(pending()).toEqual(['v1.33.4 a.internal Ready,SchedulingDisabled', 'v1.33.4 cp-b Ready']);
    expect(project.exists('cluster_finalized.yaml')).toBe(false);
    // Even with its progress discarded, the upgrade knows that this cordon is its own.
    expect((await upgrade('-e', 'kube_upgrade_force=true')).status).toBe(2);
    expect(pending()).toEqual(['v1.33.4 a.internal Ready,SchedulingDisabled', 'v1.33.4 cp-b Ready,Upgrading']);
    logs();
    fs.rmSync(second.host.path(FAILS));
  });

  test('it continues with that node, and is killed on the next', async () => {
    writeTree(worker.host.root, { [HANGS]: '' });
    const child = project.start(playArgs('upgrade.yml'));
    const exit = once(child, 'exit');
    await vi.waitUntil(() => read(worker, LOG)?.includes('upgrade node') || child.exitCode !== null, {
      timeout: 240_000,
      interval: 200,
    });
    child.kill('SIGKILL');
    expect(await exit).toEqual([null, 'SIGKILL']);
    expect(logs()).toEqual([
      [],
      [`kubeadm 1.34.3 ${PULL}`, 'kubeadm 1.34.3 upgrade node', 'kubelet 1.34.3'],
      [`kubeadm 1.34.3 ${PULL}`, 'kubeadm 1.34.3 upgrade node'],
    ]);
    expect(pending()).toEqual(['v1.33.4 a.internal Ready,SchedulingDisabled']);
    fs.rmSync(worker.host.path(HANGS));
  });

  test('it then does the last node, though that reports the target, and finalizes', async () => {
    await cluster.request('PATCH', '/api/v1/nodes/a.internal/status', {
      status: { nodeInfo: { kubeletVersion: 'v1.34.3' } },
    });
    (await upgrade()).succeeded();
    expect(logs()).toEqual([[], [], [`kubeadm 1.34.3 ${PULL}`, 'kubeadm 1.34.3 upgrade node', 'kubelet 1.34.3']]);
    expect(await standing()).toEqual(['a.internal v1.34.3 cordoned', 'cp-b v1.34.3', 'cp-z v1.34.3']);
    expect(read(first, STATE)).toBeUndefined();
    for (const node of [first, second, worker])
      expect(await node.packages()).toEqual({ ...toolsAt('1.34.3'), containerd: '2.2.0-1' });
    expect(await worker.host.sh('apt-mark showhold')).toBe('kubeadm\nkubectl\nkubelet\n');
    const { associations } = parse(project.read('cluster_finalized.yaml')).services.packages;
    expect(associations.debian.containerd.package_name).toBe('containerd=2.2.0-1');
    expect(associations.debian.kubernetes.package_name).toContain('kubeadm=1.34.3-1.1');
  });

  test('a further run changes nothing', async () => {
    const { recap } = (await upgrade()).succeeded();
    expect(Object.values(recap).map(({ changed }) => changed)).toEqual([0, 0, 0, 0]);
    expect(logs()).toEqual([[], [], []]);
  });

  test('a disruption budget stops the drain', async () => {
    const labels = { app: 'database' };
    const pods = '/api/v1/namespaces/default/pods';
    await cluster.request('POST', pods, {
      metadata: { name: 'db', labels },
      spec: { nodeName: 'a.internal', containers: [{ name: 'db', image: 'none' }] },
    });
    await cluster.request('PATCH', `${pods}/db/status`, {
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
    const budget = { metadata: { name: 'db' }, spec: { minAvailable: 1, selector: { matchLabels: labels } } };
    const budgets = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
    await cluster.request('POST', budgets, budget);
    await cluster.request('PATCH', `${budgets}/db/status`, {
      status: { observedGeneration: 1, disruptionsAllowed: 0 },
    });
    const chosen = {
      kube_upgrade_nodes: ['a.internal'],
      kube_upgrade_drain_timeout: 3,
      kube_upgrade_pull_images: false,
    };
    const run = await upgrade('-e', JSON.stringify(chosen));
    expect(run.task('kube_upgrade : Drain the node', 'a')).toMatchObject({
      status: 'failed',
      result: { stderr: expect.stringContaining('disruption budget') },
    });
    expect(logs()).toEqual([[], [], []]);
  });
});

test('a node with dnf goes up a minor version at a time, and the API server has to follow', async () => {
  const node = await PackageNode.dnf(
    new TinyRepository([...releases('1.32.9', '1.33.4', '1.34.3'), ...runtimes('containerd.io')]),
  );
  await node.reset({ ...toolsAt('1.32.9'), 'containerd.io': '1.7.0-1' });
  fs.appendFileSync(node.host.path('/etc/yum.repos.d/tiny.repo'), 'exclude=kubelet kubeadm kubectl\n');
  await Promise.all([join(node, 'only', true), cluster.setNodes({ only: 'v1.32.9' })]);
  const project = clusterProject({ control_plane: { only: node.host }, worker: { only: node.host } }, VARS);
  const upgrade = (version: string) => project.runner(playArgs('upgrade.yml', '-e', `kubernetes_version=${version}`));
  expect((await upgrade('1.34.3')).stdout).toContain('more than one minor version below');
  // The API server of these tests is always 1.34.3.
  expect((await upgrade('1.33.4')).stdout).toContain('The API server is still at v1.34.3');
  (await upgrade('1.34.3')).succeeded();
  expect(await standing()).toEqual(['only v1.34.3']);
  expect(await node.packages()).toEqual({ ...toolsAt('1.34.3'), 'containerd.io': '2.2.0-1' });
});
