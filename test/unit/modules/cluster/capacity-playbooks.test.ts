// The capacity role and playbooks through the command line, with the bundled SDK, against a fake EC2.
import { once } from 'node:events';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { FakeEc2, type FakeOptions } from '../../../support/fake-ec2.ts';
import { playbook, scratchProject } from '../../../support/project.ts';
import { resultsOf } from '../../plan/support.ts';

const CREATE = 'CreateCapacityReservation';
const regions = { 'us-east-1': 'abc', 'us-west-2': 'abc' };

/** A copy of the shipped folder, whose inventory differs only in the endpoint's port. */
async function capacityProject(options: FakeOptions = {}) {
  const ec2 = await FakeEc2.start({ regions, ...options });
  const project = scratchProject();
  fs.cpSync(fileURLToPath(new URL('../../../../playbooks/capacity', import.meta.url)), project.dir, {
    recursive: true,
  });
  project.write({ 'inventory.yml': project.read('inventory.yml').replace('http://127.0.0.1:4566', ec2.url) });
  const play = (name: string, ...args: string[]) => project.runner(['play', name, '-i', 'inventory.yml', ...args]);
  return { ec2, project, play };
}

const held = (ec2: FakeEc2) => ec2.held.map(({ zone, type, count }) => `${zone} ${type} ${count}`);

function installConfig(region: string, masterZones: string[], workerZones: string[]) {
  return {
    apiVersion: 'v1',
    baseDomain: 'example.com',
    metadata: { name: 'cluster-demo' },
    controlPlane: { name: 'master', replicas: 3, platform: { aws: { type: 'm5.xlarge', zones: masterZones } } },
    compute: [{ name: 'worker', replicas: 5, platform: { aws: { type: 'm5a.2xlarge', zones: workerZones } } }],
    platform: { aws: { region } },
    pullSecret: '{"auths": {}}',
  };
}

/** Zone c alone has room for both halves of the workers. */
const capacity = (zone: string, type: string) => (type !== 'm5a.2xlarge' || zone.endsWith('c') ? 6 : 3);

test('reserve and release, each in check mode, for real and again', async () => {
  const { ec2, project, play } = await capacityProject({ capacity });
  const changes = async (...args: [string, ...string[]]) => (await play(...args)).succeeded().recap.localhost?.changed;
  expect(await changes('reserve.yml', '--check')).toBe(2);
  expect([ec2.writes, project.exists('install-config.yaml')]).toEqual([[], false]);

  const run = (await play('reserve.yml', '-vvv', '--diff')).succeeded();
  expect(run.stdout).not.toMatch(/dummykey|dummysecret|auths/);
  expect(run.stderr).toBe('');
  const all = [
    'us-east-1a t3.large 1',
    'us-east-1a m5.xlarge 3',
    'us-east-1a m5a.2xlarge 3',
    'us-east-1b m5a.2xlarge 3',
  ];
  expect(held(ec2)).toEqual(all);
  expect(parse(project.read('install-config.yaml'))).toEqual(
    installConfig('us-east-1', ['us-east-1a'], ['us-east-1a', 'us-east-1b']),
  );
  expect(project.mode('install-config.yaml')).toBe('0600');
  expect(await changes('reserve.yml')).toBe(0);

  expect(await changes('release.yml', '--check')).toBe(1);
  expect(held(ec2)).toEqual(all);
  expect(await changes('release.yml')).toBe(1);
  expect(held(ec2)).toEqual([]);
  expect(await changes('release.yml')).toBe(0);
});

test('with single_zone, every pool names the one zone that has room for all', async () => {
  const { ec2, project, play } = await capacityProject({
    capacity: (zone, type) => (zone.includes('east') ? 0 : capacity(zone, type)),
  });
  const more = {
    openshift_install_config_ssh_key: 'ssh-ed25519 AAAA me: #1\n',
    openshift_install_config_overrides: { publish: 'Internal' },
  };
  (
    await play('reserve.yml', '-e', 'agnosticd_aws_capacity_reservation_single_zone=true', '-e', JSON.stringify(more))
  ).succeeded();
  expect(held(ec2)).toEqual(['us-west-2c t3.large 1', 'us-west-2c m5.xlarge 3', 'us-west-2c m5a.2xlarge 6']);
  expect(parse(project.read('install-config.yaml'))).toEqual({
    ...installConfig('us-west-2', ['us-west-2c'], ['us-west-2c']),
    sshKey: 'ssh-ed25519 AAAA me: #1',
    publish: 'Internal',
  });
});

test('a zone that both worker groups share is named once, and a deployed stack is left alone', async () => {
  const { ec2, project, play } = await capacityProject();
  (await play('reserve.yml', '-e', 'stack_deployed=true')).succeeded();
  expect([ec2.calls, project.exists('install-config.yaml')]).toEqual([[], false]);
  (await play('reserve.yml')).succeeded();
  expect(parse(project.read('install-config.yaml'))).toEqual(
    installConfig('us-east-1', ['us-east-1a'], ['us-east-1a']),
  );
});

