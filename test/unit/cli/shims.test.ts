import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ANSIBLE_PROGRAMS } from '../../../src/config/shims.ts';
import { filesOn } from '../../support/manual.ts';
import { Galaxy, stockShop } from '../../support/galaxy.ts';
import { playbook, scratchProject, type Files } from '../../support/project.ts';
import { installShims } from '../../support/shims.ts';

const galaxy = await Galaxy.start();
const shop = stockShop(galaxy);

/** After the shims, PATH has only the project's `real/`, so a machine's own Ansible is not found. */
async function shimmed(files: Files = {}, more = '') {
  const project = scratchProject({ 'ansible.cfg': '', ...files });
  const folder = await installShims(project, project.path('real') + more);
  project.env.ANSIBLE_GALAXY_SERVER = galaxy.url;
  const start = (line: string, input?: string) => project.run(line.split(' '), { input });
  return Object.assign(project, { folder, ansible: start });
}

const withShell = (files: Files) => shimmed(files, `:${process.env.PATH}`);

test('shims replace only shims', async () => {
  const project = scratchProject({ 'bin/ansible-doc': '#!/usr/bin/python3\n' });
  const refused = await project.runner(['shims', 'bin']);
  expect([refused.status, fs.readdirSync(project.path('bin'))]).toEqual([1, ['ansible-doc']]);
  expect(refused.stderr).toContain("bin/ansible-doc is not one of runner's shims");
  for (const _ of ['new', 'again']) (await project.runner(['shims', "it's $here"])).succeeded();
  expect(fs.readdirSync(project.path("it's $here"))).toEqual([...ANSIBLE_PROGRAMS].sort());
  expect((await project.runner(['shims', 'bin/ansible-doc/x'])).stderr).toMatch(/^error\[file-unwritable\]/);
});

test("--version is Ansible's under every name, and the bridge looks past the shims", async () => {
  const project = await shimmed({ 'ansible.cfg': '[runner]\nansible_version = 2.18.6' });
  project.write({
    'real/ansible-playbook': `#!${project.path('venv/bin/python3')}\n`,
    'venv/bin/python3': '#!/bin/sh\n',
    'venv/pyvenv.cfg': '',
    'venv/lib/python3.12/site-packages/ansible/release.py': "__version__ = '2.17.0'",
  });
  for (const name of ANSIBLE_PROGRAMS) {
    const { stdout } = (await project.ansible(`${name} --version`)).succeeded();
    expect(stdout.split('\n').slice(0, 2)).toEqual([
      `${name} [core 2.18.6]`,
      `  config file = ${project.dir}/ansible.cfg`,
    ]);
    expect(stdout).toContain(`module location = ${project.dir}/venv/lib/python3.12/site-packages/ansible\n`);
  }
});

test("ansible-playbook has Ansible's labels, exit codes and spellings of flags", async () => {
  const project = await withShell({ 'site.yml': `${playbook('- fail:')}\n- hosts: nobody`, 'none.yml': '- hosts: x' });
  const run = await project.ansible('ansible-playbook -i=inventory site.yml --extra-var a=1');
  expect([run.status, run.recap.a.failed, run.stderr]).toEqual([2, 1, expect.stringMatching(/^\[ERROR\]: /)]);
  expect((await project.ansible('ansible-playbook -i inventory none.yml')).stderr).toMatch(/^\[WARNING\]: /);
  expect(await project.ansible('ansible-playbook site.yml --nonsense')).toMatchObject({ status: 2, stdout: '' });
  expect((await project.ansible('ansible-playbook --help')).succeeded().stdout).toMatch(/^Usage: ansible-playbook /);
});

// The lines are those of ansible-core 2.20.
test('ansible has --one-line and --tree', async () => {
  const project = await withShell({ inventory: 'a ansible_connection=local\n../b ansible_connection=local' });
  const ping = await project.ansible('ansible all -i inventory -m ping -o -t tree');
  expect(ping.stdout).toContain('a | SUCCESS => {"changed": false,"ping": "pong"}\n');
  expect(fs.readdirSync(project.path('tree'))).toEqual(['..%2Fb', 'a']);
  expect(project.read('tree/a')).toBe('{"changed": false, "ping": "pong"}');
  const shell = (code: string) => project.run(['ansible', 'a', '-i', 'inventory', '-o', '-m', 'shell', '-a', code]);
  expect((await shell('echo a; echo b')).stdout).toBe('a | CHANGED | rc=0 | (stdout) a\\nb\n');
  expect((await shell('echo c >&2; exit 3')).stdout).toMatch(
    /^a \| FAILED \| rc=3 \| \(stdout\)  \(stderr\) c\na \| FAILED! => \{"changed": true,.*\}\n$/,
  );
});

test('with no terminal, each password is a line of standard input', async () => {
  const project = await shimmed({ password: 'sesame' });
  const { stdout } = (await project.ansible('ansible-vault encrypt -J', 'sesame\nsesame\nplain text')).succeeded();
  expect((await project.ansible('ansible-vault -v decrypt --vault-password-file password', stdout)).stdout).toBe(
    'plain text',
  );
});

