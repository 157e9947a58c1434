import fs from 'node:fs';
import os from 'node:os';
import { Readable, Writable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CommandFailed } from '../../../src/host/failure.ts';
import { sh } from '../../../src/host/script.ts';
import { frameReader } from '../../../src/host/session/frames.ts';
import { Marker, MarkReader } from '../../../src/host/session/marks.ts';
import { isRunning, PATIENTLY, rig } from './support.ts';

const local = () => rig({ ansible_connection: 'local' });

test('marks are found wherever the stream is cut', () => {
  const marker = new Marker();
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 20 }),
    fc.nat(12).map((length) => marker.bytes.subarray(0, length)),
  );
  const data = fc.array(piece, { maxLength: 5 }).map((pieces) => Buffer.concat(pieces));
  const property = fc.property(fc.array(data, { maxLength: 4 }), fc.integer({ min: 1, max: 60 }), (replies, step) => {
    const stream = Buffer.concat(replies.flatMap((reply) => [reply, marker.bytes, Buffer.from('end 0\n')]));
    const [seen, pending]: [Buffer[], Buffer[]] = [[], []];
    const reader = new MarkReader(marker, {
      data: (bytes) => pending.push(bytes),
      mark: () => seen.push(Buffer.concat(pending.splice(0))),
    });
    for (let at = 0; at < stream.length; at += step) reader.push(stream.subarray(at, at + step));
    expect(seen).toEqual(replies);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test('frames give their bytes back whatever ASCII lands inside them, and other bytes are noticed', () => {
  const marker = new Marker();
  const frame = [...Buffer.from(`${marker.bytes.toString()}stderr base64 8 AP8KYWI=\n`)].map((byte) => byte + 0x80);
  const read = (at: number, noise: string) => {
    const heard: unknown[] = [];
    const push = frameReader(marker, { data: (...piece) => heard.push(piece), damaged: () => heard.push('damaged') });
    for (const chunk of [frame.slice(0, at), Buffer.from(noise), frame.slice(at)]) push(Buffer.from(chunk));
    return heard;
  };
  const whole = [['stderr', Buffer.from('\0\xff\nab', 'latin1')]];
  for (const at of frame.keys()) expect(read(at, 'tick\r\n')).toEqual(whole);
  expect(read(0, 'é\n')).toEqual(whole);
  expect(read(frame.length - 3, 'é\n')).toEqual(['damaged']);
});

test('an exit code that was not expected fails with the output', async () => {
  const asking = local()
    .host()
    .query(sh`echo why >&2; exit 2`, { ok: [0, 1] });
  await expect(asking).rejects.toBeInstanceOf(CommandFailed);
  await expect(asking).rejects.toMatchObject({ message: 'why', output: { rc: 2 } });
});

test("the task's environment applies to both kinds of command, but only a run gets its locale", async () => {
  const host = local().host({ env: { PATH: '/nowhere', LC_ALL: 'POSIX', A: 'task' } });
  const show = sh`echo $PATH $LC_ALL $A`;
  expect((await host.query(show)).stdout).toBe('/nowhere:/usr/bin:/bin C task\n');
  expect((await host.run(show, { env: { A: 'call' }, live: true })).stdout).toBe('/nowhere POSIX call\n');
  expect(
    (
      await local()
        .host()
        .run(sh`printf %s "$LC_ALL"`)
    ).stdout,
  ).toBe(process.env.LC_ALL ?? '');
  await expect(host.run(show, { env: { 'a=b': '' } })).rejects.toThrow('cannot be the name');
});

test('paths are expanded as Python does it', async () => {
  const host = local().host({ env: { HOME: '/home/x/', A: '~', B: '$A' } });
  const { username, homedir } = os.userInfo();
  const cases = {
    '~': '/home/x',
    '$A/b': '/home/x/b',
    'a/~/${B}/$UNSET_/${}': 'a/~/$A/$UNSET_/${}',
    [`~${username}/a`]: `${homedir.replace(/\/$/, '')}/a`,
    '~no-such-user/a': '~no-such-user/a',
    '~`id`': '~`id`',
  };
  expect(await Promise.all(Object.keys(cases).map((text) => host.expand(text)))).toEqual(Object.values(cases));
});

test('tasks that come at once do not wait for each other, and share a scratch folder', async () => {
  const { host } = local();
  const { scratch } = await host().account();
  const meet = (name: string) => sh`cd ${scratch}; : >${name}; until [ -e a -a -e b -a -e c ]; do sleep 0.02; done; ls`;
  const outputs = await Promise.all(['a', 'b', 'c'].map((name) => host({ background: name === 'a' }).run(meet(name))));
  expect(outputs.map(({ stdout }) => stdout)).toEqual(Array(3).fill('a\nb\nc\n'));
});

test('endless output is stopped at the cap', async () => {
  const { host } = local();
  await expect(host().run(sh`yes`)).rejects.toThrow('more than 64 MiB');
  expect((await host().query(sh`echo fine`)).stdout).toBe('fine\n');
});

test('a sink that is full holds the command back, and one that fails ends it', async () => {
  const sink = new Writable({ write: () => {} });
  const running = local()
    .host()
    .query(sh`yes`, { sink });
  await expect.poll(() => sink.writableNeedDrain, PATIENTLY).toBe(true);
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(sink.writableLength).toBeLessThan(1_000_000);
  sink.destroy(new Error('disk full'));
  await expect(running).rejects.toThrow('disk full');
});

test('an input is read no faster than the command takes it, and its failure ends the command', async () => {
  let given = 0;
  const stream = new Readable({ read: () => void ((given += 65536), stream.push(Buffer.alloc(65536))) });
  const running = local()
    .host()
    .run(sh`sleep 600`, { stdin: { stream, size: 2 ** 40 } });
  await expect.poll(() => given, PATIENTLY).toBeGreaterThan(0);
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(given).toBeLessThan(5_000_000);
  stream.destroy(new Error('cannot read'));
  await expect(running).rejects.toThrow('cannot read');
});

test('closing ends a running command, and removes the scratch folder even of a killed shell', async () => {
  const [busy, killed] = [local(), local()];
  let pid = '';
  const running = busy.host({ onOutput: (_, text) => (pid += text) }).run(sh`echo $$; sleep 600`, { live: true });
  const outcome = expect(running).rejects.toThrow('closed');
  await expect(killed.host().run(sh`kill -9 $__runner_owner`)).rejects.toThrow('ended');
  await expect.poll(() => pid, PATIENTLY).not.toBe('');
  await Promise.all([busy.connections.close(), killed.connections.close(), outcome]);
  expect(isRunning(pid)).toBe(false);
  expect([busy, killed].flatMap(({ dir }) => fs.readdirSync(`${dir}/tmp`))).toEqual([]);
  await expect(busy.host().account()).rejects.toThrow('closed');
});

test('a host that floods its login is unreachable', async () => {
  const { host, dir } = local();
  fs.writeFileSync(`${dir}/sh`, '#!/bin/sh\nexec yes\n', { mode: 0o755 });
  await expect(host({ vars: { ansible_shell_executable: `${dir}/sh` } }).account()).rejects.toThrow('more than 4 MiB');
});

test('a reply that breaks the framing costs the shell, and not the next task', async () => {
  const { host } = local();
  await expect(host().query(sh`__runner_end nonsense`)).rejects.toThrow('no reply');
  expect((await host().query(sh`echo fine`)).stdout).toBe('fine\n');
});
