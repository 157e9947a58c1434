import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Unreachable } from '../../../src/host/failure.ts';
import { sh } from '../../../src/host/script.ts';
import { Dict } from '../../../src/values/value.ts';
import { outputOf, runProgram } from '../../support/process.ts';
import { sessionSuite } from '../../unit/host/session-suite.ts';
import { PATIENTLY, rig } from '../../unit/host/support.ts';

const top = fs.mkdtempSync(path.join(os.tmpdir(), 'runner-containers-'));
const root = path.join(top, 'root');
const PODMAN_ARGS = `--root ${top}/storage --runroot /run/podman-test --tmpdir /run/podman-test-tmp --runtime runc --storage-driver vfs --cgroup-manager cgroupfs --events-backend none`;
const podman = ['podman', ...PODMAN_ARGS.split(' ')];
const container = {
  ansible_connection: 'containers.podman.podman',
  ansible_podman_extra_args: PODMAN_ARGS,
  ansible_remote_tmp: undefined,
};

beforeAll(async () => {
  await outputOf([
    'sh',
    '-ec',
    `mkdir -p ${root}; cd ${root}; chmod 755 ${top}; mkdir bin dev etc; mkdir -m 1777 tmp; mknod -m 666 dev/null c 1 3
    cp --parents -L $(ldd /bin/busybox | grep -o '/[^ ]*') /bin/busybox .; chroot . /bin/busybox --install -s /bin`,
  ]);
  const isolation = ['--network=none', '--ulimit=host'];
  await outputOf([...podman, 'run', '--detach', '--name=web', ...isolation, '--rootfs', root, 'sleep', '600']);
});

afterAll(async () => {
  await runProgram([...podman, 'rm', '--force', '--time=0', 'web']);
  // conmon outlives that, and starts `podman container cleanup`, which would make the storage anew.
  await vi.waitFor(
    async () => expect((await runProgram(['pgrep', '--list-full', '--full', top])).stdout).toBe(''),
    PATIENTLY,
  );
  fs.rmSync(top, { recursive: true, force: true });
});

describe('podman', () => {
  sessionSuite(() => rig(container));

  test('takes a user, a folder and variables', async () => {
    const variables = {
      ansible_user: '1234',
      ansible_podman_working_directory: '/etc',
      ansible_podman_extra_env: Dict.of({ A: 'b c' }),
    };
    expect(
      (
        await rig({ ...container, ...variables })
          .host()
          .run(sh`echo $(id -u) $PWD $A`)
      ).stdout,
    ).toBe('1234 /etc b c\n');
  });

  test('a container that is not there is unreachable, with become too', async () => {
    const asking = rig({ ...container, ansible_become: true })
      .host({ name: 'absent' })
      .account();
    await expect(asking).rejects.toThrow(/no container with name or ID "absent"/);
    await expect(asking).rejects.toBeInstanceOf(Unreachable);
  });
});

test('chroot works in a root that has no /proc', async () => {
  const { host } = rig({
    ansible_connection: 'community.general.chroot',
    ansible_host: root,
    ansible_remote_tmp: '/tmp',
  });
  await host().run(sh`cat >/etc/note`, { stdin: 'inside' });
  expect(fs.readFileSync(path.join(root, 'etc/note'), 'utf8')).toBe('inside');
  expect((await host().account()).tools).toBe('busybox');
});
