import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { outputOf } from '../support/process.ts';
import { bootHost, playbook, scratchProject, type LabHost } from './support/lab.ts';

let debian: LabHost, noPython: LabHost, busybox: LabHost;

beforeAll(async () => {
  [debian, noPython, busybox] = await Promise.all([
    bootHost({ packages: ['hello'] }),
    bootHost({ image: 'no-python' }),
    bootHost({ image: 'busybox' }),
  ]);
});

test('the controller has routes to the lab alone', async () => {
  const routes = JSON.parse(await outputOf(['ip', '-json', 'route']));
  expect(new Set(routes.map(({ dev }) => dev))).toEqual(new Set(['br0']));
  expect(routes.map(({ dst }) => dst)).not.toContain('default');
});

test('the images have what they promise, and no more', async () => {
  expect(await debian.sh('hello')).toBe('Hello, world!\n');
  expect(await noPython.sh('find /usr/bin /usr/local/bin -name "python*"')).toBe('');
  expect(await busybox.sh('readlink /bin/stat')).toBe('/bin/busybox\n');
  expect((await busybox.attempt('command -v bash || command -v python3 || command -v perl')).stdout).toBe('');
});

test('each host has files of its own, which the controller can see', async () => {
  await debian.sh('echo mine > /tmp/note');
  expect(fs.readFileSync(debian.path('/tmp/note'), 'utf8')).toBe('mine\n');
  expect(fs.existsSync(noPython.path('/tmp/note'))).toBe(false);
});

test('a host can write any amount to its console', async () => {
  expect(await busybox.sh('yes | head -c 300000 >/dev/console; echo written', { timeout: 60_000 })).toBe('written\n');
});

test('a host sees its own network, and may change it', async () => {
  await debian.sh('ip link add extra type bridge && test -w /proc/sys/net/ipv4/ip_forward');
  expect(await debian.sh('ls /sys/class/net')).toBe('eth0\nextra\nlo\n');
});

test('hosts have no right to change the kernel', async () => {
  const capabilities = { CAP_SYS_MODULE: 16n, CAP_SYS_TIME: 25n, CAP_AUDIT_CONTROL: 30n };
  for (const host of [debian, noPython, busybox]) {
    const held = BigInt(`0x${(await host.sh('grep CapBnd /proc/self/status')).split(/\s+/)[1]}`);
    expect(Object.entries(capabilities).filter(([, bit]) => (held >> bit) & 1n)).toEqual([]);
    expect(await host.sh('grep " /proc/sys " /proc/mounts')).toMatch(/ proc ro,/);
  }
  // Were the call allowed, the answer would be that the file does not exist.
  const swapOn = `import ctypes, errno; ctypes.CDLL(None, use_errno=True).swapon(b"/absent", 0); print(errno.errorcode[ctypes.get_errno()])`;
  expect(await debian.sh(`python3 -c '${swapOn}'`)).toBe('EPERM\n');
});

test('Ansible reaches a host as deploy, and becomes root', async () => {
  const project = scratchProject({
    inventory: debian.inventoryLine('deploy'),
    'site.yml': playbook('- { name: who, command: id -un, become: true }'),
  });
  expect((await project.ansible(['-v'])).succeeded().task('who').result).toMatchObject({ stdout: 'root' });
});

test('a host comes back from a reboot with its files', async () => {
  const bootId = 'cat /proc/sys/kernel/random/boot_id';
  const before = await noPython.sh(`touch /etc/kept; ${bootId}`);
  await noPython.attempt('reboot');
  const rebooted = async () => ![before, ''].includes((await noPython.attempt(bootId)).stdout);
  await expect.poll(rebooted, { timeout: 200_000, interval: 500 }).toBe(true);
  expect(await noPython.sh('ls /etc/kept')).toBe('/etc/kept\n');
});
