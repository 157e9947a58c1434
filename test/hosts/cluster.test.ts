// A cluster of two virtual machines through its life, with the real kubelet, containerd, runc and auditd.
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test, vi } from 'vitest';
import { outputOf } from '../support/process.ts';
import { mirrorFiles, serveImages, type Image } from '../system/kubernetes/registry.ts';
import { ETCD_TAG, RELEASES, serveRepositories } from '../system/kubernetes/repositories.ts';
import { clusterProject, playArgs } from '../system/kubernetes/stand-ins.ts';
import { bootHost, bootMachine, condaTool, LAB_KEY, playbook, scratchProject } from '../system/support/lab.ts';
import type { LabMachine, LabProject } from '../system/support/lab.ts';
import { inCache } from '../system/support/tools.ts';

const HOURS = 7_200_000;
vi.setConfig({ testTimeout: HOURS, hookTimeout: HOURS });

const PACKAGE = fileURLToPath(new URL('../..', import.meta.url));
const PACKAGES = [
  'auditd',
  'containerd',
  'containernetworking-plugins',
  'conntrack',
  'iptables',
  'curl',
  'unzip',
  'kmod',
];
const PATIENT = { env: { ANSIBLE_TIMEOUT: '600' }, timeout: HOURS };
const SLOWLY = { timeout: HOURS / 2, interval: 10_000 };
const NO_ELECTION = { extraArgs: [{ name: 'leader-elect', value: 'false' }] };
const TARGETS = Array.from({ length: 12 }, (_, index) => `web${index}`);

const NETWORK = `
- file: { path: /opt/cni, state: directory }
- file: { src: /usr/lib/cni, dest: /opt/cni/bin, state: link }
- file: { path: /etc/cni/net.d, state: directory }
- copy:
    dest: /etc/cni/net.d/10-bridge.conf
    content: '{{ bridge | to_json }}'
  vars:
    bridge:
      { cniVersion: 1.0.0, name: pods, type: bridge, isDefaultGateway: true, ipMasq: true,
        ipam: { type: host-local, subnet: "10.244.{{ groups.cluster.index(inventory_hostname) }}.0/24" } }
`;

const WEB = `
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - { name: web, image: 'images.invalid/own/busybox:1', args: [httpd, -f, -h, /etc] }
`;

const VOLUME = `
apiVersion: v1
kind: PersistentVolume
metadata: { name: runner-state }
spec: { capacity: { storage: 1Gi }, accessModes: [ReadWriteMany], hostPath: { path: /var/lib/runner-state } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: runner-state }
spec: { accessModes: [ReadWriteMany], resources: { requests: { storage: 1Gi } } }
`;

let first: LabMachine, worker: LabMachine;
let project: LabProject;
let jobImage: Image;

const play = (...args: [string, ...string[]]) => project.runner(playArgs(...args), PATIENT);
const kubectl = (command: string, input?: string) =>
  first.sh(`kubectl --kubeconfig=/etc/kubernetes/admin.conf ${command}`, { input, timeout: HOURS });
const nodes = () =>
  kubectl(
    `get nodes -o jsonpath='{range .items[*]}{.metadata.name}:{.status.nodeInfo.kubeletVersion}{.spec.unschedulable} {end}'`,
  );

function imageOf(reference: string): Image {
  const [, name, tag] = /([^/]*):v?(.*)/.exec(reference)!;
  const busybox = { '/bin/busybox': inCache('images-1/busybox/bin/busybox') };
  if (name === 'runner-project') return jobImage;
  if (name === 'busybox') return { files: busybox, entrypoint: ['busybox'] };
  if (name === 'pause') return { files: busybox, entrypoint: ['busybox', 'sleep', '1000d'] };
  return { programs: { [`/bin/${name}`]: condaTool(name === 'etcd' ? name : RELEASES[tag!], name) } };
}

/** What the pod serves, which is its own name. */
async function servedByPod(): Promise<string> {
  await kubectl('rollout status deployment/web --timeout=1h');
  const address = await kubectl('get pods -l app=web -o jsonpath={.items[0].status.podIP}');
  return worker.sh(`curl -sSf --retry 5 --retry-all-errors http://${address}/hostname`);
}

beforeAll(async () => {
  const [repositories, registry] = [await serveRepositories('real'), await serveImages(imageOf)];
  const boot = () =>
    bootMachine({ memory: 3072, disk: 6144, network: 'lab', clock: 'instructions', packages: PACKAGES });
  [first, worker] = [await boot(), await boot()];
  for (const machine of [first, worker]) {
    for (const [file, input] of Object.entries(mirrorFiles(registry, 'images.invalid', 'docker.io')))
      await machine.sh(`install -D /dev/stdin ${file}`, { input });
  }
  await worker.sh(
    'fallocate -l 16M /swap && chmod 600 /swap && mkswap /swap && echo /swap none swap sw >>/etc/fstab && swapon -a',
  );
  project = clusterProject(
    { control_plane: { cp: first }, worker: { w: worker } },
    {
      kubernetes_version: 'v1.33.4',
      kube_repository: `${repositories}/{{ kube_minor }}`,
      kube_image_repository: 'images.invalid/own',
      kube_network_tasks: 'network.yml',
      kube_cluster_configuration: {
        etcd: { local: { imageTag: ETCD_TAG } },
        // The rest spares the one emulated processor.
        encryptionAlgorithm: 'ECDSA-P256',
        dns: { disabled: true },
        proxy: { disabled: true },
        scheduler: NO_ELECTION,
        controllerManager: NO_ELECTION,
      },
      kube_ignore_preflight_errors: ['NumCPU'],
      // The two machines' clocks run at different speeds, and the controller's faster than both.
      kube_wait_timeout: 3600,
      kube_upgrade_wait_timeout: 3600,
      kube_upgrade_query_timeout: 1200,
      // kubeadm checks CoreDNS even where it is turned off.
      kube_upgrade_apply_args: [
        '--etcd-upgrade=false',
        '--ignore-preflight-errors=CreateJob,CoreDNSUnsupportedPlugins,CoreDNSMigration',
      ],
    },
  );
  project.write({ 'network.yml': NETWORK, 'ansible.cfg': '[defaults]\nlog_path = log\n' });
});

