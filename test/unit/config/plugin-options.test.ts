import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { rig } from '../host/support.ts';

/** Stands in for sudo: notes its arguments, and runs the command as it is. */
const SUDO = '#!/bin/sh\necho "$*" >"$0.args"; while [ "$1" != -u ]; do shift; done; shift 2; exec "$@"\n';

test.concurrent.each<[string, string, Record<string, string>, string[], object]>([
  ['app', '', { ANSIBLE_SUDO_USER: 'app' }, [], {}],
  ['own', '[privilege_escalation]\nbecome_user=any\n[sudo_become_plugin]\nuser=own', {}, [], {}],
  ['env', '[sudo_become_plugin]\nuser=own', { ANSIBLE_BECOME_USER: 'env', ANSIBLE_SU_USER: 'su' }, [], {}],
  ['app', '', { ANSIBLE_BECOME_USER: 'env', ANSIBLE_SUDO_USER: 'app' }, [], {}],
  ['flag', '', { ANSIBLE_SUDO_USER: 'app' }, ['--become-user', 'flag'], {}],
  ['keyword', '', { ANSIBLE_SUDO_USER: 'app' }, ['--become-user', 'flag'], { become_user: 'keyword' }],
])('sudo becomes %s with %j, %j, %j and %j', async (user, config, env, args, keywords) => {
  const project = scratchProject({
    'ansible.cfg': config,
    'site.yml': playbook('- command: "true"', { become: true, ...keywords }),
    sudo: SUDO,
  });
  (await project.play(args, { env: { ...env, ANSIBLE_SUDO_EXE: project.path('sudo') } })).succeeded();
  expect(project.read('sudo.args')).toContain(`-u ${user} `);
});

test.each([
  ['sudo', { ANSIBLE_SUDO_FLAGS: '-E', ANSIBLE_BECOME_FLAGS: '-i', ANSIBLE_SUDO_CHDIR: '/x' }, 'sudo -E -D /x -u root'],
  ['su', { ANSIBLE_SU_USER: 'app', ANSIBLE_SU_EXE: 'ksu', ANSIBLE_SUDO_FLAGS: '-E' }, 'ksu app -c'],
  ['doas', { ANSIBLE_DOAS_USER: 'app', ANSIBLE_DOAS_FLAGS: '-s' }, 'doas -s -n -u app'],
])('%s with %j', async (becomeMethod, settings, start) => {
  const route = await rig({}, { settings })
    .host({ keywords: { become: true, becomeMethod } })
    .route();
  expect(route.become.join(' ').slice(0, start.length)).toBe(start);
});

test('a become password from the environment is given to sudo, and masked', async () => {
  const asking = '#!/bin/sh\nprintf "[runner] become password:" >&2; read -r said; echo "$said" >"$0.said"\n';
  const project = scratchProject({
    'site.yml': playbook('- command: echo open-sesame', { become: true, become_user: 'app' }),
    sudo: asking + SUDO,
  });
  const env = { ANSIBLE_BECOME_PASS: 'open-sesame', ANSIBLE_SUDO_EXE: project.path('sudo') };
  const run = (await project.play(['-v'], { env })).succeeded();
  expect(project.read('sudo.said')).toBe('open-sesame\n');
  expect(run.stdout).not.toContain('open-sesame');
});

test.each([
  ['docker', { ANSIBLE_DOCKER_WORKING_DIR: '/w', ANSIBLE_DOCKER_PRIVILEGED: '1' }, '--privileged'],
  ['podman', { ANSIBLE_PODMAN_EXECUTABLE: 'pm', ANSIBLE_PODMAN_EXTRA_ARGS: '--remote' }, 'pm --remote exec'],
  ['chroot', { ANSIBLE_CHROOT_EXE: 'arch-chroot' }, 'arch-chroot web'],
  ['ssh', { ANSIBLE_PKCS11_PROVIDER: '/card.so', ANSIBLE_PARAMIKO_PROXY_COMMAND: 'x' }, 'PKCS11Provider=/card.so'],
])('%s with %j', async (connection, settings, words) => {
  const route = await rig({ ansible_connection: connection }, { settings }).host().route();
  expect(route.remoteShell.join(' ')).toContain(words);
});

test.each([
  [{}, { ANSIBLE_PRIVATE_KEY: 'text of a key' }, 'the setting ANSIBLE_PRIVATE_KEY is not supported'],
  [{ ansible_password: 'p' }, { ANSIBLE_SSHPASS_PROMPT: 'PIN' }, 'ANSIBLE_SSHPASS_PROMPT is not supported'],
  [{ ansible_connection: 'paramiko' }, { ANSIBLE_PARAMIKO_REMOTE_USER: 'u' }, 'ANSIBLE_PARAMIKO_REMOTE_USER is not'],
  [{ ansible_connection: 'paramiko_ssh', ansible_paramiko_host: 'h' }, {}, 'ansible_paramiko_host is not supported'],
  [{ ansible_connection: 'podman', ansible_podman_privilege_escalation: 'sudo' }, {}, 'privilege_escalation is not'],
])('%j with %j is refused', async (variables, settings, message) => {
  await expect(rig(variables, { settings }).host().route()).rejects.toThrow(message);
});

test('use_extra_vars in ansible.cfg reaches a constructed inventory', async () => {
  const project = scratchProject({
    'ansible.cfg': '[inventory_plugins]\nuse_extra_vars = yes\n',
    'made.yml': 'plugin: constructed\nstrict: true\ngroups: { chosen: "tier == \'web\'" }\n',
    'site.yml': playbook('- ping:', { hosts: 'chosen' }),
  });
  expect((await project.play(['-i', 'made.yml', '-e', 'tier=web'])).succeeded().recap.a.ok).toBe(1);
});

test('ansible_facts_modules is refused if it names another module', async () => {
  const project = scratchProject({ 'site.yml': playbook('- gather_facts:') });
  const run = await project.play(['-e', 'ansible_facts_modules=service_facts']);
  expect([run.status, run.stdout]).toEqual([2, expect.stringContaining('ansible_facts_modules')]);
});

test('-v says that a setting cannot matter only if that is known', async () => {
  const project = scratchProject({
    'ansible.cfg': '[defaults]\nnocows=1\ncheck_mode_markers=1\nnovel=1\n[galaxy]\nserver_list=a\n',
    'site.yml': playbook('- ping:'),
  });
  const { stdout } = await project.play(['-v']);
  expect(stdout).toMatch(/cannot matter to runner: \[defaults\] nocows$/m);
  expect(stdout).toMatch(/in Python applies these settings: \[defaults\] check_mode_markers$/m);
  expect(stdout).toMatch(/does not know .*: \[defaults\] novel$/m);
});
