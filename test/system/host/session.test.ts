import { beforeAll, describe, expect, test } from 'vitest';
import { sh } from '../../../src/host/script.ts';
import { expectSignalsTold, sessionSuite } from '../../unit/host/session-suite.ts';
import { NOISE } from '../../unit/host/support.ts';
import { bootHost, type LabHost } from '../support/lab.ts';
import { addUser, reach, SYSTEM_SSH } from './support.ts';

let debian: LabHost;
let busybox: LabHost;

beforeAll(async () => {
  [debian, busybox] = await Promise.all([bootHost({ image: 'no-python' }), bootHost({ image: 'busybox' })]);
  await debian.sh(`mkdir /opt/bash && ln -s /bin/bash /opt/bash/sh && ${addUser('ttyuser')}
    printf '%s\\n' 'Defaults:ttyuser requiretty' 'ttyuser ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/ttyuser`);
  await debian.sh(`${addUser('noisy', '-s /bin/bash')} && echo 'noisy ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/noisy
    usermod -s /bin/bash ttyuser; echo '${NOISE}' | tee /home/noisy/.bashrc >/home/ttyuser/.bashrc`);
  await busybox.sh(`printf '%s\\n' '#!/bin/sh' 'case $2 in *runner-started*) ${NOISE} esac' 'exec /bin/sh "$@"' >/tmp/sh
    chmod 755 /tmp/sh`);
});

describe('bash as sh, through sudo and the system ssh', () =>
  sessionSuite(() => reach(debian, { ...SYSTEM_SSH, ansible_become: true, ansible_shell_executable: '/opt/bash/sh' })));
describe('dash on a terminal, for a sudo with requiretty, after a noisy login', () =>
  sessionSuite(() => reach(debian, { ansible_user: 'ttyuser', ansible_become: true })));
describe('BusyBox ash behind Dropbear', () => sessionSuite(() => reach(busybox)));
describe('BusyBox ash after a noisy login', () =>
  sessionSuite(() => reach(busybox, { ansible_shell_executable: '/tmp/sh' })));

/** A `sh` on Debian that starts the real one with a setsid of util-linux that lacks the options that match `lacks`. */
async function withOlderSetsid(shell: string, lacks: string) {
  const folder = (await debian.sh('mktemp -d')).trim();
  await debian.sh(`cd ${folder}; mkdir real; ln -s /bin/${shell} real/sh
    printf '%s\\n' '#!/bin/sh' 'case $1 in ${lacks}) exit 1; esac' 'exec /usr/bin/setsid "$@"' >setsid
    printf '%s\\n' '#!/bin/sh' 'PATH=${folder}:$PATH exec ${folder}/real/sh "$@"' >sh; chmod 755 . sh setsid`);
  return reach(debian, { ansible_shell_executable: `${folder}/sh` }).host();
}

test.each([
  ['bash', '2.30', '-f*'],
  ['bash', '2.23', '-*'],
  ['dash', '2.23', '-*'],
])('%s tells a signal from an exit code with the setsid of util-linux %s', async (shell, _, lacks) => {
  const host = await withOlderSetsid(shell, lacks);
  await expectSignalsTold(host);
  const pause = sh`(until grep -q '^State:.T' /proc/$$/status; do sleep 0.02; done; kill -CONT $$) & kill -STOP $$`;
  expect(await host.run(sh`${pause}; echo on; exit 3`, { ok: 'any' })).toMatchObject({ rc: 3, stdout: 'on\n' });
});

test.each([
  ['the login user', {}],
  ['root', { ansible_become: true }],
  ['another user', { ansible_become: true, ansible_become_user: 'deploy' }],
  ['su', { ansible_become: true, ansible_become_method: 'su', ansible_become_exe: 'sudo su' }],
  ['the system ssh', SYSTEM_SSH],
])("a job of the login's .bashrc is kept out of replies: %s", async (_, variables) => {
  const host = reach(debian, { ansible_user: 'noisy', ...variables }).host();
  const command = sh`echo a; sleep 0.1; echo b`;
  for (const reply of await Promise.all([host.query(command), host.run(command)])) {
    expect(reply).toMatchObject({ stdout: 'a\nb\n', stderr: '' });
  }
});

test('a quiet login pays for no frames', async () => {
  for (const { host } of [reach(debian, { ansible_become: true }), reach(debian), reach(busybox)]) {
    const { scratch } = await host().account();
    expect((await host().query(sh`ls -A ${scratch}`)).stdout).not.toMatch(/\.1$/m);
  }
});

test('tells GNU tools from BusyBox', async () => {
  const account = { user: 'deploy', uid: 1000, gid: 1000, home: '/home/deploy', cwd: '/home/deploy' };
  expect(await reach(debian).host().account()).toMatchObject({ ...account, tools: 'gnu' });
  expect(await reach(busybox).host().account()).toMatchObject({ ...account, tools: 'busybox' });
});

test('passes on a variable whose name no shell can set, where the host has the means', async () => {
  const env = { 'spring.profile': "it's $HOME" };
  expect(
    (
      await reach(debian)
        .host({ env })
        .run(sh`printenv spring.profile`)
    ).stdout,
  ).toBe("it's $HOME\n");
  await expect(
    reach(busybox)
      .host({ env })
      .run(sh`true`),
  ).rejects.toThrow('spring.profile can only be set');
});
