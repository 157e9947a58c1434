// One cluster from bare hosts through its life, with the real kubeadm, control plane, etcd, containerd, haproxy and keepalived.
import { once } from 'node:events';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { bootHost, type LabHost, type LabProject } from '../support/lab.ts';
import { writeTree } from '../support/tiny-packages.ts';
import { condaTool } from '../support/tools.ts';
import { outputOf } from '../../support/process.ts';
import { mirrorFiles, serveImages } from './registry.ts';
import { ETCD_TAG, serveRepositories } from './repositories.ts';
import { clusterProject, playArgs, writeInventory } from './stand-ins.ts';

vi.setConfig({ testTimeout: 600_000 });

const EXAMPLE = fileURLToPath(new URL('../../../playbooks/cluster/inventory.yml', import.meta.url));
const NO_ELECTION = { extraArgs: [{ name: 'leader-elect', value: 'false' }] };
const pulled: string[] = [];
let first: LabHost, second: LabHost, worker: LabHost;
let project: LabProject;
let vars: object;

const play = (...args: [string, ...string[]]) => project.runner(playArgs(...args));
const changes = async (...args: [string, ...string[]]) =>
  Object.values((await play(...args)).succeeded().recap).reduce((sum, { changed }) => sum + changed, 0);
const kubectl = (command: string) => first.sh(`kubectl --kubeconfig=/etc/kubernetes/admin.conf ${command}`);
const nodes = async () =>
  (
    await kubectl(
      `get nodes -o jsonpath='{range .items[*]}{.metadata.name}:{.status.nodeInfo.kubeletVersion}{.spec.unschedulable} {end}'`,
    )
  ).trim();
const inventory = (control_plane: Record<string, LabHost>, further: Record<string, LabHost> = {}) =>
  writeInventory(
    project,
    {
      control_plane,
      worker: { w: worker, ...further },
      balancer: { w: worker, ...further },
      keepalived: { w: worker },
    },
    vars,
  );

beforeAll(async () => {
  const repositories = await serveRepositories('stand-in');
  // The stand-in runs the programs themselves, so the images are empty.
  const registry = await serveImages((name) => {
    pulled.push(name);
    return {};
  });
  [first, second, worker] = [await bootHost(), await bootHost(), await bootHost()];
  for (const host of [first, second, worker]) {
    writeTree(host.root, {
      ...mirrorFiles(registry, 'images.invalid'),
      '/etc/dpkg/dpkg.cfg.d/fast': 'force-unsafe-io\n',
    });
    // containerd's overlays cannot lie on the overlay that is a lab host's root.
    await host.sh('mkdir /var/lib/containerd && mount -t tmpfs tmpfs /var/lib/containerd');
  }
  vars = {
    ...parse(fs.readFileSync(EXAMPLE, 'utf8')).cluster.vars,
    kubernetes_version: 'v1.33.4',
    kube_repository: `${repositories}/{{ kube_minor }}`,
    kube_image_repository: 'images.invalid/own',
    kube_balancer_address: `10.77.0.${150 + (Number(worker.address.split('.')[3]) % 100)}`,
    kube_network_tasks: 'network.yml',
    // The stand-in's static pods die with it, and would then wait to be elected again.
    kube_cluster_configuration: {
      etcd: { local: { imageTag: ETCD_TAG } },
      scheduler: NO_ELECTION,
      controllerManager: NO_ELECTION,
    },
    // Lab hosts share the machine's kernel.
    kube_node_kernel: 'write',
    cluster_audit_enable: false,
    kube_ignore_preflight_errors: ['SystemVerification', 'NumCPU', 'Swap', 'FileContent--proc-sys-net-ipv4-ip_forward'],
    // kubeadm gives its trial Job 15 s, which a busy machine may not manage.
    kube_upgrade_apply_args: ['--ignore-preflight-errors=SystemVerification,CreateJob'],
  };
  project = clusterProject({}, vars);
  project.write({ 'network.yml': '- copy: { dest: /etc/network-plugin, content: "{{ kube_pod_subnet }}" }\n' });
  inventory({ 'cp-1': first });
}, 600_000);

test('a plan for bare hosts reaches the end, and shows their packages and files', async () => {
  const { status, stdout } = await project.runner(['plan', 'install.yml', '-i', 'inventory.yml']);
  expect([status, stdout]).toEqual([3, expect.stringContaining('/etc/haproxy/haproxy.cfg')]);
});

test('install builds a cluster behind the shared address, and then changes nothing', async () => {
  (await play('install.yml')).succeeded();
  expect(await nodes()).toBe('cp-1:v1.33.4 w:v1.33.4');
  expect(await kubectl('config view')).toContain('server: https://10.77.0.');
  expect(
    await worker.sh('cat /etc/network-plugin; echo; apt-mark showhold; ls /run/kubeadm-join.yaml 2>&1 || true'),
  ).toMatch(/^10.244.0.0\/16\nkubeadm\nkubectl\nkubelet\n.*No such file/);
  expect(project.read('cluster_finalized.yaml')).toContain('kubelet=1.33.4-1.1');
  expect(await changes('install.yml')).toBe(0);
});

test('a new host at the top of the inventory joins the control plane, at no other version', async () => {
  inventory({ 'cp-2': second, 'cp-1': first });
  const add = ['add-node.yml', '-e', 'cluster_new_hosts=cp-2'] as const;
  expect((await play('check.yml')).stdout).toContain('has not joined');
  expect((await play(...add, '-e', 'kubernetes_version=v1.34.3')).stdout).toContain('The cluster runs v1.33.4');
  expect((await play('add-node.yml', '-e', 'cluster_new_hosts=cp-2,cp3')).stdout).toContain('no host or group cp3');
  (await play(...add)).succeeded();
  expect(await nodes()).toBe('cp-1:v1.33.4 cp-2:v1.33.4 w:v1.33.4');
  expect(await worker.sh('grep -c "^  server" /etc/haproxy/haproxy.cfg')).toBe('2\n');
  expect(await changes('check.yml')).toBe(0);
});

