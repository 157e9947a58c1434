import { expect, test } from 'vitest';
import { encrypt } from '../../../src/vault/cipher.ts';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

async function explain(project: ProjectFolder, name: string, ...args: string[]): Promise<string> {
  return (await project.runner(['explain', name, 'site.yml', '-i', 'hosts/inventory', ...args])).succeeded().stdout;
}

/** Lowest first: what `explain` calls it, and where it is written. */
const LEVELS = [
  ['defaults of role web', 'roles/web/defaults/main.yml'],
  ['', 'hosts/inventory'],
  ['group_vars of all', 'hosts/group_vars/all.yml'],
  ['group_vars of all', 'group_vars/all.yml'],
  ['group_vars of web', 'hosts/group_vars/web.yml'],
  ['group_vars of web', 'group_vars/web.yml'],
  ['', 'hosts/inventory'],
  ['host_vars of a', 'hosts/host_vars/a.yml'],
  ['host_vars of a', 'host_vars/a.yml'],
  ['play vars', 'site.yml'],
  ['vars_prompt', 'site.yml'],
  ['vars_files', 'listed.yml'],
  ['vars of role web', 'roles/web/vars/main.yml'],
  ['block vars', 'roles/web/tasks/inner.yml'],
  ['task vars', 'roles/web/tasks/inner.yml'],
  ['include_vars', 'included.yml'],
  ['set_fact', 'roles/web/tasks/main.yml'],
  ['parameters of role web', 'site.yml'],
  ['include vars', 'roles/web/tasks/main.yml'],
  ['extra vars', 'extra.yml'],
] as const;

/** Level N sets the variables vN and above to `at-N`, so it is the highest to set vN. */
function setting(level: number, spell = (name: string, value: string) => `${name}: ${value}`): string[] {
  return LEVELS.slice(level).map((_, offset) => spell(`v${level + offset}`, `at-${level}`));
}

const flow = (level: number): string => `{ ${setting(level).join(', ')} }`;
const pairs = (level: number): string[] => setting(level, (name, value) => `${name}=${value}`);
const OWN_FILES = [0, 2, 3, 4, 5, 7, 8, 11, 12, 15, 19];

const ladder = scratchProject({
  ...Object.fromEntries(OWN_FILES.map((level) => [LEVELS[level]![1], flow(level)])),
  'hosts/inventory': `[web]\na ansible_connection=local ${pairs(6).join(' ')}\n[web:vars]\n${pairs(1).join('\n')}\n`,
  'site.yml': `
    - hosts: web
      gather_facts: false
      vars: ${flow(9)}
      vars_prompt: [${setting(10, (name, value) => `{ name: ${name}, default: ${value} }`).join(', ')}]
      vars_files: [listed.yml]
      roles: [{ role: web, ${setting(17).join(', ')} }]
  `,
  'roles/web/tasks/main.yml': `
    - include_vars: included.yml
    - set_fact: ${flow(16)}
    - { include_tasks: inner.yml, vars: ${flow(18)} }
  `,
  'roles/web/tasks/inner.yml': `
    - vars: ${flow(13)}
      block:
        - name: here
          debug: { msg: [${LEVELS.map((_, level) => `"{{ v${level} }}"`).join(', ')}] }
          vars: ${flow(14)}
  `,
});

test('a run agrees with the order of the levels', async () => {
  const run = await ladder.runner(['play', 'site.yml', '-i', 'hosts/inventory', '-e', '@extra.yml']);
  expect(run.task('web : here').result?.msg).toEqual(LEVELS.map((_, level) => `at-${level}`));
});

test.concurrent.each(LEVELS.map(([origin, file], level) => ({ origin, file, level })))(
  'the winner at level $level is $origin in $file',
  async ({ origin, file, level }) => {
    const text = await explain(ladder, `v${level}`, '-e', '@extra.yml', '--task', 'here');
    const [, winner = '', place, line] = /set by +(.+?) {2}(\S+):(\d+)/.exec(text) ?? [];
    expect([winner, place]).toEqual([expect.stringContaining(origin), file]);
    expect(ladder.read(file).split('\n')[Number(line) - 1]).toContain(`at-${level}`);
    if (origin !== 'vars_prompt') expect(text).toMatch(new RegExp(`value +"at-${level}"`));
    const shown = Array.from(
      text.slice(text.indexOf('set by')).matchAll(/"at-(\d+)"|vars_prompt/g),
      ([, below = '10']) => Number(below),
    );
    expect(shown).toEqual(Array.from({ length: level + 1 }, (_, index) => level - index));
  },
);