test('Ctrl-C gives back what was reserved so far', async () => {
  const { ec2, project } = await capacityProject({
    fault: ({ action }, nth) => (action === CREATE && nth === 2 ? void child.kill('SIGINT') : undefined),
  });
  const child = project.start(['play', 'reserve.yml', '-i', 'inventory.yml']);
  expect(await once(child, 'exit')).toEqual([99, null]);
  expect(ec2.reservations.length).toBeGreaterThan(1);
  expect(ec2.held).toEqual([]);
});

test("the role, with agnosticd's variables", async () => {
  const ec2 = await FakeEc2.start({ regions });
  const prefix = 'agnosticd_aws_capacity_reservation_';
  const vars = {
    guid: '{{ "de" ~ "mo" }}',
    aws_access_key_id: 'dummykey',
    aws_secret_access_key: 'dummysecret',
    [`${prefix}regions`]: ['us-west-2'],
    [`${prefix}ttl`]: '10m',
    [`${prefix}single_zone`]: true,
    wanted: { masters: [{ instance_type: 'm5.xlarge', instance_platform: 'Linux/UNIX', instance_count: 3 }] },
  };
  const role = (given: string) => `{ include_role: { name: infra-aws-capacity-reservation }, vars: { ${given} } }`;
  const wanted = 'agnosticd_aws_capacity_reservations: "{{ wanted }}"';
  const tasks = `
    - ${role('ACTION: provision')}
    - ${role(`ACTION: provision, ${wanted}, ${prefix}enable: false`)}
    - ${role(`ACTION: provision, ${wanted}, stack_deployed: true`)}
    - ${role(`ACTION: destroy, ${wanted}`)}
    - { name: before, debug: { msg: ["{{ aws_region is defined }}", "{{ fallback_regions | default(none) }}"] } }
    - ${role(`ACTION: provision, ${wanted}`)}
    - { name: after, debug: { msg: ["{{ aws_region }}", "{{ aws_availability_zone }}"] } }
    - { name: bad switch, agnosticd_odcr: { regions: [us-west-2], single_zone: maybe, aws_access_key_id: dummykey, aws_secret_access_key: dummysecret }, ignore_errors: true }
    - { name: no keys, agnosticd_odcr: { regions: [us-west-2], state: absent }, ignore_errors: true }
    - { name: bad state, agnosticd_odcr: { regions: [us-west-2], state: gone, aws_access_key_id: dummykey, aws_secret_access_key: dummysecret }, ignore_errors: true }
    - ${role('ACTION: provision, agnosticd_aws_capacity_reservations: {}')}
  `;
  const project = scratchProject({ 'site.yml': playbook(tasks, { vars }) });
  const env = { AWS_ENDPOINT_URL_EC2: ec2.url, AWS_ACCESS_KEY_ID: 'dummyother', AWS_SECRET_ACCESS_KEY: 'dummyother' };
  const start = Date.now();
  const run = await project.play([], { env });
  expect(run.task('before').result).toEqual({ msg: [false, ['us-west-2']] });
  expect(run.task('after').result).toEqual({ msg: ['us-west-2', 'us-west-2a'] });
  expect(run.statuses()).toMatchObject({ 'bad switch': 'failed', 'no keys': 'failed', 'bad state': 'failed' });
  expect([run.status, run.stdout]).toEqual([2, expect.stringContaining('can be empty')]);
  const [list, zones, offerings] = ['CapacityReservations', 'AvailabilityZones', 'InstanceTypeOfferings'].map(
    (what) => `Describe${what}`,
  );
  expect(ec2.calls.map(({ action }) => action)).toEqual([list, list, list, zones, offerings, CREATE]);
  expect(ec2.calls.filter(({ accessKey }) => accessKey !== 'dummykey')).toEqual([]);
  expect(ec2.held).toMatchObject([{ tags: { guid: 'demo' } }]);
  const madeAt = Date.parse(ec2.held[0]!.end) - 600_000;
  expect([madeAt >= start - 1000, madeAt <= Date.now()]).toEqual([true, true]);

  const pinned = await project.play(['-e', 'aws_region=us-east-1'], { env: { AWS_ENDPOINT_URL: ec2.url } });
  expect([pinned.status, pinned.stdout]).toEqual([2, expect.stringContaining('holds aws_region at us-east-1')]);
});

test('two hosts on different machines book once, and a plan does not take the release after that for nothing', async () => {
  const ec2 = await FakeEc2.start();
  const account = `regions: [us-east-1], aws_access_key_id: dummykey, aws_secret_access_key: dummysecret, endpoint_url: '${ec2.url}'`;
  const project = scratchProject({
    // The module never connects to its host.
    inventory: `a ansible_connection=local guid=demo\nb ansible_host=127.0.0.1 ansible_port=${new URL(ec2.url).port} guid=demo\n`,
    'site.yml': playbook(`
      - name: reserve
        agnosticd_odcr: { ${account}, reservations: { g: [{ instance_type: t3.large, instance_count: 1, instance_platform: Linux/UNIX }] } }
      - name: release
        agnosticd_odcr: { ${account}, state: absent }
    `),
  });
  expect((await resultsOf(project)).statuses).toEqual({ reserve: 'changed', release: 'unknown' });
  const run = (await project.play()).succeeded();
  expect(new Set(['a', 'b'].map((host) => run.statuses(host).reserve))).toEqual(new Set(['changed', 'ok']));
  expect(ec2.sent(CREATE)).toHaveLength(1);
});
