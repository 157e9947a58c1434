import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Unreachable } from '../../../src/host/failure.ts';
import type { Host } from '../../../src/host/host.ts';
import { sh } from '../../../src/host/script.ts';
import { outputOf } from '../../support/process.ts';
import { makeKey } from '../../support/ssh-server.ts';
import { bootHost, LAB_KEY, type LabHost } from '../support/lab.ts';
import { addUser, CLIENTS, PATIENTLY, reach, temporaryFile, temporaryFolder } from './support.ts';

const PASSWORD = 'open "sesame"';
/** Further servers on the host, by port. The first has OpenSSH's own limits. */
const SERVERS = {
  2201: '',
  2202: 'PasswordAuthentication no\nKbdInteractiveAuthentication yes',
  2203: 'AuthenticationMethods publickey,password',
  2204: 'Ciphers chacha20-poly1305@openssh.com\nKexAlgorithms curve25519-sha256',
  2205: 'MaxSessions 1\nAllowAgentForwarding no',
  2206: 'TrustedUserCAKeys /etc/ssh/ssh_host_ecdsa_key.pub\nHostCertificate /etc/ssh/ssh_host_ed25519_key-cert.pub',
  2207: 'LogLevel DEBUG1',
  2208: 'MaxAuthTries 2',
  2209: 'MaxAuthTries 1\nAuthenticationMethods publickey,password',
};
let lab: LabHost;

beforeAll(async () => {
  lab = await bootHost({ image: 'no-python' });
  const servers = Object.entries(SERVERS).map(
    ([
      port,
      lines,
    ]) => `printf '%s\\n' '${lines}' 'UsePAM yes' 'AcceptEnv LC_* GREETING' 'LogLevel VERBOSE' >/etc/ssh/${port}
      systemd-run -q -p Type=notify /usr/sbin/sshd -D -f /etc/ssh/${port} -p ${port} -E /var/log/sshd-${port}`,
  );
  await lab.sh(`set -e; ${addUser('typist')}; echo 'typist:${PASSWORD}' | chpasswd -c SHA256
    sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth
    cd /etc/ssh; ssh-keygen -q -s ssh_host_ecdsa_key -I host -h -n ${lab.address} ssh_host_ed25519_key.pub
    ${servers.join('\n')}`);
  await outputOf(['ip', 'address', 'add', 'fd77::fe/64', 'dev', 'br0', 'nodad']);
  await lab.sh('ip address add fd77::1/64 dev eth0 nodad');
});

const whoami = async (host: Host) => (await host.query(sh`id -un`)).stdout.trim();
const hostKey = (type: string) => fs.readFileSync(lab.path(`/etc/ssh/ssh_host_${type}_key.pub`), 'utf8');
const knowing = (lines: string) => ({ ansible_ssh_common_args: `-o UserKnownHostsFile=${temporaryFile(lines)}` });
const logins = async (port: number) =>
  Number(await lab.sh(`grep -c 'Accepted publickey' /var/log/sshd-${port} || true`));

async function newKey(...flags: string[]) {
  const file = path.join(temporaryFolder(), 'key');
  await outputOf(['ssh-keygen', '-q', '-f', file, ...flags, ...(flags.includes('-N') ? [] : ['-N', ''])]);
  return file;
}

async function authorizedKey(...flags: string[]) {
  const file = await newKey(...flags);
  fs.appendFileSync(lab.path('/home/deploy/.ssh/authorized_keys'), fs.readFileSync(`${file}.pub`));
  return file;
}

async function startAgent(...keys: string[]) {
  const socket = path.join(temporaryFolder(), 'agent');
  const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: ['ignore', 'pipe', 'ignore'] });
  vi.stubEnv('SSH_AUTH_SOCK', socket);
  onTestFinished(() => void (agent.kill(), vi.unstubAllEnvs()));
  // It speaks once it listens. The socket is there before that.
  await once(agent.stdout, 'data');
  await outputOf(['ssh-add', '-q', ...keys]);
}