test.for([
  [['-e', 'cluster_removed_hosts=worker'], 'takes only the names'],
  [['-e', 'cluster_removed_hosts=cp-2,cp2'], 'takes only the names'],
  [['-e', 'cluster_removed_hosts=cp-2', '--limit', 'cp-2'], 'Leave out --limit'],
  [['-e', 'cluster_removed_hosts=cp-2 cluster_group=nodes'], 'no hosts in nodes'],
] as const)('nothing is removed with %j', async ([args, message]) => {
  expect(await play('remove-node.yml', ...args)).toMatchObject({ status: 2, stdout: expect.stringContaining(message) });
});

test('that node can be removed again, and the only balancer cannot', async () => {
  expect((await play('remove-node.yml', '-e', 'cluster_removed_hosts=w')).stdout).toContain('gone without this host');
  (await play('remove-node.yml', '-e', 'cluster_removed_hosts=cp-2')).succeeded();
  expect(await nodes()).toBe('cp-1:v1.33.4 w:v1.33.4');
  // With a second member that is gone, etcd would have no quorum for this.
  await kubectl('create namespace still-here');
});

test('its host comes back as a worker and a balancer, and can be removed when it is dead', async () => {
  inventory({ 'cp-1': first }, { w2: second });
  (await play('add-node.yml', '-e', 'cluster_new_hosts=w2')).succeeded();
  expect(await nodes()).toBe('cp-1:v1.33.4 w:v1.33.4 w2:v1.33.4');
  expect(await second.sh('curl -sSk --retry 9 --retry-all-errors https://127.0.0.1:6443/readyz')).toBe('ok');
  await second.stop();
  (await play('remove-node.yml', '-e', 'cluster_removed_hosts=w2 kube_remove_unreachable=true')).succeeded();
  expect(await nodes()).toBe('cp-1:v1.33.4 w:v1.33.4');
  inventory({ 'cp-1': first });
});

test('the upgrade reaches the API server although its kubelet is already new, and survives a kill', async () => {
  await first.sh(
    `sed -i s/v1.33.4/v1.34.3/ /usr/lib/systemd/system/kubelet.service && systemctl daemon-reload && systemctl restart kubelet`,
  );
  await vi.waitFor(async () => expect(await nodes()).toBe('cp-1:v1.34.3 w:v1.33.4'), {
    timeout: 200_000,
    interval: 2000,
  });
  await vi.waitFor(() => kubectl('get --raw /readyz'), { timeout: 100_000, interval: 1000 });
  pulled.length = 0;
  const upgrade = ['upgrade.yml', '-e', 'kubernetes_version=v1.34.3'] as const;
  project.write({ 'ansible.cfg': '[defaults]\nlog_path = log\n' });
  const child = project.start(playArgs(...upgrade));
  const exit = once(child, 'exit');
  const state = first.path('/etc/kubernetes/nodes-k8s-versions.txt');
  const isHalfway = () => fs.existsSync(state) && !fs.readFileSync(state, 'utf8').includes('cp-1');
  await vi.waitUntil(() => isHalfway() || child.exitCode !== null, { timeout: 500_000, interval: 100 });
  child.kill('SIGKILL');
  expect(await exit, project.read('log').slice(-5000)).toEqual([null, 'SIGKILL']);
  expect(JSON.parse(await kubectl('get --raw /version')).gitVersion).toBe('v1.34.3');
  const images = await first.sh(
    `kubeadm config images list --kubernetes-version=v1.34.3 --image-repository=images.invalid/own`,
  );
  const wanted = images.match(/own\/(?!etcd).*/g)!;
  expect(pulled.slice(0, 14)).toEqual(expect.arrayContaining(wanted));

  (await play(...upgrade)).succeeded();
  expect(await nodes()).toBe('cp-1:v1.34.3 w:v1.34.3');
  expect(await worker.sh('ls /etc/apt/sources.list.d')).toBe('runner-kubernetes-v1.34.sources\n');
  expect(await changes('check.yml', '-e', 'kubernetes_version=v1.34.3')).toBe(0);
});

test("etcd's own tool restores the snapshot that the upgrade took", async () => {
  const folder = first.path('/var/backups/etcd');
  const [snapshot, ...others] = fs.readdirSync(folder).map((name) => `${folder}/${name}`);
  expect([others, fs.statSync(snapshot!).mode & 0o777]).toEqual([[], 0o600]);
  await outputOf([condaTool('etcd', 'etcdctl'), 'snapshot', 'restore', snapshot!], { cwd: project.dir });
  expect(project.read('default.etcd/member/snap/db')).toContain('still-here');
});

test('a control plane that has lost its state is not founded anew beside its workers', async () => {
  await first.sh('rm /etc/kubernetes/kubelet.conf');
  const run = await play('install.yml', '-e', 'kubernetes_version=v1.34.3');
  expect(run).toMatchObject({ status: 2, stdout: expect.stringContaining('no host of control_plane does') });
});

test('a join that failed before the kubelet had its certificate counts as unfinished', async () => {
  await worker.sh('cd /etc/kubernetes; rm kubelet.conf; touch runner-unfinished');
  expect((await play('install.yml')).stdout).toContain('kubeadm has failed here before');
});