const project = scratchProject({
  'hosts/inventory': '[web]\na offset=80\nb\n',
  password: 'sesame',
  'group_vars/web/open.yml': 'base: 8000\nport: "{{ base + offset }}"\nlogin: "me:{{ pin | b64encode }}"\n',
  'group_vars/web/vault.yml': encrypt(Buffer.from('pin: "1234"\n'), Buffer.from('sesame')),
  'site.yml': `
    - name: Web
      hosts: web
      tasks:
        - { name: one, ping: }
        - { name: special, ping: , vars: { port: 1 } }
        - { name: never here, set_fact: { port: 2 }, when: offset == 0 }
        - { name: perhaps, set_fact: { port: 3 }, when: ansible_os_family == 'Debian' }
        - { name: ask, command: id, register: port }
        - { name: last, ping: }
    - { name: Other, hosts: b, vars: { port: 4 }, tasks: [] }
  `,
});

test('the answer is given for each stretch of tasks, with its parts and what a run would set', async () => {
  const parts = `  built from   base = 8000  group_vars of web  group_vars/web/open.yml:1
               offset = 80  ORIGIN  hosts/inventory:2`;
  const text = await explain(project, 'port', '--limit', 'a', '--vault-password-file', 'password');
  expect(text.replace(/(?<=offset = 80 {2}).*(?= {2}hosts)/g, 'ORIGIN')).toBe(`port for a

Play "Web", "one" (site.yml:4)
Play "Web", "never here" (site.yml:6) and "perhaps" (site.yml:7)
  value        8080
  set by       group_vars of web  group_vars/web/open.yml:2  "{{ base + offset }}"
${parts}

Play "Web", "special" (site.yml:5)
  value        1
  set by       task vars  site.yml:5  1
  overrides    group_vars of web  group_vars/web/open.yml:2  "{{ base + offset }}"

Play "Web", "ask" (site.yml:8)
  value        8080
  unless       set_fact  site.yml:7  3
  set by       group_vars of web  group_vars/web/open.yml:2  "{{ base + offset }}"
${parts}

Play "Web", "last" (site.yml:9)
  value        (unknown: it needs the result of register, which only a run can know)
  set by       register  site.yml:8
  overrides    set_fact  site.yml:7  3
               group_vars of web  group_vars/web/open.yml:2  "{{ base + offset }}"

Set while running by:
  set_fact  site.yml:7
  register  site.yml:8

Use --task NAME or --task FILE:LINE for the answer at one task.
`);
});

test('a secret is masked however short or changed, unless it is asked for', async () => {
  const flags = ['--limit', 'a', '--vault-password-file', 'password', '--task', 'site.yml:4'];
  expect(await explain(project, 'login', ...flags)).not.toMatch(/1234|MTIz/);
  expect(await explain(project, 'login', ...flags, '--show-secrets')).toContain('"me:MTIzNA=="');
});

test('it says what it could not read, and asks for one host', async () => {
  const run = await project.runner(['explain', 'bsae', 'site.yml', '-i', 'hosts/inventory', '-l', 'a']);
  expect(run.stderr).toContain('group_vars/web/vault.yml is passed over');
  expect(run.stdout).toMatch(/\(not defined\)\n\nDid you mean "base"/);
  const vague = await project.runner(['explain', 'port', 'site.yml', '-i', 'hosts/inventory']);
  expect([vague.status, vague.stderr]).toEqual([5, expect.stringContaining('--limit a')]);
});

test('a name that many tasks register lists only the latest of them', async () => {
  const project = scratchProject({
    'hosts/inventory': 'a',
    'site.yml': playbook(`${'- { ping: , register: result }\n'.repeat(24)}- { name: last, ping: }`),
  });
  const text = await explain(project, 'result', '--task', 'last');
  expect(text).toMatch(/overrides +register +site.yml:26\n(?: +register .*\n){19} +and 3 more\n/);
});
