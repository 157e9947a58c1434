// What every shell session must do, whatever the shell and the way to it.
import { createHash, randomBytes } from 'node:crypto';
import { Readable, Writable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Host } from '../../../src/host/host.ts';
import { sh, type Script } from '../../../src/host/script.ts';
import { PATIENTLY, type rig } from './support.ts';

const NASTY = [
  "'",
  '"',
  '\\',
  '$(echo run)',
  '`echo run`',
  '\n',
  '%s',
  '-',
  '!',
  '\x01',
  '\x7f',
  '\x03',
  '\x1e',
  '\r',
  ';',
];
const text = fc
  .array(fc.oneof(fc.constantFrom(...NASTY), fc.string({ unit: 'binary', maxLength: 4 })), { maxLength: 12 })
  .map((parts) => parts.join('').replaceAll('\0', ''));

const digest = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

async function isGone(host: Host, pid: string) {
  const { stdout } = await host.query(sh`cat /proc/${pid.trim()}/stat || ps -o state= -p ${pid.trim()}`, { ok: 'any' });
  return stdout === '' || /^Z|\) Z /.test(stdout);
}

const SIGNALS = { HUP: 1, INT: 2, KILL: 9, PIPE: 13, TERM: 15 };

export async function expectSignalsTold(host: Host) {
  for (const options of [{}, { stdin: 'a' }, { stdin: 'a'.repeat(100_000) }, { uninterruptible: true }]) {
    const call = (code: string) => host.run(sh`exec sh -c ${code}`, { ok: 'any', ...options });
    for (const [name, signal] of Object.entries(SIGNALS))
      expect(await call(`kill -${name} $$`)).toMatchObject({ rc: 128 + signal, signal, stderr: '' });
    const exited = await call('echo Terminated by signal 15 >&2; exit 143');
    expect([exited.rc, exited.signal]).toEqual([143, undefined]);
  }
}

