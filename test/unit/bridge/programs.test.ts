import { test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { barePath, SITE_COLLECTIONS, STAND_IN_ANSIBLE, USES_ANSIBLE } from './support.ts';

const answering = (json: string): string => `#!/bin/sh\necho '${json}'\n`;

test.concurrent('modules in any language need neither Python nor Ansible', async ({ expect }) => {
  const project = scratchProject({
    'library/pairs.sh':
      '#!/bin/sh\n. "$1"\necho "{\\"got\\": \\"$text/$_ansible_check_mode/$COLOUR\\", \\"file\\": \\"$1\\"}"',
    'library/deep/typed': '#!/bin/sh\n# WANT_JSON\necho noise; echo "{\\"got\\": $(cat "$1")}"; echo more noise',
    'library/embedded': `#!/bin/sh\ncat <<'END'\n{"got": <<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>}\nEND\n`,
    'library/for_node.js': '#!/opt/none/node\n// WANT_JSON\nconsole.log(JSON.stringify({ got: typeof process.pid }));',
    'library/rich': answering(
      '{"changed": true, "warnings": ["careful"], "ansible_facts": {"learnt": "{{ 1 + 1 }}"}, "diff": {"before": "old", "after": "new"}}',
    ),
    'library/silent': '#!/bin/sh\necho broken >&2; exit 3',
    'library/headless': 'echo {}',
    'site.yml': playbook(
      `
      - { pairs: { text: "it's $(true); x" }, register: pairs, check_mode: true, environment: { COLOUR: red } }
      - { typed: { n: 1.0, list: [é, null] }, register: typed }
      - { embedded: { text: "$& 'x'" }, register: embedded }
      - { for_node: {}, register: node }
      - { rich: {}, diff: true }
      - { typed: { n: 2 }, async: 120, poll: 1, register: job }
      - { name: silent, silent: {}, ignore_errors: true }
      - { name: headless, headless: {}, ignore_errors: true }
      - name: show
        debug:
          msg: "{{ [pairs.got, pairs.file is exists, typed.got.n | string, typed.got.list, embedded.got.text, node.got, learnt, job.got.n] }}"
    `,
      { vars: { ansible_node_interpreter: process.execPath } },
    ),
  });
  const run = (await project.play([], barePath(project))).succeeded();
  expect(run.task('show').result?.msg).toEqual([
    "it's $(true); x/True/red",
    false,
    '1.0',
    ['é', null],
    "$& 'x'",
    'number',
    '{{ 1 + 1 }}',
    2,
  ]);
  expect(run.task('silent').result).toMatchObject({ rc: 3, msg: 'the module failed: broken' });
  expect(run.task('headless').result?.msg).toContain('#!/bin/sh');
  expect(run.stdout).toMatch(/^-old\n(.*\n)?\+new/m);
  expect(run.stderr).toContain('careful');
});

test.concurrent('a module is sent again when the shell that held it has gone', async ({ expect }) => {
  const project = scratchProject({
    'library/hello': answering('{"changed": true}'),
    'library/other': answering('{}'),
    'site.yml': playbook(`
      - { name: one, hello: {} }
      - meta: reset_connection
      - { name: two, other: {} }
      - { name: three, hello: {} }
    `),
  });
  expect((await project.play([], barePath(project))).statuses()).toEqual({
    one: 'changed',
    two: 'ok',
    three: 'changed',
  });
});

test.concurrent(
  'what is not installed draws one warning, and fails only a host that reaches it',
  async ({ expect }) => {
    const unreached = ['portage', 'snap', 'pkgng', 'community.general.xattr', 'mysql_role', 'expect', 'mine'];
    const project = scratchProject({
      'library/mine.py': USES_ANSIBLE,
      'site.yml': playbook(
        `${unreached.map((name) => `- { ${name}: { name: x }, when: false }\n`).join('')}- { name: fine, ping: {} }\n- { name: reached, portage: {} }`,
      ),
    });
    const run = await project.play([], barePath(project));
    expect(run.statuses()).toMatchObject({ fine: 'ok', reached: 'failed' });
    expect(run.stderr.match(/^warning/gm)).toHaveLength(1);
    expect(run.stderr).toContain(
      'pipx install ansible-core && ansible-galaxy collection install community.general community.mysql',
    );
  },
);

test.concurrent('a run of native modules and filters starts no Python', async ({ expect }) => {
  const project = scratchProject({
    ...STAND_IN_ANSIBLE,
    [`${SITE_COLLECTIONS}/acme/shop/plugins/modules/total.py`]: USES_ANSIBLE,
    'filter_plugins/own.py':
      "def upper(): return {'upper': 1}\nclass FilterModule:\n  def filters(self): return {'wrap': 1}",
    'site.yml': playbook(`
      - { name: native, debug: { msg: "{{ 'a' | upper }}" }, collections: [acme.shop] }
      - { acme.shop.total: {}, when: false }
      - { expect: {}, when: false }
      - { name: python, debug: { msg: "{{ 'a' | wrap }}" }, tags: never }
    `),
  });
  project.write({ 'bin/ansible-playbook': `#!${project.path('venv/bin/python')}\n` });
  const run = (await project.play([], barePath(project))).succeeded();
  expect([run.task('native').result?.msg, run.stderr, project.exists('started')]).toEqual(['A', '', false]);
  const needy = await project.play(['-t', 'never'], barePath(project));
  expect([needy.task('python').status, project.exists('started')]).toEqual(['failed', true]);
});

const WRAP = `debug: { msg: "{{ 'a' | wrap }}" }`;

test.concurrent.for([
  [WRAP, true],
  ['debug: { msg: "{{ derived }}" }', true],
  ['template: { src: page.j2, dest: out }', true],
  [`debug: {}, when: "'a' | wrap"`, true],
  ['debug: {}, with_acme.shop.prices: []', true],
  ['shout: {}', true],
  [`${WRAP}, when: inventory_hostname == 'b'`, false],
  [`${WRAP}, tags: never`, false],
  [`block: [debug: {}], rescue: [{ ${WRAP} }]`, false],
  [`shell: "echo {{ 'a' | upper }} | wrap {# 'a' | wrap #}"`, false],
  [`debug: { msg: "{{ {} | community.general.json_query('a') | acme.shop.absent }}" }`, false],
  ['acme.shop.total: {}', false],
] as const)('Python starts ahead of the task {%s}: %s', async ([task, starts], { expect }) => {
  const project = scratchProject({
    ...STAND_IN_ANSIBLE,
    [`${SITE_COLLECTIONS}/acme/shop/plugins/modules/total.py`]: USES_ANSIBLE,
    [`${SITE_COLLECTIONS}/acme/shop/plugins/lookup/prices.py`]: '',
    'filter_plugins/own.py': "class FilterModule:\n  def filters(self): return {'wrap': 1}",
    'action_plugins/shout.py': '',
    'templates/page.j2': '{% set line = derived %}',
    'site.yml': playbook(`- fail: {}\n- { ${task} }`, { vars: { derived: '{{ [first] }}', first: '{{ 1 | wrap }}' } }),
  });
  project.write({ 'bin/ansible-playbook': `#!${project.path('venv/bin/python')}\n` });
  const run = await project.play(['-v'], barePath(project));
  expect([run.status, run.stdout.includes(`Starting ${project.path('venv/bin/python')}`)]).toEqual([2, starts]);
});

test.concurrent.for([
  ['vars_plugins/extra.py', 'class VarsModule: pass', 4],
  ['vars_plugins/extra.py', 'class VarsModule:\n  REQUIRES_ENABLED = True', 0],
  ['strategy_plugins/linear.py', '', 4],
  ['connection_plugins/unused.py', '', 0],
] as const)('%s with %j ends with %i', async ([file, text, status], { expect }) => {
  const project = scratchProject({ [file]: text, 'site.yml': playbook('- debug: {}') });
  const run = await project.play([], barePath(project));
  expect([run.status, run.stderr.includes(file)]).toEqual([status, status !== 0]);
});

test.concurrent.for([
  [{ connection: 'local' }, 'the connection "local" is not installed', 'pipx install ansible-core'],
  [{ connection: 'acme.cloud.shell' }, 'the connection "acme.cloud.shell" is not installed', 'install acme.cloud'],
  [{ connection: 'ansible.netcommon.network_cli' }, 'is not supported', 'runner needs a POSIX shell'],
  [{ connection: 'ansible.builtin.local', become: true, become_method: 'dzdo' }, '"dzdo" is not installed', 'pipx'],
] as const)('without Ansible, %j fails its task', async ([keywords, message, hint], { expect }) => {
  const project = scratchProject({
    inventory: 'a\n',
    'connection_plugins/local.py': '',
    'site.yml': playbook('- command: /bin/true', keywords),
  });
  const run = await project.play([], barePath(project));
  expect(run.status).toBe(2);
  for (const text of [message, hint]) expect((run.stdout + run.stderr).replaceAll('\\"', '"')).toContain(text);
});

test("a collection's vars plugin that is enabled and missing stops the run, and a missing cache plugin warns", async ({
  expect,
}) => {
  const project = scratchProject({ 'site.yml': playbook('- debug: {}') });
  const { env } = barePath(project);
  const run = await project.play([], { env: { ...env, ANSIBLE_VARS_ENABLED: 'host_group_vars,community.sops.sops' } });
  expect([run.status, run.stderr]).toEqual([4, expect.stringContaining('collection install community.sops')]);
  const cached = await project.play([], { env: { ...env, ANSIBLE_CACHE_PLUGIN: 'community.general.redis' } });
  expect([cached.status, cached.stderr]).toEqual([0, expect.stringContaining('facts are kept only for this run')]);
});

test('check runs no vars plugin, and takes no variable for undefined that one may give', async ({ expect }) => {
  const project = scratchProject({
    'vars_plugins/extra.py': 'class VarsModule: pass',
    'site.yml': playbook('- debug: { msg: "{{ from_plugin }}" }'),
  });
  const run = await project.runner(['check', 'site.yml', '-i', 'inventory'], barePath(project));
  expect([run.status, (run.stdout + run.stderr).match(/^\w+\[.*\]/gm)]).toEqual([0, ['note[vars-plugin]']]);
});
