import { expect, test } from 'vitest';
import { encrypt } from '../../../src/vault/cipher.ts';
import { playbook, scratchProject } from '../../support/project.ts';
import { check } from './support.ts';

const MARKER = '#!/bin/sh\ntouch "$HOME/ran"\n';

test('it runs no lookup, inventory script, Python or module', async () => {
  const project = scratchProject({
    inventory: MARKER,
    'bin/python3': MARKER,
    'bin/ansible-playbook': MARKER,
    'filter_plugins/mine.py': "class FilterModule:\n  def filters(self): return {'mine': len}\n",
    'site.yml': playbook(`
      - import_tasks: "{{ lookup('pipe', 'touch ~/ran') }}"
      - include_tasks: "{{ lookup('pipe', 'touch ~/ran', errors='ignore') }}"
      - include_tasks: "{{ 'a' | mine }}"
      - command: touch ~/ran
      - acme.shop.order:
    `),
  });
  const env = { PATH: `${project.path('bin')}:/usr/bin:/bin` };
  const { status, problems } = await check(project, ['-i', 'inventory', '--limit', 'cloud'], env);
  expect(problems.map(({ level, code }) => `${level} ${code}`)).toEqual([
    'note dynamic-inventory',
    'note not-followed',
    'note not-followed',
    'note not-followed',
    'warning missing-filter',
    'warning missing-module',
  ]);
  expect(status).toBe(0);
  expect(project.exists(`${project.home}/ran`)).toBe(false);
});

test("a filter may be in the project's Python even where its name is not", async () => {
  const project = scratchProject({
    'filter_plugins/all.py': 'from shop import every\nclass FilterModule:\n  def filters(self):\n    return every()\n',
    'site.yml': playbook('- debug: msg="{{ 1 | shop_address | uper }}"'),
  });
  const { problems, status } = await check(project, [], { RUNNER_BRIDGE_PYTHON: '/absent' });
  expect([status, ...problems.map(({ code }) => code)]).toEqual([0, 'missing-filter', 'unknown-filter']);
});

test('the text has frames and hints, and ends with the account', async () => {
  const project = scratchProject({
    'library/greet': '#!/bin/sh\n# WANT_JSON\n',
    'site.yml': playbook('\n  - ping:\n  - greet:\n  - acme.shop.order:\n  - ping: { dat: 1 }\n'),
  });
  const { stdout } = await project.runner(['check', 'site.yml']);
  expect(stdout.slice(stdout.indexOf('error['))).toBe(`error[unknown-argument]: ping has no argument "dat"
 --> site.yml:7:15
6 |     - acme.shop.order:
7 |     - ping: { dat: 1 }
  |               ^^^
hint: Did you mean "data"?

4 tasks: 1 native, 1 through the bridge, 2 cannot run
  through the bridge: greet
  not installed: acme.shop.order
1 error, 1 warning
`);
});

test('a vault is passed over without its password, and masked with it', async () => {
  const project = scratchProject({
    'ansible.cfg': '[defaults]\nvault_password_file = only-on-laptops\n',
    password: 'sesame',
    'group_vars/all.yml': encrypt(Buffer.from('token: hunter2-token\nbad: "{{ hunter2 | }}"\n'), Buffer.from('sesame')),
    'site.yml': playbook(`
      - include_tasks: "{{ token }}.yml"
      - user: { name: a, password: plain-password, state: here }
    `),
  });
  const locked = await check(project);
  expect(locked.problems.map(({ code }) => code)).toEqual(['vault-locked', 'not-followed', 'bad-argument']);
  project.write({ wrong: 'barley' });
  const mistaken = await check(project, ['-i', 'inventory', '--vault-password-file', 'wrong']);
  const vaults = [locked, mistaken].map(({ problems }) => problems.find(({ code }) => code === 'vault-locked')?.level);
  expect(vaults).toEqual(['note', 'warning']);
  for (const format of ['text', 'json', 'sarif']) {
    const flags = ['-i', 'inventory', '--vault-password-file', 'password', '--format', format];
    const { stdout } = await project.runner(['check', 'site.yml', ...flags]);
    expect(stdout).toContain('********.yml');
    expect(stdout).not.toMatch(/hunter2|plain-password/);
  }
});

test('SARIF gives each result its rule, level and place', async () => {
  const project = scratchProject({ 'my site.yml': playbook('- pign:') });
  const log = JSON.parse((await project.runner(['check', 'my site.yml', '--format', 'sarif'])).stdout);
  expect(log.runs[0].tool.driver.rules).toEqual([{ id: 'unknown-module' }]);
  expect(log.runs[0].results).toMatchObject([
    {
      ruleIndex: 0,
      level: 'error',
      locations: [
        { physicalLocation: { artifactLocation: { uri: 'my%20site.yml' }, region: { startLine: 4, startColumn: 7 } } },
      ],
    },
  ]);
});

test('many plays whose hosts match nothing are one warning, which starts with a likely misspelling', async () => {
  const patterns = Array.from({ length: 12 }, (_, index) => `optional_service_${index}`).toSpliced(2, 0, 'wbe');
  const site = patterns.map((hosts) => `- hosts: ${hosts}\n`).join('');
  const { problems } = await check(scratchProject({ inventory: 'web\n', 'site.yml': site }), ['-i', 'inventory']);
  expect(problems).toMatchObject([
    {
      code: 'unmatched-pattern',
      message: expect.stringMatching(/matches "wbe", "optional_service_0", .* and 3 more$/),
    },
  ]);
});
