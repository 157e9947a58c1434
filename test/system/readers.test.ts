// Vaults and inventories, against Ansible's own tools.
import fs from 'node:fs';
import { test } from 'vitest';
import { RUNNER } from '../support/process.ts';
import { ansibleTool, scratchProject } from './support/lab.ts';

const tools = {
  runner: (command) => [...RUNNER, command],
  ansible: (command) => [ansibleTool(`ansible-${command}`)],
};

function shell(project) {
  return async (tool, line) => {
    const [command, ...args] = line.split(' ');
    return (
      await project.run([...tools[tool](command), ...args], { env: { EDITOR: project.path('editor') } })
    ).succeeded().stdout;
  };
}

const BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

test.concurrent.for([
  ['runner', 'ansible'],
  ['ansible', 'runner'],
])('what %s encrypts, %s edits, rekeys and opens', async ([writer, reader], { expect }) => {
  const editor = '#!/bin/sh\necho "b: 二" >> "$1"\n';
  const project = scratchProject({ old: 'пароль\r\n', new: 'second', text: 'a: é\n', bytes: BYTES, empty: '', editor });
  const run = shell(project);
  await run(writer, 'vault encrypt text bytes empty --vault-id prod@old');
  await run(reader, 'vault edit text --vault-password-file old');
  expect(project.read('text')).toMatch(/^\$ANSIBLE_VAULT;1\.2;AES256;prod\n/);
  await run(reader, 'vault rekey text bytes empty --vault-password-file old --new-vault-password-file new');
  await run(writer, 'vault decrypt text bytes empty --vault-password-file new');
  expect([project.read('text'), fs.readFileSync(project.path('bytes')), project.read('empty')]).toEqual([
    'a: é\nb: 二\n',
    BYTES,
    '',
  ]);
});

test.concurrent('with a fixed salt, encrypt_string prints the same text', async ({ expect }) => {
  const run = shell(scratchProject({ pw: 'example', 'ansible.cfg': '[defaults]\nvault_encrypt_salt = fixed\n' }));
  const line = 'vault encrypt_string one two -n first --vault-id dev@pw';
  expect(await run('runner', line)).toBe(await run('ansible', line));
});

test.concurrent.for(['--list', '--list --yaml --export', '--graph --vars'])(
  'inventory %s prints the same text',
  async (flags, { expect }) => {
    const project = scratchProject({
      'inventory/1.ini': `lone:2222\n[web]\nw[08:10] n="8" t=true d="{'k': [1.0]}"\n[prod:children]\nweb\n[web:vars]\nv=two words\n`,
      'inventory/2.yml':
        'db:\n  hosts:\n    w09: {d: ~}\n  vars: {ansible_group_priority: 3, mode: 0644, url: "{{ v }}"}\n',
      'inventory/3.sh': `#!/bin/sh\necho '{"cache": ["c1"], "_meta": {"hostvars": {"c1": {"big": 1e3}}}}'\n`,
      'inventory/4.yml':
        'plugin: constructed\ngroups: {eights: n == 8}\nkeyed_groups: [{key: t, prefix: is, parent_group: flags}]\n',
      'inventory/group_vars/all.yml': 'v: all\n',
      'inventory/host_vars/w08.yml': 'd: 8\n',
      'inventory/host_vars/w10.yml': 'd: 10\n',
    });
    const line = `inventory -i inventory ${flags}`;
    expect(await shell(project)('runner', line)).toBe(await shell(project)('ansible', line));
  },
);
