import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { sh } from '../../../src/host/script.ts';
import type { ConnectionKeywords } from '../../../src/host/target.ts';
import { Dict } from '../../../src/values/value.ts';
import { rig, type Variables } from './support.ts';

const routeOf = (vars: Variables, keywords: ConnectionKeywords = {}, settings = {}) =>
  rig(vars, { settings }).host({ keywords }).route();

test('variables beat keywords, which beat settings, and the older spelling beats the newer', async () => {
  const settings = { ANSIBLE_REMOTE_USER: 'setting' };
  const users = await Promise.all([
    routeOf({}, {}, settings),
    routeOf({}, { remoteUser: 'keyword' }, settings),
    routeOf({ ansible_user: 'variable' }, { remoteUser: 'keyword' }, settings),
    routeOf({ ansible_user: 'variable', ansible_ssh_user: 'older' }),
  ]);
  expect(users.map(({ user }) => user)).toEqual(['setting', 'keyword', 'variable', 'older']);
});

test.each<[Variables, ConnectionKeywords, string]>([
  [{}, {}, ''],
  [{}, { become: true }, 'sudo -H -S -n -u root'],
  [{ ansible_become: 'no' }, { become: true }, ''],
  [{ ansible_become: 'yes', ansible_become_user: 1000n }, { becomeUser: 'app' }, 'sudo -H -S -n -u 1000'],
  [{ ansible_sudo_flags: '-E', ansible_sudo_exe: 'env sudo' }, { become: true }, 'env sudo -E -u root'],
  [{ ansible_sudo_user: 'app' }, { become: true, becomeMethod: 'community.general.doas' }, 'doas -n -u root'],
  [{ ansible_user: 'root' }, { become: true }, ''],
])('become with %o and %o', async (vars, keywords, prefix) => {
  expect((await routeOf(vars, keywords)).become.join(' ')).toBe(prefix);
});

test.each<[Variables, string]>([
  [{ ansible_connection: 'winrm' }, 'the connection "winrm" is not supported'],
  [{ ansible_become: true, ansible_become_method: 'runas' }, 'the become method "runas" is not supported'],
  [{ ansible_become: 'perhaps' }, 'ansible_become of web must be true or false'],
  [{ ansible_port: 'ssh' }, 'ansible_port of web must be a whole number'],
  [{ ansible_host: '-oProxyCommand=x' }, 'is not a host name'],
  [{ ansible_host: 'a;b' }, 'is not a host name'],
  [{ ansible_connection: 'docker', ansible_host: '--privileged' }, 'would be taken for an option'],
  [{ ansible_become: true, ansible_become_pass: 'one\ntwo' }, 'more than one line'],
  [{ ansible_private_key: 'text' }, 'ansible_private_key is not supported'],
])('%o is refused on first use', async (vars, message) => {
  const { host } = rig(vars);
  await expect(host().route()).rejects.toThrow(message);
});

describe('with a stand-in for the program', () => {
  /** It notes its arguments and KUBECONFIG's first file, and runs the command here. */
  function standIn(name: string, variables: Variables) {
    const made = rig({ ansible_connection: name, ...variables });
    const program = path.join(made.dir, name);
    const script = `echo "$*" >"$0.args"; cat "\${KUBECONFIG%%:*}" >"$0.config"; while [ "$1" != /bin/sh ]; do shift; done; exec "$@"`;
    fs.writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    vi.stubEnv('PATH', `${made.dir}:${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    return { ...made, noted: (what: string) => fs.readFileSync(`${program}.${what}`, 'utf8').split(' /bin/sh')[0] };
  }

  test('docker is given the names of variables, and not their values', async () => {
    const variables = {
      ansible_user: 'app',
      ansible_docker_extra_args: '-c far',
      ansible_docker_extra_env: Dict.of({ A: 'b' }),
    };
    const { host, noted } = standIn('docker', variables);
    expect((await host().run(sh`echo $A`)).stdout).toBe('b\n');
    expect(noted('args')).toBe('-c far exec -i --user=app --env=A web');
  });

  test('kubectl is given its token in a file', async () => {
    const variables = {
      ansible_kubectl_namespace: 'shop',
      ansible_kubectl_container: 'app',
      ansible_kubectl_token: 'the-token',
    };
    const { host, noted, secrets } = standIn('kubectl', variables);
    await host().account();
    expect(noted('args')).toBe('--namespace=shop --user=runner exec -i web --container=app --');
    expect(JSON.parse(noted('config')!).users).toEqual([{ name: 'runner', user: { token: 'the-token' } }]);
    expect(secrets.texts).toContain('the-token');
  });
});
