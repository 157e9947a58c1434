import fs from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { Unreachable } from '../../../src/host/failure.ts';
import { commandLine, sh } from '../../../src/host/script.ts';
import { outputOf } from '../../support/process.ts';
import type { Variables } from '../../unit/host/support.ts';
import { bootHost, type LabHost } from '../support/lab.ts';
import { addUser, reach, SYSTEM_SSH, temporaryFile, temporaryFolder } from './support.ts';

const PASSWORD = `it's a "$ecret" \\ é`;
let lab: LabHost;

beforeAll(async () => {
  lab = await bootHost({ image: 'no-python', packages: ['opendoas', 'tcsh'] });
  const users = ['asked', 'ttyuser', 'ttyasked', 'outsider', 'noisy', 'app'];
  await lab.sh(`set -e; ${users.map((name) => addUser(name)).join('; ')}; ${addUser('cshuser', '-s /usr/bin/tcsh')}
    usermod -s /bin/bash noisy
    echo 'echo Welcome; printf "no newline"; echo "Your password: expires soon" >&2' >/home/noisy/.bashrc
    printf '%s\\n' 'Defaults:ttyuser,ttyasked requiretty' 'asked,ttyasked ALL=(ALL) ALL' \\
      'ttyuser,noisy,cshuser ALL=(ALL) NOPASSWD:ALL' 'Defaults logfile=/var/log/sudo.log' >/etc/sudoers.d/test
    printf '%s\\n' 'permit nopass deploy' 'permit asked' >/etc/doas.conf
    sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth`);
  const entries = ['root', 'asked', 'ttyasked', 'outsider', 'app'].map((name) => `${name}:${PASSWORD}\n`);
  await lab.sh('chpasswd -c SHA256', { input: entries.join('') });
});

const become = (user: string, method: string, more: Variables = {}) =>
  reach(lab, { ansible_user: user, ansible_become: true, ansible_become_method: method, ...more });
const withPassword = { ansible_become_password: PASSWORD };
const wrong = { ansible_become_password: 'not the password' };

test.each<[string, string, string, Variables]>([
  ['sudo', 'deploy', 'sudo', {}],
  ['sudo with a password', 'asked', 'sudo', withPassword],
  ['sudo with a password that it does not want', 'deploy', 'sudo', withPassword],
  ['sudo -i', 'deploy', 'sudo', { ansible_become_flags: '-i' }],
  ['sudo with requiretty and a password', 'ttyasked', 'sudo', withPassword],
  ['sudo with requiretty through the system ssh', 'ttyasked', 'sudo', { ...withPassword, ...SYSTEM_SSH }],
  ['sudo after a noisy login script', 'noisy', 'sudo', {}],
  ['sudo from tcsh', 'cshuser', 'sudo', withPassword],
  ['su', 'outsider', 'su', withPassword],
  ['su from tcsh', 'cshuser', 'su', withPassword],
  ['su after a noisy login script', 'noisy', 'su', withPassword],
  ['sudo su -', 'deploy', 'su', { ansible_become_exe: 'sudo su -' }],
  ['doas', 'deploy', 'community.general.doas', {}],
  ['doas with a password', 'asked', 'doas', withPassword],
])('%s', async (_, user, method, variables) => {
  const host = become(user, method, variables).host();
  const everyByte = Buffer.from(Array.from({ length: 256 * 300 }, (_, index) => index % 256));
  const { bytes, stderr } = await host.run(sh`cat; id -un >&2`, { stdin: everyByte });
  expect([bytes.equals(everyByte), stderr]).toEqual([true, 'root\n']);
});