test('what runner lacks goes to the real program, unless that leads back or would touch hosts', async () => {
  const project = await shimmed();
  const lines = [
    'ansible-galaxy role init x',
    'ansible-galaxy install -i x.y',
    'ansible-config list',
    'ansible-doc -t lookup file',
    'ansible-inventory --list --toml',
  ];
  for (const line of lines)
    expect((await project.ansible(line)).stderr).toMatch(/^\[ERROR\]: .* leaves that to Ansible's/);
  project.write(
    Object.fromEntries(ANSIBLE_PROGRAMS.map((name) => [`real/${name}`, `#!/bin/sh\necho ${name} "$@"; exit 9`])),
  );
  for (const line of [...lines, 'ansible-doc copy'])
    expect(await project.ansible(line)).toMatchObject({ status: 9, stdout: `${line}\n`, stderr: '' });
  expect(await project.ansible('ansible all --nonsense')).toMatchObject({ status: 2, stdout: '' });
  project.write({ 'real/ansible-config': `#!/bin/sh\nexec ${project.folder}/ansible-config "$@"` });
  expect((await project.ansible('ansible-config list')).status).toBe(1);
});

describe('ansible-galaxy', () => {
  test.each([
    ['install -r requirements.yml', true, true],
    ['install --role-file requirements.yml -p ../home/.ansible/roles:other', true, false],
    ['-v role install -r requirements.yml --force', true, false],
    ['collection install -vvv --pre --no-cache -r requirements.yml', false, true],
    ['install acme.web', true, false],
    ['collection install acme.shop:>=3', false, true],
  ])('%s', async (line, roles, collections) => {
    const project = await shimmed(shop);
    (await project.ansible(`ansible-galaxy ${line}`)).succeeded();
    const places = ['roles/acme.web', 'collections/ansible_collections/acme/shop'];
    expect(places.map((place) => project.exists(`../home/.ansible/${place}`))).toEqual([roles, collections]);
  });

  test('--pre takes a pre-release that fits', async () => {
    const project = await shimmed();
    const { stdout } = await project.ansible('ansible-galaxy collection install --pre acme.base:<2.0.0');
    expect(stdout).toContain('acme.base:1.5.0-rc.1 was installed');
  });

  test('says what it installed, and lists it', async () => {
    const project = await shimmed({ ...shop, 'ansible.cfg': '[defaults]\nroles_path = r\ncollections_path = c' });
    const printed = async (line: string) =>
      (await project.ansible(`ansible-galaxy ${line}`)).succeeded().stdout.replaceAll(project.dir, '.');
    const nothing = await project.ansible('ansible-galaxy collection list --format=json');
    expect([nothing.status, nothing.stderr]).toEqual([
      5,
      expect.stringContaining('None of the provided paths were usable'),
    ]);
    expect((await project.ansible('ansible-galaxy install')).status).toBe(5);
    expect(await printed('install -r requirements.yml')).toMatch(
      /^- acme.web \(1.10.0\) was installed successfully\n[^]*^acme.shop:3.0.0 was installed successfully$/m,
    );
    expect(await printed('install -r requirements.yml')).toMatch(
      /^- acme.web .* is already installed[^]*^Nothing to do\./m,
    );
    expect(await printed('list')).toBe('# ./r\n- acme.common, 1.0.0\n- acme.web, 1.10.0\n');
    expect(await printed('collection list acme.shop')).toBe(
      '\n# ./c/ansible_collections\nCollection Version\n---------- -------\nacme.shop  3.0.0  \n',
    );
    expect(JSON.parse(await printed('collection list --format json'))).toEqual({
      './c/ansible_collections': { 'acme.base': { version: '1.4.0' }, 'acme.shop': { version: '3.0.0' } },
    });
  });
});

test('ansible-config dumps values as Python literals, with their origins', async () => {
  const text = '[defaults]\nforks = 7\nroles_path = r:s\n';
  const project = await shimmed({ 'other.cfg': text });
  project.env.ANSIBLE_NO_LOG = '1';
  const { stdout } = await project.ansible('ansible-config dump -c other.cfg');
  expect(stdout.replaceAll(project.dir, '.').split('\n')).toEqual(
    expect.arrayContaining([
      'CONFIG_FILE() = ./other.cfg',
      'DEFAULT_FORKS(./other.cfg) = 7',
      "DEFAULT_ROLES_PATH(./other.cfg) = ['./r', './s']",
      'DEFAULT_NO_LOG(env: ANSIBLE_NO_LOG) = True',
      'DEFAULT_LOG_PATH(default) = None',
    ]),
  );
  const changed = JSON.parse((await project.ansible('ansible-config dump --only-changed -f json')).stdout);
  expect(changed).toContainEqual({ name: 'DEFAULT_NO_LOG', origin: 'env: ANSIBLE_NO_LOG', value: true });
  expect(changed).not.toContainEqual(expect.objectContaining({ origin: 'default' }));
  expect((await project.ansible('ansible-config view -c other.cfg')).stdout).toBe(text);
});

test("ansible-doc describes the project's modules itself, and runner's if there is no Ansible", async () => {
  const project = await shimmed({
    'modules/git_setting.ts': filesOn('docs/guides/writing-modules.md')['modules/git_setting.ts']!,
  });
  const json = async (line: string) => JSON.parse((await project.ansible(`ansible-doc ${line}`)).succeeded().stdout);
  expect(await json('--json -l -t module')).toHaveProperty(['ansible.builtin.copy'], expect.any(String));
  expect((await json('-j file'))['ansible.builtin.file'].doc.options.state.choices).toContain('absent');
  project.write({ 'real/ansible-doc': '#!/bin/sh\nexit 9' });
  expect((await json('-j git_setting')).git_setting.doc.options.file).toEqual({
    description: ['The file to edit.'],
    type: 'path',
    required: true,
  });
});