export function sessionSuite(open: () => ReturnType<typeof rig> | Promise<ReturnType<typeof rig>>) {
  test('keeps the streams apart and exact, and survives any command', async () => {
    const host = (await open()).host();
    const { cwd, umask } = await host.account();
    for (const kind of ['query', 'run'] as const) {
      const call = (code: string) => host[kind](sh.raw(code), { ok: 'any' });
      expect(await call(String.raw`printf 'a\0\377\n\n'; printf 'b\n\n' >&2; exit 3`)).toMatchObject({
        rc: 3,
        bytes: Buffer.from([97, 0, 255, 10, 10]),
        stderr: 'b\n\n',
      });
      for (const code of ['if then', 'echo "', ')', 'exec false', 'set -e; false', 'cat <<X']) await call(code);
      await call('cd /; umask 777; X=1; export Y=1; set -u; trap "" TERM; cat; read x; exec >&- 2>&-');
      const after = await call('pwd; umask; echo "$X$Y"; (: >&3 || : >&4 || : >&5 || : >&6) 2>/dev/null || echo shut');
      expect(after.stdout).toBe(`${cwd}\n${umask.toString(8).padStart(4, '0')}\n\nshut\n`);
      expect((await call('env')).stdout).not.toContain('__runner');
      for (const [signal, rc] of Object.entries({ INT: 130, PIPE: 141, TERM: 143 })) {
        expect((await call(`sh -c 'kill -${signal} $$'`)).rc).toBe(rc);
      }
    }
    expect((await host.run(sh`echo 1 >&2; echo 2 >/dev/stderr; cat /dev/stdin`, { stdin: '3' })).stderr).toBe('1\n2\n');
  });

  test('tells a signal from an exit code, whatever the input', async () => expectSignalsTold((await open()).host()));

  test('gives back, in text for input, the bytes that were not UTF-8', async () => {
    const { host } = await open();
    expect((await host().run(sh`cat`, { stdin: 'é\udcff' })).bytes).toEqual(Buffer.of(0xc3, 0xa9, 0xff));
    const odd = `é${String.fromCharCode(...Array.from({ length: 128 }, (_, index) => 0xdc80 + index))}`;
    for (const kind of ['query', 'run'] as const) {
      const reply = await host({ env: { ODD: odd } })[kind](sh`printf %s ${odd}; printf %s "$ODD" >&2`);
      expect(reply).toMatchObject({ stdout: odd, stderr: odd });
    }
  });

  test('delivers any argument, variable and input unchanged', async () => {
    const { host } = await open();
    await fc.assert(
      fc.asyncProperty(text, text, fc.uint8Array({ maxLength: 300 }), async (word, value, stdin) => {
        const task = host({ env: { VALUE: value } });
        const command = sh`printf '%s\0' ${word} "$VALUE"; cat`;
        for (const { bytes } of await Promise.all([task.query(command, { stdin }), task.run(command, { stdin })])) {
          expect(bytes).toEqual(Buffer.concat([Buffer.from(`${word}\0${value}\0`), stdin]));
        }
      }),
      { seed: 6, numRuns: 25 },
    );
  });

  test('keeps apart the answers to what is asked together', async () => {
    const { host } = await open();
    const task = host();
    await task.account();
    const outputs = await Promise.all([
      task.query(sh`echo 1`),
      task.run(sh`cat`, { stdin: '2' }),
      task.query(sh`echo 3`),
    ]);
    expect(outputs.map(({ stdout }) => stdout)).toEqual(['1\n', '2', '3\n']);
  });

  test('streams in and out, and never runs input that the command left unread', async () => {
    const host = (await open()).host();
    const data = randomBytes(1_500_000);
    const received: Buffer[] = [];
    const sink = new Writable({ write: (chunk, _, done) => void (received.push(chunk), setImmediate(done)) });
    await host.run(sh`cat`, { stdin: { stream: Readable.from([data]), size: data.length }, sink });
    await new Promise((resolve) => sink.end(resolve));
    expect(digest(Buffer.concat(received))).toBe(digest(data));

    const [ignored, next] = await Promise.all([
      host.run(sh`exit 4`, { stdin: 'echo executed\n'.repeat(20_000), ok: 'any' }),
      host.query(sh`echo next`),
    ]);
    expect([ignored.rc, ignored.stdout, next.stdout]).toEqual([4, '', 'next\n']);
  });

  test('fails the caller, and not the session, when a stream has the wrong size', async () => {
    const { host } = await open();
    const { scratch } = await host().account();
    for (const size of [5, 3]) {
      const stdin = { stream: Readable.from(['ab', 'c', 'd']), size };
      await expect(host().run(sh`[ $(wc -c) -lt ${size} ] || : >${scratch}/whole`, { stdin })).rejects.toThrow(
        `was to be ${size} bytes`,
      );
      expect((await host().query(sh`ls ${scratch}`)).stdout).toBe('');
    }
  });

  test('lets a daemon live, without waiting for it or hearing it later', async () => {
    const host = (await open()).host();
    const { stdout } = await host.run(sh`(trap '' PIPE; while :; do echo noise >&2; sleep 0.02; done) & echo $!`);
    expect(await host.run(sh`sleep 0.1; echo clean`)).toMatchObject({ stdout: 'clean\n', stderr: '' });
    await host.run(sh`kill ${stdout.trim()}`);
  });

  test('shows output as it comes, and ends the whole process group on abort', async () => {
    const { host } = await open();
    const daemon = (await host().run(sh`sleep 600 >/dev/null 2>&1 & echo $!`)).stdout;
    const abort = new AbortController();
    let heard = '';
    const onOutput = (_: string, more: string) => (heard += more).endsWith('.\n') && abort.abort(new Error('enough'));
    const stubborn = sh`(sleep 600 & echo $!); trap '' TERM; sleep 600 & echo $! $$ .; wait`;
    await expect(host({ signal: abort.signal, onOutput }).run(stubborn, { live: true })).rejects.toThrow('enough');
    const pids = heard.match(/\d+/g)!;
    expect(pids).toHaveLength(3);
    for (const pid of pids) await expect.poll(() => isGone(host(), pid), PATIENTLY).toBe(true);
    expect(await isGone(host(), daemon)).toBe(false);
    await host().run(sh`kill ${daemon.trim()}`);
  });

  test('lets an uninterruptible command finish, with its scratch folder, after an abort and a close', async () => {
    const [first, second] = [await open(), await open()];
    const { scratch } = await first.host().account();
    const flag = `${(await second.host().account()).scratch}/flag`;
    const abort = new AbortController();
    const task = first.host({ signal: abort.signal, onOutput: () => abort.abort(new Error('enough')) });
    const slow = sh`cd ${scratch}; echo $$ >note; echo started
      until [ -e ${flag} ] || [ ! -d ${flag.slice(0, -5)} ]; do sleep 0.02; done
      seq 100000 && seq 100000 >&2 && cp note ${flag}.done`;
    const calls = [task.run(slow, { live: true, uninterruptible: true }), task.run(sh`: >${flag}.later`)];
    for (const call of calls.map((one) => expect(one).rejects.toThrow('enough'))) await call;
    await first.connections.close();

    const look = async (command: Script) => (await second.host().query(command, { ok: 'any' })).stdout;
    await second.host().run(sh`: >${flag}`);
    await expect.poll(() => look(sh`cat ${flag}.done`), PATIENTLY).toMatch(/^\d+\n$/);
    expect(await look(sh`ls ${flag}.later`)).toBe('');
  });

  test('spares a package manager that an aborted command has started, and nothing else', async () => {
    const { host } = await open();
    const folder = (await host().run(sh`mktemp -d`)).stdout.trim();
    const manager = `#!/bin/sh
      echo $PPID; until [ -e "$0.go" ] || [ ! -e "$0" ]; do sleep 0.02; done; seq 100000 && : >"$0.done"`;
    await host().run(sh`cd ${folder}; cat >dpkg; chmod +x dpkg`, { stdin: manager });
    const abort = new AbortController();
    let parent = '';
    const onOutput = (_: string, text: string) => ((parent += text), abort.abort(new Error('enough')));
    const command = sh`cd ${folder}; ./d?kg; : >later`;
    await expect(host({ signal: abort.signal, onOutput }).run(command, { live: true })).rejects.toThrow('enough');
    expect(await isGone(host(), parent)).toBe(true);
    await host().run(sh`: >${folder}/dpkg.go`);
    const listing = async () => (await host().query(sh`ls ${folder}`)).stdout;
    await expect.poll(listing, PATIENTLY).toBe('dpkg\ndpkg.done\ndpkg.go\n');
    await host().run(sh`rm -r ${folder}`);
  });

  test('opens a new shell after a task killed the old one, and clears up after it', async () => {
    const { host } = await open();
    const { scratch } = await host().account();
    await expect(host().run(sh`kill -9 $__runner_owner`)).rejects.toThrow('ended in the middle of a command');
    expect((await host().query(sh`test -e ${scratch}`, { ok: 'any' })).rc).toBe(1);
  });
}
