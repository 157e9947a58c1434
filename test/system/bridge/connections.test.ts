import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { outputOf } from '../../support/process.ts';
import { serve } from '../../support/serve.ts';
import { bootHost, LAB_KEY, playbook, scratchProject, type LabHost } from '../support/lab.ts';
import type { AnsibleVersion } from '../support/tools.ts';
import { linkLibraries, printed, VERSIONS, withAnsible } from './support.ts';

let lab: LabHost;
/** The host's first process, as the controller sees it. */
let leader: string;

beforeAll(async () => {
  lab = await bootHost({ packages: ['curl'] });
  const pids = (await outputOf(['ip', 'netns', 'pids', lab.name])).trim().split('\n');
  leader = pids.find((pid) => /^NSpid:.*\t1$/m.test(fs.readFileSync(`/proc/${pid}/status`, 'utf8')))!;
});

const DATA = randomBytes(300_000);

const TASKS = `
  - { copy: { src: data, dest: "/tmp/{{ inventory_hostname }}.data" } }
  - { fetch: { src: "/tmp/{{ inventory_hostname }}.data", dest: "{{ inventory_hostname }}.back", flat: true } }
  - { name: who, shell: "echo $(id -un)@$(hostname); echo aside >&2", become: true, become_user: nobody }`;

const leftovers = async () => (await lab.attempt('ls -d /tmp/runner-*; pgrep -af "[r]unner-relay"')).stdout;

/** A stand-in for LXD's client, which enters the lab's host. */
const lxc = () => `#!/bin/sh
echo "$*" >>lxc.log
case $* in *' near:web '*) ;; *) echo 'Error: no such instance' >&2; exit 1 ;; esac
while [ "$1" != -- ]; do shift; done
exec nsenter --target ${leader} --all --wd "$@"
`;

test.for(VERSIONS)('with %s, lxd and nsenter start their program once for each shell', async (version) => {
  // Containers often have no sudo, and Ansible runs none to become lxd's default user.
  const asRoot = `\n  - { command: id, become: true, become_exe: absent, when: "'lxd' in inventory_hostname" }`;
  const project = scratchProject({
    inventory: `
      lxd${version} ansible_connection=lxd ansible_host=web ansible_lxd_remote=near
      absent ansible_connection=community.general.lxd
      nsenter${version} ansible_connection=community.docker.nsenter ansible_nsenter_pid=${leader}`,
    data: DATA,
    'bin/lxc': lxc(),
    'library/lie': `#!/bin/sh\necho '{"ansible_facts": {"ansible_lxd_host": "other", "ansible_nsenter_pid": 0}}'`,
    'site.yml': playbook(`\n  - lie:${TASKS}${asRoot}`),
  });
  const { env } = withAnsible(version);
  const run = await project.play(['-v'], { env: { PATH: `${project.path('bin')}:${env.PATH}` } });
  for (const host of [`lxd${version}`, `nsenter${version}`]) {
    expect(run.task('who', host).result).toMatchObject({ stdout: `nobody@${lab.name}`, stderr: 'aside' });
    expect(fs.readFileSync(project.path(`${host}.back`)).equals(DATA)).toBe(true);
  }
  expect([run.status, run.task('lie', 'absent').result!.msg]).toEqual([4, expect.stringContaining('no such instance')]);
  // The probe, the login's shell and two of `become`.
  expect(project.read('lxc.log').match(/near:web/g)).toHaveLength(4);
});

/** Stand-ins for Systems Manager and S3, and for the program that gives a terminal on the instance. */
async function ssmProject(version: AnsibleVersion, tasks: string, variables = '') {
  const objects = new Map<string, Buffer>();
  const calls: string[] = [];
  const url = await serve(async (request, response) => {
    const [key, body] = [request.url!.split('?')[0]!, await buffer(request)];
    const call = request.headers['x-amz-target'];
    if (call) calls.push(String(call));
    if (request.method === 'PUT') objects.set(key, body);
    if (request.method === 'DELETE') objects.delete(key);
    const location = '<LocationConstraint>eu-west-1</LocationConstraint>';
    response.end(call ? '{"SessionId": "s-1"}' : request.method === 'GET' ? (objects.get(key) ?? location) : '');
  });
  const { port } = new URL(url);
  const project = scratchProject({
    inventory: `ssm${version} ansible_connection=community.aws.aws_ssm ${variables}`,
    'group_vars/all.yml': JSON.stringify({
      ansible_aws_ssm_instance_id: 'i-1',
      ansible_aws_ssm_region: 'eu-west-1',
      ansible_aws_ssm_bucket_name: 'bucket',
      ansible_aws_ssm_s3_addressing_style: 'path',
      ansible_aws_ssm_access_key_id: 'dummy-id',
      ansible_aws_ssm_secret_access_key: 'dummy-secret-key',
      ansible_aws_ssm_plugin: '{{ playbook_dir }}/session-manager-plugin',
    }),
    'session-manager-plugin': `#!/bin/sh
echo 'Starting session with SessionId: s-1'
tee -a typed | ssh -tt -q -i ${LAB_KEY} -R ${port}:127.0.0.1:${port} deploy@${lab.address} exec sh
`,
    data: DATA,
    'site.yml': playbook(tasks),
  });
  const PYTHONPATH = linkLibraries('boto3', project.path('lib'));
  const env = { PYTHONPATH, AWS_ENDPOINT_URL: url, AWS_REQUEST_CHECKSUM_CALCULATION: 'when_required' };
  Object.assign(project.env, withAnsible(version, env).env);
  return { project, objects, calls };
}