describe('a refusal fails the task with its cause', () => {
  test.each<[string, string, Variables, string]>([
    ['asked', 'sudo', {}, 'Missing sudo password'],
    ['asked', 'sudo', { ansible_become_flags: '-H' }, 'Missing sudo password'],
    ['asked', 'sudo', wrong, 'Incorrect sudo password'],
    ['ttyasked', 'sudo', wrong, 'Incorrect sudo password'],
    ['outsider', 'sudo', withPassword, 'not in the sudoers'],
    ['deploy', 'sudo', { ansible_become_user: 'nobody-at-all' }, 'unknown user'],
    ['deploy', 'sudo', { ansible_become_exe: 'no-such-sudo' }, 'not found'],
    ['outsider', 'su', {}, 'Missing su password'],
    ['outsider', 'su', wrong, 'Incorrect su password'],
    ['asked', 'doas', {}, 'Missing doas password'],
    ['asked', 'doas', wrong, 'Incorrect doas password'],
  ])('%s with %s %j', async (user, method, variables, message) => {
    const asking = become(user, method, variables).host().account();
    await expect(asking).rejects.toThrow(message);
    await expect(asking).rejects.not.toBeInstanceOf(Unreachable);
  });
});

test('sudo runs once, and no secret shows in its log or the list of processes', async () => {
  // A sudo that was hung up on in an earlier test logs that as it ends.
  await lab.sh('while pgrep -x sudo; do sleep 0.05; done; : >/var/log/sudo.log');
  const { host } = become('asked', 'sudo', withPassword);
  await host().query(sh`true`);
  const task = host({ env: { TOKEN: 'variable-marker' } });
  const { stdout } = await task.run(sh`ps -eww -o args; cat /var/log/sudo.log`, { stdin: 'input-marker' });
  expect(stdout.match(/COMMAND=/g)).toHaveLength(1);
  expect(stdout).toContain('sudo -H -S');
  expect(stdout).not.toMatch(/ecret|variable-marker|input-marker/);
});

test.each(['app', 'nobody'])('from one ordinary user to %s, nothing is open to others or left behind', async (user) => {
  const { host, connections } = become('deploy', 'sudo', { ansible_become_user: user });
  const { scratch } = await host().account();
  const script = sh`cat >${scratch}/note; echo out >/dev/stdout; stat -c '%U %a' ${scratch}`;
  expect((await host().run(script, { stdin: 'private' })).stdout).toBe(`out\n${user} 700\n`);
  await connections.close();
  expect((await lab.attempt(`test -e ${scratch}`)).status).toBe(1);
});

test("a user who may not read the login's folder starts in the temporary one, even after that was removed", async () => {
  const host = become('root', 'sudo', { ansible_become_user: 'app' }).host();
  const { scratch, cwd } = await host.account();
  expect(cwd).toBe(scratch);
  await host.run(sh`rm -r ${scratch}`);
  expect((await host.run(sh`find /etc/passwd && pwd -P`)).stdout).toBe(`/etc/passwd\n${scratch}\n`);
});

test('a temporary folder that is noexec, or full, does no harm', async () => {
  await lab.sh('mkdir /mnt/small && mount -t tmpfs -o noexec,size=16k,mode=1777 tmpfs /mnt/small');
  const host = reach(lab, { ansible_remote_tmp: '/mnt/small' }).host();
  const { scratch } = await host.account();
  expect(scratch).toMatch(/^\/mnt\/small\/runner-/);
  expect((await host.run(sh`cat /dev/zero >${scratch}/fill`, { ok: [1] })).stderr).toContain('No space left');
  expect((await host.run(sh`rm -r ${scratch}; echo still here`)).stdout).toBe('still here\n');
  expect((await host.run(sh`test -d ${scratch} && echo again`)).stdout).toBe('again\n');
});

test.each(['sudo', 'su'])('the route lets another program use %s', async (method) => {
  const route = await become('root', method, { ansible_become_user: 'app' }).host().route();
  expect(await outputOf([...route.remoteShell, commandLine([...route.become, 'id', '-un'])])).toBe('app\n');
});

test('on the controller, a method that wants a terminal is given one', async () => {
  const exe = temporaryFile('#!/bin/sh\n[ -t 0 ] || { echo you must have a tty >&2; exit 1; }\nshift 5; exec "$@"\n');
  fs.chmodSync(exe, 0o755);
  const variables = { ansible_become: true, ansible_become_user: 'other', ansible_become_exe: exe };
  const host = reach(lab, { ansible_connection: 'local', ansible_remote_tmp: temporaryFolder(), ...variables }).host();
  expect(await host.run(sh`cat; echo err >&2`, { stdin: 'a\r\n\x03' })).toMatchObject({
    stdout: 'a\r\n\x03',
    stderr: 'err\n',
  });
});
