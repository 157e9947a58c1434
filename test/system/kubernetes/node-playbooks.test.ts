// Preparing nodes, adding one and finalizing. The tests follow one cluster.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { AuditStandIn } from '../support/audit-nodes.ts';
import type { LabProject } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { tiny, TinyRepository } from '../support/tiny-packages.ts';
import { clusterProject, playArgs, runtime, writeInventory } from './stand-ins.ts';

const RULE = '-w /usr/bin/containerd -p rwxa -k docker';

const vars = {
  kubernetes_version: 'v1.34.3',
  cluster_packages: { install: ['jq'] },
  cluster_packages_recommended_versions: {
    containerd: { 'v1.34': { debian: '2.2.*' } },
    haproxy: { default: { debian: '2.*' } },
  },
};
const repository = new TinyRepository([
  // Debian's own conntrack has an epoch.
  ...tiny('conntrack', '9:99.0-1'),
  ...['iptables', 'curl', 'jq', 'docker-cli', 'agent'].flatMap((name) => tiny(name, '99.0-1')),
  ...tiny('haproxy', '2.90-1', '3.0-1'),
  ...['2.2.0-1', '2.2.1-1', '2.3.0-1'].map((version) => runtime('containerd', version)),
  runtime('docker-ce', '20.10-1', 'docker'),
]);

let control: PackageNode, balancer: PackageNode, worker: PackageNode;
let audits: AuditStandIn[];
let project: LabProject;

const play = async (...args: [string, ...string[]]) => (await project.runner(playArgs(...args))).succeeded();
const changed = async (...args: [string, ...string[]]) =>
  Object.entries((await play(...args)).recap).flatMap(([host, counts]) => (counts.changed ? [host] : []));
const finalized = () => parse(project.read('cluster_finalized.yaml')).services.packages;
const groups = () => ({ control_plane: { 'cp-1': control.host }, balancer: { 'balancer-1': balancer.host } });

beforeAll(async () => {
  const boot = () => PackageNode.apt(repository, { withDebian: true });
  [control, balancer, worker] = await Promise.all([boot(), boot(), boot()]);
  audits = await Promise.all([control, balancer, worker].map(({ host }) => AuditStandIn.install(host)));
  await control.reset({ containerd: '2.2.0-1' });
  project = clusterProject(groups(), vars);
});

test('prepare gives each node what its roles need', async () => {
  expect(await changed('prepare.yml', '--check')).toEqual(['balancer-1', 'cp-1']);
  expect([await control.packages(), await balancer.packages()]).toEqual([{ containerd: '2.2.0-1' }, {}]);
  expect(project.exists('cluster_finalized.yaml')).toBe(false);

  await play('prepare.yml');
  expect(await control.packages()).toMatchObject({ containerd: '2.2.0-1', conntrack: '9:99.0-1', jq: '99.0-1' });
  expect(await balancer.packages()).toEqual({ haproxy: '2.90-1', curl: '99.0-1', jq: '99.0-1' });
  expect(await control.host.sh('systemctl is-active containerd && systemctl is-enabled containerd')).toBe(
    'active\nenabled\n',
  );
  expect(audits.map(({ active }) => active)).toEqual([[RULE], [], []]);
  expect(finalized()).toMatchObject({
    associations: {
      debian: { containerd: { package_name: 'containerd=2.2.0-1' }, haproxy: { package_name: 'haproxy=2.90-1' } },
    },
    install: { include: ['jq=99.0-1'] },
  });
  expect(await changed('prepare.yml')).toEqual([]);
});

