import { beforeAll, expect, test } from 'vitest';
import { sh } from '../../../src/host/script.ts';
import type { Variables } from '../../unit/host/support.ts';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';
import { addUser, reach, SYSTEM_SSH } from './support.ts';

let lab: LabHost;

beforeAll(async () => {
  lab = await bootHost();
  // As on Ubuntu, sudo is to read /etc/environment.
  await lab.sh(`set -e; ${['app', 'ttyuser', 'leaver'].map((name) => addUser(name)).join('; ')}
    echo 'session required pam_env.so readenv=1' >>/etc/pam.d/sudo
    printf '%s\\n' 'Defaults:ttyuser requiretty' 'ttyuser ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/test
    echo 'leaver ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/leaver`);
});

const become = (user: string, more: Variables = {}) =>
  reach(lab, { ansible_user: user, ansible_become: true, ...more });

test('tasks see what earlier ones did to the environment, sudoers, limits, groups and profile', async () => {
  const asApp = "become_user: app, become_flags: '-i'";
  const project = scratchProject({
    inventory: lab.inventoryLine('deploy'),
    'site.yml': playbook(
      `
        - { command: 'true', ${asApp} }
        - lineinfile: { path: /etc/environment, line: TOOL_HOME=/opt/tool }
        - { command: echo $TOOL_HOME, register: variable }
        - copy: { dest: /etc/sudoers.d/path, content: "Defaults secure_path=/opt/tool:/usr/sbin:/usr/bin:/bin\\n" }
        - { shell: echo $PATH, register: path }
        - shell: echo 'root soft nofile 777' >/etc/security/limits.d/files.conf
        - { shell: ulimit -n, register: limit }
        - { command: 'true', ${asApp} }
        - command: usermod -aG adm app
        - { command: id -Gn, register: membership, ${asApp} }
        - lineinfile: { path: /home/app/.profile, line: export FLAVOUR=mint }
        - { shell: echo $FLAVOUR, register: profile, ${asApp} }
        - debug: { msg: "{{ [variable, path, limit, membership, profile] | map(attribute='stdout') }}" }
      `,
      { become: true },
    ),
  });
  expect((await project.play()).succeeded().task('debug').result).toEqual({
    msg: ['/opt/tool', '/opt/tool:/usr/sbin:/usr/bin:/bin', '777', 'app adm', 'mint'],
  });
});

test.each<[string, string, Variables]>([
  ['sudo', 'deploy', {}],
  ['a terminal', 'ttyuser', {}],
  ['the system ssh', 'deploy', SYSTEM_SSH],
])('with %s, each request that was under way runs once, in the same scratch folder', async (_, user, variables) => {
  const { host, connections } = become(user, variables);
  const { scratch } = await host().account();
  await host().run(sh`echo kept >${scratch}/log; echo ROUND=${scratch} >/etc/environment`);

  const task = host();
  const upload = Buffer.alloc(100_000, 'x');
  const outputs = await Promise.all([
    task.query(sh`echo $ROUND; echo query >>${scratch}/log`),
    task.run(sh`wc -c; echo upload >>${scratch}/log`, { stdin: upload }),
    task.run(sh`cat ${scratch}/log`),
  ]);
  expect(outputs.map(({ stdout }) => stdout)).toEqual([`${scratch}\n`, '100000\n', 'kept\nquery\nupload\n']);

  await host().run(sh`touch /etc/environment`);
  expect((await host().run(sh`wc -c`, { stdin: upload })).stdout).toBe('100000\n');
  await connections.close();
  expect((await lab.attempt(`test -e ${scratch}`)).status).toBe(1);
});

test('a task that takes its own right away finishes, and the next is refused', async () => {
  const { host } = become('leaver');
  const task = host();
  await task.run(sh`rm /etc/sudoers.d/leaver`);
  expect((await task.query(sh`id -un`)).stdout).toBe('root\n');
  await expect(host().query(sh`id -un`)).rejects.toThrow('Missing sudo password');
});

test('a file from the future does not keep a task from getting its shell', async () => {
  const { host } = become('deploy');
  await lab.sh('touch -d tomorrow /etc/environment');
  const shellKey = {};
  const shells = await Promise.all([1, 2, 3].map(() => host({ shellKey }).query(sh`echo $$`)));
  await lab.sh('touch /etc/environment');
  expect(new Set(shells.map(({ stdout }) => stdout)).size).toBe(1);
});
