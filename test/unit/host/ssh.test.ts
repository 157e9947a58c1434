import { KeyObject } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import ssh2 from 'ssh2';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Unreachable } from '../../../src/host/failure.ts';
import { sh } from '../../../src/host/script.ts';
import { decodeOnce } from '../../../src/host/ssh/internals.ts';
import { makeKey, SshServer, type SshServerOptions } from '../../support/ssh-server.ts';
import { sessionSuite } from './session-suite.ts';
import { PATIENTLY, rig, type RigOptions, type Variables } from './support.ts';

async function startServer(options?: SshServerOptions) {
  const server = await SshServer.start(options);
  onTestFinished(() => server.stop());
  return server;
}

const reach = (server: SshServer, variables?: Variables, options?: RigOptions) =>
  rig({ ...server.variables, ...variables }, options);
const hello = sh`echo hello`;
const greeted = { stdout: 'hello\n' };

describe('a shell over ssh2', () => sessionSuite(async () => reach(await startServer())));

test('uses one connection for a host, sends what is asked together in one round trip, and leaves nothing', async () => {
  const server = await startServer();
  const { host, connections } = reach(server);
  await host().account();
  await expect.poll(() => server.commands.length, PATIENTLY).toBe(1);
  await Promise.all(
    [1, 2, 3].map(
      (
        (task) => () =>
          task.query(hello)
      )(host()),
    ),
  );
  await host().query(hello);
  const { scratch } = await host().account();
  expect([server.clients.length, server.commands.length]).toEqual([1, 1]);
  expect(server.roundTrips).toBe(2);
  await connections.close();
  expect(fs.existsSync(scratch)).toBe(false);
  await expect.poll(() => server.openConnections, PATIENTLY).toBe(0);
});

test('knows a distant host by its first answer', async () => {
  const { host, connections } = reach(await startServer({ delay: 100 }));
  const task = host();
  expect(connections.earlyReads.isFartherThan(50, task.name)).toBe(false);
  await task.query(hello);
  expect(connections.earlyReads.isFartherThan(50, task.name)).toBe(true);
});

test('a private key that has been decoded still signs', () => {
  const key = ssh2.utils.parseKey(makeKey().private) as ssh2.ParsedKey;
  decodeOnce(key);
  expect(key.getPrivatePEM()).toBeInstanceOf(KeyObject);
  expect(key.verify('text', key.sign('text'))).toBe(true);
});

test('signs with a plain key at once, without waiting to be asked or asking first', async () => {
  const server = await startServer({ withholdsAcceptance: true });
  expect(await reach(server).host().query(hello)).toMatchObject(greeted);
  expect(server.keyQuestions).toBe(0);
});

test('connects without ssh installed', async () => {
  const server = await startServer();
  const { host, dir } = reach(server);
  vi.stubEnv('PATH', dir);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await host().query(hello)).toMatchObject(greeted);
});