/** Puts an `ssh` first on the PATH that notes how it is called. */
function watchSsh() {
  const program = temporaryFile('#!/bin/sh\necho "$*" >>"$0.log"\nexec /usr/bin/ssh "$@"\n', 'ssh');
  fs.chmodSync(program, 0o755);
  vi.stubEnv('PATH', `${path.dirname(program)}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const calls = () => fs.readFileSync(`${program}.log`, 'utf8').trim().split('\n');
  return { calls, connected: () => calls().some((call) => !call.startsWith('-G')) };
}

describe.each(CLIENTS)('with %s', (_, client) => {
  const noKey = { ansible_private_key_file: '/nonexistent' };

  test('a changed host key is refused, and so is an unknown one that nobody can be asked about', async () => {
    const changed = reach(lab, { ...client, ...knowing(`${lab.address} ${makeKey().public}\n`) }, { answers: ['yes'] });
    await expect(whoami(changed.host())).rejects.toThrow(/IDENTIFICATION HAS CHANGED/);
    await expect(whoami(reach(lab, { ...client, ...knowing('') }).host())).rejects.toThrow(
      'Host key verification failed',
    );
  });

  test('a key that the operator accepts is recorded for ssh too', async () => {
    const known = knowing('');
    const { host, questions } = reach(lab, { ...client, ...known }, { answers: ['yes'] });
    expect(await whoami(host())).toBe('deploy');
    expect(questions).toEqual([expect.stringContaining('SHA256:')]);
    expect(
      await outputOf(['ssh-keygen', '-F', lab.address, '-f', known.ansible_ssh_common_args.split('=')[1]!]),
    ).toContain('ed25519');
  });

  test.each([22, 2202])('a password works on port %i, and a wrong one fails', async (port) => {
    const { host } = reach(lab, { ...client, ...noKey, ansible_user: 'typist', ansible_port: BigInt(port) });
    expect(await whoami(host({ vars: { ansible_password: PASSWORD } }))).toBe('typist');
    await expect(whoami(host({ vars: { ansible_password: 'wrong one' } }))).rejects.toThrow('Permission denied');
    await expect(whoami(host())).rejects.toThrow('Permission denied');
  });

  test('a password follows a wrong key, or a key that is not enough, with no try to spare', async () => {
    const { host } = reach(lab, { ...client, ansible_user: 'typist', ansible_password: PASSWORD });
    const wrongKey = { ansible_port: 2208n, ansible_private_key_file: await newKey('-t', 'ed25519') };
    expect(await whoami(host({ vars: wrongKey }))).toBe('typist');
    expect(await whoami(host({ vars: { ansible_port: 2209n, ansible_private_key_file: LAB_KEY } }))).toBe('typist');
  });

  test('an encrypted key is asked for once', async () => {
    const key = await authorizedKey('-t', 'ed25519', '-a', '1', '-N', 'correct horse');
    const { host, questions } = reach(
      lab,
      { ...client, ansible_private_key_file: key },
      { answers: ['correct horse'] },
    );
    expect(await Promise.all(['a', 'b'].map((name) => whoami(host({ name }))))).toEqual(['deploy', 'deploy']);
    expect(questions).toHaveLength(1);
  });

  test('the agent is used, and forwarded only when asked', async () => {
    await startAgent(LAB_KEY);
    const { host } = reach(lab, { ...client, ...noKey });
    expect((await host().run(sh`ssh-add -l`, { ok: 'any' })).rc).toBe(2);
    const forwarding = { ansible_ssh_extra_args: '-o ForwardAgent=yes' };
    expect((await host({ vars: forwarding }).run(sh`ssh-add -l`)).stdout).toContain('lab (ED25519)');
    expect(await whoami(host({ vars: { ...forwarding, ansible_port: 2205n } }))).toBe('deploy');
  });

  test('an IPv6 address works', async () => {
    const { host } = reach(lab, { ...client, ansible_host: 'fd77::1', ...knowing(`fd77::1 ${hostKey('ed25519')}`) });
    expect((await host().account()).env.get('SSH_CONNECTION')).toContain('fd77::1 22');
  });

  test('a frozen host is given up in bounded time, and reached again when it wakes', async () => {
    const { host } = reach(lab, {
      ...client,
      ansible_ssh_extra_args: '-o ServerAliveInterval=1 -o ServerAliveCountMax=6',
    });
    const sshd = (await host().query(sh`echo $PPID`)).stdout.trim();
    await lab.sh(`kill -STOP ${sshd}`);
    await expect(whoami(host())).rejects.toThrow(Unreachable);
    await lab.sh(`kill -KILL ${sshd}`);
    expect(await whoami(host())).toBe('deploy');
  });

  test('a connection lost while idle is opened again, and one lost in a command is reported', async () => {
    const { host } = reach(lab, client);
    const before = await host().account();
    await lab.sh(`kill -KILL ${(await host().query(sh`echo $PPID`)).stdout}`);
    await expect.poll(() => host().account(), PATIENTLY).not.toBe(before);
    const sshd = (await host().query(sh`echo $PPID`)).stdout.trim();
    await expect(host().run(sh`kill -KILL ${sshd}; while echo on; do sleep 0.1; done`)).rejects.toThrow(Unreachable);
  });

  test('a command is ended on a server that allows one session', async () => {
    const abort = new AbortController();
    const task = reach(lab, { ...client, ansible_port: 2205n }).host({
      signal: abort.signal,
      onOutput: () => abort.abort('stop'),
    });
    await expect(task.run(sh`echo started; sleep 987`, { live: true })).rejects.toBe('stop');
    await expect.poll(() => lab.sh('ps -e -o args'), PATIENTLY).not.toContain('sleep 987');
  });
});

describe('the built-in client', () => {
  test.each(['rsa', 'ecdsa'])(
    'serves a host known only by its hashed %s key, with a user key of that type',
    async (type) => {
      const known = temporaryFile(`${lab.address} ${hostKey(type)}`);
      await outputOf(['ssh-keygen', '-q', '-H', '-f', known]);
      const key = await authorizedKey('-t', type, '-b', type === 'rsa' ? '2048' : '384');
      const ssh = watchSsh();
      const { host } = reach(lab, { ansible_ssh_common_args: `-o UserKnownHostsFile=${known}` });
      expect(await whoami(host({ vars: { ansible_private_key_file: key } }))).toBe('deploy');
      await startAgent(key);
      expect(await whoami(host({ vars: { ansible_private_key_file: '/nonexistent' } }))).toBe('deploy');
      expect(ssh.connected()).toBe(false);
    },
  );

  test("offers a host's own key before a crowded agent's, and follows it with a password", async () => {
    await startAgent(...(await Promise.all(Array.from({ length: 8 }, () => newKey('-t', 'ed25519')))), LAB_KEY);
    const { host } = reach(lab, { ansible_private_key_file: LAB_KEY });
    expect(await whoami(host())).toBe('deploy');
    await expect(whoami(host({ vars: { ansible_private_key_file: '/nonexistent' } }))).rejects.toThrow('Too many auth');
    const both = { ansible_user: 'typist', ansible_port: 2203n, ansible_password: PASSWORD };
    expect(await whoami(host({ vars: both }))).toBe('typist');
  });

  test('follows ssh_config, asking ssh once for hosts that it treats alike', async () => {
    const included = temporaryFile(`Host db\n  HostName ${lab.address}\n  User typist\n  SetEnv GREETING="good day"\n`);
    const config = temporaryFile(`Include ${path.dirname(included)}/*\nHost 10.* db\n  Port 2201\n  User deploy\n`);
    const ssh = watchSsh();
    const { host } = reach(lab, { ansible_host: undefined, ansible_user: undefined, ansible_ssh_args: `-F ${config}` });
    const names = ['db', lab.alias(0), lab.alias(1), lab.alias(2)];
    const seen = await Promise.all(
      names.map((name) => host({ name }).query(sh`echo $USER $GREETING \${SSH_CONNECTION#* * }`)),
    );
    expect(seen.map(({ stdout }) => stdout)).toEqual([
      `typist good day ${lab.address} 2201\n`,
      ...names.slice(1).map((address) => `deploy ${address} 2201\n`),
    ]);
    expect(ssh.calls()).toHaveLength(2);

    const matching = { ansible_ssh_args: `-F ${temporaryFile(`Match host ${lab.alias(1)}\n  User typist\n`)}` };
    const users = await Promise.all(names.slice(1, 3).map((name) => whoami(host({ name, vars: matching }))));
    expect(users).toEqual(['root', 'typist']);
  });

  test("serves all hosts after one question to ssh under RHEL's settings, and offers no RSA key that is too short", async () => {
    const config = temporaryFile('Match final all\n  RequiredRSASize 2048\n  GSSAPIAuthentication yes\n');
    const [short, long] = [
      await authorizedKey('-t', 'rsa', '-b', '1024'),
      await authorizedKey('-t', 'rsa', '-b', '2048'),
    ];
    const ssh = watchSsh();
    const { host } = reach(lab, { ansible_host: undefined, ansible_ssh_args: `-F ${config}` });
    const using = (key: string, index: number) =>
      whoami(host({ name: lab.alias(index), vars: { ansible_private_key_file: key } }));
    expect(await Promise.all([0, 1, 2].map((index) => using(long, index)))).toEqual(['deploy', 'deploy', 'deploy']);
    expect(ssh.calls()).toHaveLength(1);
    await expect(using(short, 3)).rejects.toThrow('Permission denied');
  });

  test('sees what a play has written to ssh_config, or to a file that it includes, since the last login', async () => {
    const parts = temporaryFolder();
    const entry = (names: string, user: string) => `Host ${names}\n  HostName ${lab.address}\n  User ${user}\n`;
    const config = temporaryFile(`Include ${parts}/*\n${entry('old new', 'root')}`);
    const { host } = reach(lab, { ansible_host: undefined, ansible_user: undefined, ansible_ssh_args: `-F ${config}` });
    expect(await whoami(host({ name: 'old' }))).toBe('root');
    fs.writeFileSync(`${parts}/new`, entry('new', 'deploy'));
    expect(await whoami(host({ name: 'new' }))).toBe('deploy');
    fs.appendFileSync(config, entry('newer', 'typist'));
    expect(await whoami(host({ name: 'newer' }))).toBe('typist');
  });

  test('paces thirty logins so that a default sshd drops none, over one connection to a jump host', async () => {
    const before = await logins(2201);
    const { host } = reach(lab, { ansible_port: 2201n, ansible_ssh_common_args: `-J typist@${lab.address}:2201` });
    await Promise.all(Array.from({ length: 30 }, (_, index) => host({ name: `web${index}` }).account()));
    expect((await logins(2201)) - before).toBe(31);
    expect(await lab.sh('cat /var/log/sshd-2201')).not.toContain('MaxStartups');
  });

  test("answers the server's announcement of its host keys with one keepalive, and asks for no proof of them", async () => {
    await whoami(reach(lab, { ansible_port: 2207n }).host());
    const requests = await lab.sh("grep -o 'global_request: rtype [^ ]*' /var/log/sshd-2207");
    expect(requests).toBe('global_request: rtype keepalive@openssh.com\n');
  });

  test('goes through two jump hosts or a proxy command, and names the one that fails', async () => {
    const through = (args: string) => whoami(reach(lab, { ansible_ssh_common_args: args }).host());
    expect(await through(`-J ${lab.alias(0)},deploy@${lab.alias(1)}`)).toBe('deploy');
    expect(await through(`-o ProxyCommand="ssh -W %h:%p -q ${lab.alias(0)}"`)).toBe('deploy');
    await expect(through(`-J ${lab.alias(0)}:9`)).rejects.toThrow(`${lab.alias(0)} port 9: Connection refused`);
    await expect(through('-o ProxyCommand="no-such-proxy %h"')).rejects.toThrow('no-such-proxy: not found');
  });
});

describe('the system ssh takes over for', () => {
  async function certifiedKey() {
    const key = await newKey('-t', 'ed25519');
    await outputOf([
      'ssh-keygen',
      '-q',
      '-s',
      lab.path('/etc/ssh/ssh_host_ecdsa_key'),
      '-I',
      'me',
      '-n',
      'deploy',
      `${key}.pub`,
    ]);
    return key;
  }

  test.each<[string, () => Promise<object> | object]>([
    ['a user certificate', async () => ({ ansible_port: 2206n, ansible_private_key_file: await certifiedKey() })],
    [
      'a certificate in the agent',
      async () => (
        await startAgent(await certifiedKey()),
        { ansible_port: 2206n, ansible_private_key_file: '/nonexistent' }
      ),
    ],
    ['a host certificate', () => ({ ansible_port: 2206n, ...knowing(`@cert-authority * ${hostKey('ecdsa')}`) })],
    ['a PKCS#8 key', async () => ({ ansible_private_key_file: await authorizedKey('-t', 'ecdsa', '-m', 'PKCS8') })],
    ['a cipher that the built-in client leaves alone', () => ({ ansible_port: 2204n })],
    ['a port forward', () => ({ ansible_ssh_extra_args: '-R 127.0.0.1:2299:127.0.0.1:9' })],
  ])('%s', async (_, variables) => {
    const ssh = watchSsh();
    expect(await whoami(reach(lab, { ...(await variables()) }).host())).toBe('deploy');
    expect(ssh.connected()).toBe(true);
  });

  test('a host key that is shorter than RequiredRSASize, which it refuses', async () => {
    const variables = { ansible_ssh_extra_args: '-o RequiredRSASize=8192', ...knowing(`* ${hostKey('rsa')}`) };
    await expect(whoami(reach(lab, variables).host())).rejects.toThrow(/Invalid key length/);
  });

  test("the operator's own open connection", async () => {
    const control = `-o ControlPath=${temporaryFolder()}/%h`;
    const master = ['ssh', ...control.split(' '), `deploy@${lab.address}`];
    await outputOf([...master, '-M', '-o', 'ControlPersist=60', 'true']);
    const { host, connections } = reach(lab, { ansible_ssh_args: control, ansible_private_key_file: '/nonexistent' });
    expect(await whoami(host())).toBe('deploy');
    await connections.close();
    await outputOf([...master, '-O', 'exit']);
  });

  test('nothing after a host key mismatch', async () => {
    const ssh = watchSsh();
    await expect(whoami(reach(lab, knowing(`${lab.address} ${makeKey().public}\n`)).host())).rejects.toThrow('CHANGED');
    expect(ssh.connected()).toBe(false);
  });
});
