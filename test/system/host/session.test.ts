import { beforeAll, describe, expect, test } from 'vitest';
import { sh } from '../../../src/host/script.ts';
import { sessionSuite } from '../../unit/host/session-suite.ts';
import { bootHost, type LabHost } from '../support/lab.ts';
import { addUser, reach, SYSTEM_SSH } from './support.ts';

let debian: LabHost;
let busybox: LabHost;

beforeAll(async () => {
  [debian, busybox] = await Promise.all([bootHost({ image: 'no-python' }), bootHost({ image: 'busybox' })]);
  await debian.sh(`mkdir /opt/bash && ln -s /bin/bash /opt/bash/sh && ${addUser('ttyuser')}
    printf '%s\\n' 'Defaults:ttyuser requiretty' 'ttyuser ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/ttyuser`);
});

describe('bash as sh, through sudo and the system ssh', () =>
  sessionSuite(() => reach(debian, { ...SYSTEM_SSH, ansible_become: true, ansible_shell_executable: '/opt/bash/sh' })));
describe('dash on a terminal, for a sudo with requiretty', () =>
  sessionSuite(() => reach(debian, { ansible_user: 'ttyuser', ansible_become: true })));
describe('BusyBox ash behind Dropbear', () => sessionSuite(() => reach(busybox)));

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