test('a new node gets the version that the others run, not the newest', async () => {
  writeInventory(project, { ...groups(), worker: { 'worker-1': worker.host } }, vars);
  const add = ['prepare.yml', '-e', 'cluster_new_hosts=worker-1'] as const;
  const unnamed = await project.runner(playArgs('add-node.yml'));
  expect([unnamed.status === 0, unnamed.stdout + unnamed.stderr]).toEqual([
    false,
    expect.stringContaining('cluster_new_hosts'),
  ]);
  expect(await changed(...add, '--check')).toEqual(['worker-1']);
  expect(await worker.packages()).toEqual({});

  audits[0]!.set({});
  fs.rmSync(project.path('cluster_finalized.yaml'));
  await play(...add);
  expect(await worker.packages()).toEqual(await control.packages());
  expect([audits[0]!.calls, audits[2]!.active]).toEqual([[], [RULE]]);
  expect(finalized().associations.debian.containerd.package_name).toBe('containerd=2.2.0-1');
  expect(await changed(...add)).toEqual([]);
});

test('finalize only writes the file, which can be given back as it is', async () => {
  const before = project.read('cluster_finalized.yaml');
  fs.rmSync(project.path('cluster_finalized.yaml'));
  expect(await changed('finalize.yml', '--check')).not.toEqual([]);
  expect(project.exists('cluster_finalized.yaml')).toBe(false);
  await play('finalize.yml');
  expect(project.read('cluster_finalized.yaml')).toBe(before);
  expect(await changed('finalize.yml')).toEqual([]);
  expect(await changed('prepare.yml', '-e', JSON.stringify({ cluster_packages: parse(before) }))).toEqual([]);
});

test('a finalized file is used when it is given as extra variables', async () => {
  project.write({
    'other.yaml': project.read('cluster_finalized.yaml').replace('containerd=2.2.0-1', 'containerd=2.2.1-1'),
  });
  await play('prepare.yml', '-e', '@other.yaml');
  expect((await worker.packages()).containerd).toBe('2.2.1-1');
});

test("an association of one's own is installed, and leaving it out of the list is an error", async () => {
  const own = {
    cluster_packages: { associations: { debian: { agent: { package_name: 'agent', groups: ['worker'] } } } },
  };
  const listed = JSON.stringify({ ...own, cluster_packages_manage: ['containerd'] });
  expect((await project.runner(playArgs('prepare.yml', '-e', listed))).stdout).toContain(
    'cluster_packages_manage lacks agent',
  );
  await play('prepare.yml', '-e', JSON.stringify(own));
  expect([(await worker.packages()).agent, (await control.packages()).agent]).toEqual(['99.0-1', undefined]);
});

test.each([
  ['every node', { ansible_port: 1 }, 'no node is reachable'],
  [
    'the only balancer',
    { ansible_port: "{{ 1 if 'balancer' in group_names else 22 }}" },
    'no node with haproxy is reachable',
  ],
])('with %s unreachable, finalizing fails and the file is kept', async (_, down, message) => {
  const before = project.read('cluster_finalized.yaml');
  const run = await project.runner(playArgs('finalize.yml', '-e', JSON.stringify(down)));
  expect([run.status, run.stdout]).toEqual([2, expect.stringContaining(message)]);
  expect(project.read('cluster_finalized.yaml')).toBe(before);
});

test("the cluster moves to another runtime's packages", async () => {
  const docker = {
    package_name: ['docker-ce', 'docker-cli'],
    service_name: 'docker',
    groups: ['control-plane', 'worker'],
  };
  const moved = {
    cluster_runtime: 'docker',
    cluster_packages: { associations: { docker }, remove: ['containerd', 'jq'] },
  };
  await play('prepare.yml', '-e', JSON.stringify(moved));
  const names = Object.keys(await worker.packages());
  expect(names.filter((name) => /^(docker|containerd|jq)/.test(name))).toEqual(['docker-ce', 'docker-cli']);
  expect(await balancer.packages()).toEqual({ haproxy: '2.90-1', curl: '99.0-1' });
  expect(await worker.host.sh('systemctl is-active docker')).toBe('active\n');
  expect(finalized()).toMatchObject({
    associations: { debian: { docker: { package_name: ['docker-ce=20.10-1', 'docker-cli=99.0-1'] } } },
    remove: { include: ['containerd', 'jq'] },
  });
});
