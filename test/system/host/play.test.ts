import { once } from 'node:events';
import { beforeAll, expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';
import { PATIENTLY } from './support.ts';

let debian: LabHost;
let busybox: LabHost;

beforeAll(async () => {
  [debian, busybox] = await Promise.all([bootHost({ image: 'no-python' }), bootHost({ image: 'busybox' })]);
});

const scratchFolders = (lab: LabHost) => lab.sh('find /root /home /tmp -name "runner-*"');

test('a play converges over OpenSSH with sudo and over Dropbear, while a dead host is reported', async () => {
  const project = scratchProject({
    inventory: `
      openssh ansible_host=${debian.address} ansible_user=deploy ansible_become=true
      dropbear ansible_host=${busybox.address} ansible_user=root
      dead ansible_host=${debian.address} ansible_port=9
    `,
    'site.yml': playbook(`
      - setup: {}
      - file: { path: /etc/app, state: directory }
      - copy: { content: "{{ ansible_facts.user_id }}\\n", dest: /etc/app/conf }
      - meta: reset_connection
      - { command: cat /etc/app/conf, register: read, changed_when: read.stdout != 'root' }
    `),
  });
  for (const changed of [2, 0]) {
    const { status, recap } = await project.play();
    const converged = { ok: 4, changed };
    expect(recap).toMatchObject({ openssh: converged, dropbear: converged, dead: { unreachable: 1 } });
    expect(status).toBe(4);
  }
  expect([await scratchFolders(debian), await scratchFolders(busybox)]).toEqual(['', '']);
});

test("raw runs in the login's shell, and under become in the configured one", async () => {
  const project = scratchProject({
    inventory: debian.inventoryLine('deploy'),
    'site.yml': playbook(`
      - { name: login, raw: echo $0 }
      - { name: become, raw: echo $0, become: true }
    `),
  });
  const run = (await project.play(['-v'])).succeeded();
  expect(['login', 'become'].map((name) => run.task(name).result?.stdout)).toEqual(['/bin/bash\n', '/bin/sh\n']);
});

async function interrupt(command: string, signal: NodeJS.Signals) {
  const project = scratchProject({
    inventory: debian.inventoryLine('deploy'),
    'site.yml': playbook(`- shell: ${command}`, { become: true }),
  });
  const runner = project.start(['play', 'site.yml', '-i', 'inventory']);
  await expect.poll(() => debian.sh('ps -e -o comm'), PATIENTLY).toContain('sleep');
  runner.kill(signal);
  await once(runner, 'exit');
}

test("killing the run ends root's command and leaves no temporary folder", async () => {
  await interrupt('sleep 600 | cat', 'SIGQUIT');
  await expect.poll(() => debian.sh('ps -e -o comm'), PATIENTLY).not.toContain('sleep');
  await expect.poll(() => scratchFolders(debian), PATIENTLY).toBe('');
});

test('when the controller is killed, the command runs to its end and the shell then tidies up', async () => {
  await interrupt('until [ -e /run/go ]; do sleep 1; done; touch /run/done', 'SIGKILL');
  await debian.sh('touch /run/go');
  await expect.poll(() => scratchFolders(debian), PATIENTLY).toBe('');
  expect((await debian.attempt('test -e /run/done')).status).toBe(0);
});

const APT = 'apt: { deb: /root/slow.deb }';
const SHELL = 'shell: dpkg -i /root/slow.deb';

test.each([
  ['Ctrl-C', APT, 'SIGINT'],
  ['a second Ctrl-C', APT, 'SIGQUIT'],
  ['a killed controller', APT, 'SIGKILL'],
  ['a lost connection', APT, 'cut'],
  ['a timeout', `${APT}, timeout: 8`, 'timeout'],
  ['a second Ctrl-C, in a shell task', SHELL, 'SIGQUIT'],
  ['a lost connection, in a program that a task starts', 'command: /root/installer', 'cut'],
] as const)('dpkg finishes a slow postinst after %s', async (_, task, event) => {
  await debian.sh(`cd /root; rm -f /run/postinst.*; dpkg --purge slow; mkdir -p slow/DEBIAN
    printf '%s\\n' 'Package: slow' 'Version: 1' 'Architecture: all' 'Maintainer: nobody' 'Description: slow' >slow/DEBIAN/control
    printf '%s\\n' '#!/bin/sh -e' 'touch /run/postinst.began' 'until [ -e /run/postinst.go ]; do sleep 0.1; done' \\
      'seq 50000; seq 50000 >&2' >slow/DEBIAN/postinst
    chmod 755 slow/DEBIAN slow/DEBIAN/postinst; dpkg-deb --build slow
    printf '%s\\n' '#!/bin/sh' 'dpkg -i /root/slow.deb' >installer; chmod 755 installer`);
  const project = scratchProject({
    inventory: debian.inventoryLine('deploy', 'a'),
    'site.yml': playbook(`- { ${task} }`, { become: true }),
    'next.yml': playbook(`- { ${APT} }`, { become: true }),
  });
  const runner = project.start(['play', 'site.yml', '-i', 'inventory']);
  const exited = once(runner, 'exit');
  await expect.poll(() => debian.sh('ls /run'), PATIENTLY).toContain('postinst.began');
  if (event === 'cut') await debian.sh("kill $(ps -u deploy -o pid= -o comm= | sed -n 's/ sshd$//p')");
  else if (event !== 'timeout') runner.kill(event);
  if (event !== 'SIGINT') await exited;
  await debian.sh('touch /run/postinst.go');
  await exited;
  await expect.poll(() => debian.sh('ps -e -o comm'), PATIENTLY).not.toMatch(/^(dpkg|apt-get)$/m);
  expect(await debian.sh('dpkg --status slow')).toContain('Status: install ok installed');
  await expect.poll(() => scratchFolders(debian), PATIENTLY).toBe('');
  expect((await project.runner(['play', 'next.yml', '-i', 'inventory'])).recap).toMatchObject({
    a: { ok: 1, changed: 0 },
  });
});

test.each(['ssh', 'local'])('running out of file descriptors with %s hosts names the limit', async (connection) => {
  const project = scratchProject({
    inventory: `web[1:60] ansible_host=${debian.address} ansible_user=root ansible_connection=${connection}`,
    'site.yml': playbook('- ping: {}'),
  });
  const run = await project.run([
    'sh',
    '-c',
    'ulimit -n 80; exec "$@"',
    'sh',
    ...RUNNER,
    'play',
    'site.yml',
    '-i',
    'inventory',
  ]);
  expect(run.stdout).toContain('limit of open files (ulimit -n is 80)');
  expect([run.status, Object.keys(run.recap).length]).toEqual([4, 60]);
});