describe('host keys', () => {
  const name = (server: SshServer) => `[127.0.0.1]:${server.port}`;
  const other = makeKey().public;

  test.each<[string, (name: string, key: string) => string, string | undefined]>([
    ['a pattern, with CRLF', (_, key) => `# note\r\nx,[127.0.0.*]:* ${key} comment\r\n`, undefined],
    ['the bare name', (_, key) => `127.0.0.1 ${key}`, undefined],
    ['one of two keys', (host, key) => `${host} ${other}\n${host} ${key}\n`, undefined],
    ['a changed key', (host) => `\n${host} ${other}\n`, 'IDENTIFICATION HAS CHANGED.*known_hosts:2'],
    ['a revoked key', (host, key) => `${host} ${key}\n@revoked * ${key}\n`, 'is revoked'],
    ['a negated pattern', (host, key) => `*,!${host},!127.0.0.1 ${key}\n`, 'not in known_hosts'],
    ['no entry', () => '', 'not in known_hosts'],
  ])('%s', async (_, content, refusal) => {
    const server = await startServer({ password: 'open sesame' });
    fs.writeFileSync(server.knownHostsFile, content(name(server), server.hostKey.public));
    const asking = reach(server, { ansible_password: 'open sesame' }).host().query(hello);
    if (!refusal) return expect(await asking).toMatchObject(greeted);
    await expect(asking).rejects.toThrow(new RegExp(`Host key verification failed.*${refusal}`));
    expect([server.clients, server.passwords]).toEqual([[], []]);
  });

  test('accept-new records a key, hashed if asked, and refuses its successor', async () => {
    const server = await startServer();
    fs.writeFileSync(server.knownHostsFile, '# no final newline');
    const variables = { ansible_ssh_extra_args: '-o StrictHostKeyChecking=accept-new -o HashKnownHosts=yes' };
    await reach(server, variables).host().query(hello);
    const recorded = fs.readFileSync(server.knownHostsFile, 'utf8');
    expect(recorded).toMatch(/^# no final newline\n\|1\|\S+ ecdsa\S+ \S+\n$/);
    expect(await reach(server).host().query(hello)).toMatchObject(greeted);
    fs.writeFileSync(server.knownHostsFile, recorded.replace(server.hostKey.public, other));
    await expect(reach(server, variables).host().query(hello)).rejects.toThrow('HAS CHANGED');
  });

  test('the operator is asked about a new key', async () => {
    const server = await startServer();
    fs.writeFileSync(server.knownHostsFile, '');
    const { host, questions } = reach(server, {}, { answers: ['no', 'yes'] });
    await expect(host().query(hello)).rejects.toThrow('not in known_hosts');
    expect(await host().query(hello)).toMatchObject(greeted);
    expect(questions[1]).toMatch(/SHA256:.*yes\/no/);
    expect(fs.readFileSync(server.knownHostsFile, 'utf8')).toBe(`${name(server)} ${server.hostKey.public}\n`);
  });

  test('with checking off, a changed key draws a warning and is sent no password', async () => {
    const server = await startServer({ password: 'open sesame' });
    fs.writeFileSync(server.knownHostsFile, `${name(server)} ${other}\n`);
    const { host, warnings } = reach(server, {}, { settings: { ANSIBLE_HOST_KEY_CHECKING: 'no' } });
    expect(await host().query(hello)).toMatchObject(greeted);
    expect(warnings[0]).toContain('HAS CHANGED');
    const vars = { ansible_private_key_file: '/nonexistent', ansible_password: 'open sesame' };
    await expect(host({ vars }).query(hello)).rejects.toThrow('Permission denied');
    expect(server.passwords).toEqual([]);
  });
});

describe('logging in', () => {
  test('a password is sent once, and becomes a secret', async () => {
    const server = await startServer({ password: 'open sesame' });
    const variables = { ansible_private_key_file: '/nonexistent', ansible_ssh_retries: 3n };
    const { host, secrets } = reach(server, variables, { passwords: { connection: 'open sesame' } });
    expect(await host().query(hello)).toMatchObject(greeted);
    await expect(host({ vars: { ansible_ssh_pass: 'a wrong one' } }).query(hello)).rejects.toThrow(
      'password was refused',
    );
    expect(server.passwords).toEqual(['open sesame', 'a wrong one']);
    expect([...secrets.texts]).toEqual(server.passwords);
  });

  test("a key's passphrase is asked for once for all hosts, and only if a host takes the key", async () => {
    const options = { bits: 256, passphrase: 'correct horse', cipher: 'aes256-ctr', rounds: 1 };
    const key = ssh2.utils.generateKeyPairSync('ecdsa', options);
    const [taking, refusing] = [await startServer({ authorizedKeys: [key.public] }), await startServer()];
    for (const server of [taking, refusing]) fs.writeFileSync(server.keyFile, key.private);
    await expect(reach(taking).host().query(hello)).rejects.toThrow('needs its passphrase');
    const { host, questions } = reach(taking, {}, { answers: ['wrong', 'correct horse'] });
    await expect(host({ vars: refusing.variables }).query(hello)).rejects.toThrow('Permission denied');
    await Promise.all(['a', 'b', 'c'].map((name) => host({ name }).query(hello)));
    expect(questions).toHaveLength(2);
  });

  test('a connection that a busy server drops is tried again', async () => {
    expect(
      await reach(await startServer({ drop: 2 }))
        .host()
        .query(hello),
    ).toMatchObject(greeted);
  });

  test('a server that allows one session gets a second connection for a second shell', async () => {
    const server = await startServer({ maxSessions: 1 });
    const { host, dir } = reach(server);
    const waiting = host().run(sh`until [ -e ${dir}/go ]; do sleep 0.02; done`);
    await Promise.all([waiting, host().run(sh`: >${dir}/go`)]);
    expect(server.clients).toHaveLength(2);
  });
});

describe('faults', () => {
  test('a closed port and a silent one are unreachable, with the cause', async () => {
    const server = await startServer();
    const silent = net.createServer((socket) => socket.resume().on('error', () => {}));
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    const { host } = reach(server, { ansible_port: String((silent.address() as net.AddressInfo).port) });
    await expect(host({ vars: { ansible_timeout: 1n } }).query(hello)).rejects.toThrow('timed out after 1 seconds');
    await new Promise((resolve) => silent.close(resolve));
    await expect(host().query(hello)).rejects.toThrow(/127.0.0.1 port \d+: Connection refused/);
  });

  test('a command cut off is not repeated, and the next task connects again', async () => {
    const server = await startServer();
    const { host, dir } = reach(server);
    const cut = host({ onOutput: () => server.cut() }).run(
      sh`echo once >>${dir}/log; while [ -d ${dir} ]; do echo on; sleep 0.05; done`,
      { live: true },
    );
    await expect(cut).rejects.toThrow(Unreachable);
    expect((await host().query(sh`cat ${dir}/log`)).stdout).toBe('once\n');
    await host().disconnect();
    await host().query(hello);
    expect(server.clients).toHaveLength(3);
  });
});

test('the pieces of a packet reach the socket in one write', async () => {
  const { host } = reach(await startServer());
  await host().query(hello);
  const writes = vi.spyOn(net.Socket.prototype, '_writev');
  onTestFinished(() => writes.mockRestore());
  await host().query(hello);
  const gathered = writes.mock.calls.map(([pieces]) => pieces.length);
  expect(Math.max(...gathered)).toBeGreaterThanOrEqual(3);
});