test('install makes a cluster of Ready nodes, with their kernels set up and audited', async () => {
  (await play('install.yml')).succeeded();
  // conda-forge's etcd is older than the paths that kubeadm's probes ask for. The upgrade therefore leaves its manifest alone.
  await first.sh(
    `cd /etc/kubernetes/manifests && sed -E 's,path: /(live|ready)z,path: /health,' etcd.yaml >../etcd && mv ../etcd etcd.yaml`,
  );
  expect(await nodes()).toBe('cp:v1.33.4 w:v1.33.4 ');
  expect(await worker.sh('auditctl -l; sysctl -n net.bridge.bridge-nf-call-iptables; swapon; tail -1 /etc/fstab')).toBe(
    '-w /usr/bin/containerd -p rwxa -k docker\n1\n# /swap none swap sw\n',
  );
  expect(await worker.sh('ausearch --input-logs -k docker -x containerd')).toContain('type=SYSCALL');
});

test('a pod runs on the worker', async () => {
  await kubectl('apply -f -', WEB);
  expect(await servedByPod()).toMatch(/^web-/);
});

test('an upgrade that is killed inside kubeadm ends when it is given again, and the pod runs', async () => {
  const upgrade = ['upgrade.yml', '-e', 'kubernetes_version=v1.34.3'] as const;
  const child = project.start(playArgs(...upgrade), PATIENT);
  const exit = once(child, 'exit');
  const isMidway = async () =>
    (await first.sh('cat /etc/kubernetes/manifests/kube-apiserver.yaml || true')).includes('v1.34.3');
  await vi.waitUntil(async () => child.exitCode !== null || (await isMidway()), SLOWLY);
  child.kill('SIGKILL');
  expect(await exit, project.read('log').slice(-5000)).toEqual([null, 'SIGKILL']);

  (await play(...upgrade)).succeeded();
  expect(await nodes()).toBe('cp:v1.34.3 w:v1.34.3 ');
  const images = await kubectl('get pods -n kube-system -o jsonpath={.items[*].spec.containers[0].image}');
  expect(images.replaceAll('images.invalid/own/', '')).toBe(
    `etcd:${ETCD_TAG} kube-apiserver:v1.34.3 kube-controller-manager:v1.34.3 kube-scheduler:v1.34.3`,
  );
  expect(await servedByPod()).toMatch(/^web-/);
  (await play('check.yml', '-e', 'kubernetes_version=v1.34.3')).succeeded();
});

test("the manual's Job runs its four slices in pods, and their reports merge", async () => {
  const host = await bootHost();
  const content = scratchProject({
    'project/inventory': TARGETS.map((name) => host.inventoryLine('root', name)).join(''),
    'project/site.yml': playbook('- shell: echo {{ inventory_hostname }} >> /var/tmp/visits'),
    passwd: 'root:x:0:0::/root:/bin/sh\n',
    runner: '#!/bin/sh\nexec node /opt/runner/dist/runner.js "$@"\n',
  });
  const listed = await outputOf(['npm', 'ls', '--omit=dev', '--all', '--parseable'], { cwd: PACKAGE });
  const folders = listed
    .trim()
    .split('\n')
    .slice(1)
    .map((folder) => path.relative(PACKAGE, folder));
  const parts = ['package.json', 'dist', ...folders.filter((folder) => !folder.includes('/node_modules/'))];
  jobImage = {
    programs: { '/bin/node': process.execPath },
    files: {
      ...Object.fromEntries(parts.map((part) => [`/opt/runner/${part}`, path.join(PACKAGE, part)])),
      '/bin/sh': inCache('images-1/busybox/bin/busybox'),
      '/bin/runner': content.path('runner'),
      '/etc/passwd': content.path('passwd'),
      '/project': content.path('project'),
    },
  };
  const keys = ['id_ed25519', 'known_hosts'].map((name) => [
    name,
    fs.readFileSync(path.join(LAB_KEY, '..', name), 'utf8'),
  ]);
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'runner-ssh' },
    stringData: Object.fromEntries(keys),
  };
  const job = fs.readFileSync(path.join(PACKAGE, 'docs/sliced-job.yaml'), 'utf8');
  await kubectl('create -f -', [VOLUME, JSON.stringify(secret), job].join('\n---\n'));
  await kubectl('wait job/runner-site --for=condition=Complete --timeout=1h');
  expect((await host.sh('cat /var/tmp/visits')).trim().split('\n').sort()).toEqual(TARGETS.toSorted());

  const input = Buffer.from(await worker.sh('tar -c -C /var/lib/runner-state runs | base64'), 'base64');
  fs.writeFileSync(content.path('runs.tar'), input);
  (await content.run(['tar', '-xf', 'runs.tar'])).succeeded();
  const slices = fs.readdirSync(content.path('runs')).map((id) => `runs/${id}`);
  const rollout = await kubectl('get job runner-site -o jsonpath={.metadata.uid}');
  const { stdout } = (await content.runner(['report', '--rollout', rollout, ...slices])).succeeded();
  expect(slices).toHaveLength(4);
  expect(TARGETS.filter((name) => !new RegExp(`^${name} .*changed=1`, 'm').test(stdout))).toEqual([]);
});