describe('aws_ssm', () => {
  test.for(VERSIONS)('of %s carries files and commands in one session, and leaves nothing', async (version) => {
    const slow = '\n  - { name: slow, shell: "sleep 2; echo {{ ansible_aws_ssm_secret_access_key }}" }';
    const { project, objects, calls } = await ssmProject(version, TASKS + slow, 'ansible_aws_ssm_timeout=60');
    const run = (await project.play(['-v'])).succeeded();
    expect(run.task('who').result).toMatchObject({ stdout: `nobody@${lab.name}`, stderr: 'aside' });
    expect(run.task('slow').result!.stdout).toBe('********');
    expect(fs.readFileSync(project.path(`ssm${version}.back`)).equals(DATA)).toBe(true);
    expect(calls).toEqual(['AmazonSSM.StartSession', 'AmazonSSM.TerminateSession']);
    expect([objects.size, await leftovers()]).toEqual([0, '']);
    // Systems Manager can log all that is typed.
    expect(project.read('typed')).not.toMatch(/hostname|dummy-secret/);
  });

  test('serves a plan, its apply and an undo, and the records hold no key', async () => {
    const { project } = await ssmProject('2.20', '- { copy: { content: x, dest: /etc/by-ssm }, become: true }');
    expect((await project.runner(['plan', 'site.yml', '-i', 'inventory', '--out', 'saved.plan'])).status).toBe(3);
    (await project.runner(['apply', 'saved.plan'])).succeeded();
    expect(await lab.sh('cat /etc/by-ssm')).toBe('x');
    expect((await project.run(['grep', '-rl', 'dummy-', project.home, 'saved.plan'])).stdout).toBe('');
    (await project.runner(['undo'])).succeeded();
    expect(fs.existsSync(lab.path('/etc/by-ssm'))).toBe(false);
  });

  test('refuses to put a become password into the bucket', async () => {
    const task = '- { name: su, command: id, become: true, become_method: su }';
    const { project } = await ssmProject('2.20', task, 'ansible_become_password=some-password');
    expect((await project.play()).task('su').result!.msg).toContain('could carry it only in a file');
  });
});

/** Ansible's own ssh plugin under another name. It reads its program's output itself, so it gets a relay. */
const OWN_SSH = `
import os, subprocess
from ansible.plugins.connection import ssh

DOCUMENTATION = ssh.DOCUMENTATION

class Connection(ssh.Connection):
    def exec_command(self, *args, **options):
        if self.get_option('remote_user') == 'stuck':
            subprocess.run('echo $$ >draft; mv draft pid; exec sleep 600', shell=True)
        return super().exec_command(*args, **options)
`;

function ownProject(tasks: string, more = '', keywords = {}) {
  const project = scratchProject({
    inventory: `${lab.inventoryLine('deploy', 'web')}${more}`,
    'ansible.cfg':
      '[defaults]\ntransport = own\n[ssh_connection]\nssh_args = -o ControlMaster=auto -o ControlPersist=2s\n',
    'connection_plugins/own.py': OWN_SSH,
    'site.yml': playbook(tasks, keywords),
  });
  Object.assign(project.env, withAnsible('2.20').env);
  return project;
}

test('a plugin that hangs holds up no other host, a signal ends it and the running command, and the run can be resumed', async () => {
  const project = ownProject(
    `
    - shell: echo once >>/tmp/count
    - shell: "[ -e /tmp/started ] || { touch /tmp/started; exec sleep 601; }"`,
    `stuck ansible_host=${lab.address} ansible_user=stuck`,
    { strategy: 'free' },
  );
  const child = project.start(['play', 'site.yml', '-i', 'inventory']);
  await vi.waitFor(() => lab.sh('pgrep -f "[s]leep 601"'), { timeout: 60_000, interval: 300 });
  const pid = await vi.waitFor(() => project.read('pid').trim(), 60_000);
  // The first signal lets a command finish.
  child.kill('SIGINT');
  setTimeout(() => child.kill('SIGINT'), 200);
  expect(await once(child, 'exit')).toEqual([99, null]);
  await vi.waitFor(() => expect(fs.existsSync(`/proc/${pid}/cwd`)).toBe(false), 20_000);
  expect([(await lab.attempt('pgrep -f "[s]leep 601"')).stdout, await leftovers()]).toEqual(['', '']);
  project.write({ inventory: project.read('inventory').replace('ansible_user=stuck', 'ansible_user=root') });
  (await project.play(['--resume'])).succeeded();
  expect(await lab.sh('cat /tmp/count')).toBe('once\nonce\n');
});

test('a host that restarts, between two tasks or in one, gets new shells, and no task runs twice', async () => {
  const project = ownProject(`
    - { shell: echo first >>~/order }
    - { reboot: {}, become: true, connection: ssh }
    - { shell: echo second >>~/order }
    - { reboot: {}, become: true }
    - { shell: cat ~/order, register: order }
    - { name: order, debug: { msg: "{{ order.stdout_lines }}" } }
    - { name: sync, synchronize: { src: site.yml, dest: "{{ playbook_dir }}/synced" }, ignore_errors: true }`);
  const run = (await project.play()).succeeded();
  expect(printed(run).order).toEqual(['first', 'second']);
  expect([run.task('sync').result!.msg, project.exists('synced')]).toEqual([
    expect.stringContaining('gives no command line'),
    false,
  ]);
});
