import { once } from 'node:events';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { example } from '../../support/manual.ts';
import { isRunning } from '../../unit/host/support.ts';
import { condaTool, playbook, scratchProject } from '../support/lab.ts';
import { printed, VERSIONS, withAnsible } from './support.ts';

/** Each source sets `from_NAME`, and adds itself to the dictionary `last`, so that a merge shows which ones count and which wins. */
const plugin = (name: string, { stage = '', more = '' } = {}) => `
import os
from ansible.plugins.vars import BaseVarsPlugin
${stage && `DOCUMENTATION = 'name: ${name}\\noptions: { stage: { type: str, default: ${stage} } }'`}

class VarsModule(BaseVarsPlugin):
    ${more}
    def get_vars(self, loader, path, entities, cache=True):
        found = {}
        for entity in entities:
            place = f'${name} {os.path.basename(path)} {entity.name}'
            found.update({'winner': place, entity.name + '_winner': place, 'by_${name}': place})
        return found
`;

const STAGED = {
  'inventory/hosts': '[web]\na ansible_connection=local a_winner=inventory\n[web:vars]\nweb_winner=inventory\n',
  'inventory/group_vars/web.yml': 'web_winner: files\nfrom_inventory_files: 1',
  'group_vars/all.yml': 'all_winner: files\nfrom_playbook_files: 1',
  'host_vars/a.yml': 'a_winner: files',
  'vars_plugins/before.py': plugin('before'),
  'vars_plugins/optional.py': plugin('optional', { more: 'REQUIRES_ENABLED = True' }),
  'configured/early.py': plugin('early', { stage: 'inventory' }),
  'roles/some/vars_plugins/brought.py': plugin('brought', { stage: 'task' }),
  'collections/ansible_collections/acme/shop/plugins/vars/stock.py': plugin('stock'),
  'ansible.cfg': '[defaults]\nvars_plugins = configured\n',
  'site.yml': playbook(
    `
    - name: seen
      debug:
        msg: "{{ dict(names | zip(q('vars', *names))) }}"
      vars: { names: "{{ q('varnames', 'winner$', '^by_', '^from_') | sort }}" }`,
    { roles: ['some'] },
  ),
};

test.for([
  ['2.20', {}],
  ['2.20', { ANSIBLE_VARS_ENABLED: 'acme.shop.stock,optional,host_group_vars' }],
  ['2.20', { ANSIBLE_RUN_VARS_PLUGINS: 'start' }],
  ['2.14', { ANSIBLE_VARS_ENABLED: 'acme.shop.stock,optional,host_group_vars' }],
] as const)('stages and precedence are those of Ansible %s with %j', async ([version, env]) => {
  const project = scratchProject(STAGED);
  const [theirs, ours] = await Promise.all([
    project.ansible([], { version, env }),
    project.play([], withAnsible(version, env)),
  ]);
  expect(printed(theirs.succeeded()).seen).toMatchObject({ by_early: 'early inventory a' });
  expect(printed(ours.succeeded())).toEqual(printed(theirs));
});

const PASSWORD = 'correct-horse-battery';

async function sopsProject(version: (typeof VERSIONS)[number], tasks: string) {
  const project = scratchProject({
    inventory: '[web]\na ansible_connection=local\n',
    'ansible.cfg': example('docs/plugins.md', 'vars_plugins_enabled'),
    'group_vars/web.yml': 'db_user: shop\npin: 0',
    'site.yml': playbook(tasks),
  });
  const { PATH } = withAnsible(version).env;
  Object.assign(project.env, { PATH: `${PATH}:${path.dirname(condaTool('go-sops', 'sops'))}` });
  // Without this, sops would look for a newer release of itself.
  Object.assign(project.env, { SOPS_AGE_KEY_FILE: project.path('age.key'), SOPS_DISABLE_VERSION_CHECK: 'true' });
  (await project.run(['age-keygen', '-o', 'age.key'])).succeeded();
  const recipient = /age1\w+/.exec(project.read('age.key'))![0];
  const encrypt = async (name: string, text: string) => {
    project.write({ [name]: text });
    (await project.run(['sops', '--encrypt', '--in-place', '--age', recipient, name])).succeeded();
  };
  await encrypt('group_vars/web.sops.yml', `db_phrase: ${PASSWORD}\npin: 4711\nlogin: "{{ db_user }}:{{ db_phrase }}"`);
  return { project, encrypt };
}

describe.each(VERSIONS)('community.sops with Ansible %s', (version) => {
  test('gives what Ansible gets, and it is masked', async () => {
    const { project, encrypt } = await sopsProject(
      version,
      `
      - copy: { content: "{{ [db_phrase, pin + 1, login, nested.words] | to_json }}", dest: "{{ playbook_dir }}/{{ out }}" }
      - { name: shown, debug: { msg: "{{ db_user }} {{ db_phrase }} {{ pin }} {{ nested.words[0] }}" } }
      - { name: echoed, command: "cat {{ out }}" }`,
    );
    await encrypt('host_vars/a/more.sops.yaml', 'nested: { words: [blue, 2.5, true] }');
    const [run] = await Promise.all([
      project.play(['-v', '--diff', '-e', 'out=ours']),
      project.ansible(['-e', 'out=theirs'], { version }).then((theirs) => theirs.succeeded()),
    ]);
    expect(printed(run.succeeded()).shown).toBe('shop ******** ******** ********');
    expect(project.read('ours')).toBe(project.read('theirs'));
    expect(project.read('ours')).toContain(`"${PASSWORD}", 4712`);
    expect(run.stdout + run.stderr).not.toContain(PASSWORD);
  });
});

test('a plan, its apply, an undo and a resume keep no secret, and notice one that has changed', async () => {
  const { project, encrypt } = await sopsProject(
    '2.20',
    `
    - copy: { content: "{{ db_phrase }}", dest: "{{ playbook_dir }}/out" }
    - { fail: {}, when: "'stop' is exists" }`,
  );
  const plan = await project.runner(['plan', 'site.yml', '-i', 'inventory', '--out', 'saved.plan']);
  expect([plan.status, plan.stdout.includes(PASSWORD)]).toEqual([3, false]);
  const original = project.read('group_vars/web.sops.yml');
  await encrypt('group_vars/web.sops.yml', 'db_phrase: another-phrase-altogether');
  expect((await project.runner(['apply', 'saved.plan'])).stderr).toContain('group_vars/web.sops.yml has changed');
  project.write({ 'group_vars/web.sops.yml': original });
  (await project.runner(['apply', 'saved.plan'])).succeeded();
  expect(project.read('out')).toBe(PASSWORD);
  (await project.runner(['undo'])).succeeded();
  expect(project.exists('out')).toBe(false);

  project.write({ stop: '' });
  expect((await project.play()).status).toBe(2);
  expect((await project.run(['grep', '-rl', PASSWORD, project.home, 'saved.plan'])).stdout).toBe('');
  await project.run(['rm', 'stop']);
  expect((await project.play(['--resume'])).succeeded().stdout).toContain('replayed');
});

test('what the lookup, the filter and load_vars of community.sops decrypt is masked too', async () => {
  const { project, encrypt } = await sopsProject(
    '2.20',
    `
    - community.sops.load_vars: { file: loaded.yml }
    - name: shown
      debug:
        msg:
          - "{{ phrase }}"
          - "{{ (lookup('community.sops.sops', 'looked.yml') | from_yaml).phrase }}"
          - "{{ (lookup('file', 'filtered.yml') | community.sops.decrypt | from_yaml).phrase }}"`,
  );
  for (const name of ['loaded', 'looked', 'filtered']) await encrypt(`${name}.yml`, `phrase: ${name}-horse-battery`);
  const run = (await project.play(['-v'])).succeeded();
  expect([printed(run).shown, run.stdout.includes('horse')]).toEqual([Array(3).fill('********'), false]);
});

test('short values from load_vars are masked in the tasks that read them, also after a resume', async () => {
  const { project, encrypt } = await sopsProject(
    '2.20',
    `
    - community.sops.load_vars: { file: loaded.yml }
    - { fail: {}, when: "'stop' is exists" }
    - { name: shown, debug: { msg: "{{ code }} {{ ansible_facts.plant.kind }} {{ rate }}" } }
    - copy: { content: "{{ [code + 1, plant, rate] | to_json }}", dest: "{{ playbook_dir }}/out" }
    - { name: unrelated, debug: { msg: tulips } }`,
  );
  await encrypt('loaded.yml', 'code: 86420\nplant: { kind: tulip }\nrate: 7.0625');
  const whole = await project.play(['-vvv']);
  project.write({ stop: '' });
  expect((await project.play()).status).toBe(2);
  await project.run(['rm', 'stop', 'out']);
  const resumed = (await project.play(['--resume'])).succeeded();
  expect(printed(resumed)).toMatchObject({ shown: '******** ******** ********', unrelated: 'tulips' });
  expect(whole.succeeded().stdout).not.toMatch(/86420|tulip\b|7\.0625/);
  expect(project.read('out')).toBe('[86421, {"kind": "tulip"}, 7.0625]');
});

test("an action plugin's result with _ansible_no_log is hidden, and still registered", async () => {
  const project = scratchProject({
    inventory: 'a ansible_connection=local',
    'action_plugins/quiet.py': `
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {'msg': 'private' + '-answer', '_ansible_no_log': True, **self._task.args}
`,
    'site.yml': playbook(`
      - { quiet: {}, register: one, changed_when: true }
      - { quiet: {}, loop: [1, 2] }
      - { quiet: { failed: true }, ignore_errors: true, until: false, retries: 1, delay: 0 }
      - { quiet: {}, register: { size: _task.result.msg | length } }
      - assert: { that: [one.msg | length == 14, size == 14] }
      - { fail: {}, when: "'go' is not exists" }`),
  });
  const run = await project.play(['-vvv', '--junit', 'report.xml'], withAnsible('2.20'));
  expect([run.status, run.stdout]).toEqual([2, expect.stringContaining('censored')]);
  project.write({ go: '' });
  const resumed = (await project.play(['-vvv', '--resume'], withAnsible('2.20'))).succeeded();
  expect(resumed.stdout).not.toContain('private-answer');
  expect(run.stdout + run.stderr + project.read('report.xml')).not.toContain('private-answer');
});

test('a file that sops cannot decrypt stops the run before its first task', async () => {
  const { project } = await sopsProject('2.20', '- { file: { path: ran, state: touch }, ignore_errors: true }');
  project.write({ 'age.key': '' });
  const run = await project.play();
  expect([run.status, run.stderr, project.exists('ran')]).toEqual([4, expect.stringContaining('web.sops.yml'), false]);
});

test.for(VERSIONS)(
  "with %s, a plugin sees the host's groups, and its templates, data, vaults and passwords stay such",
  async (version) => {
    const project = scratchProject({
      inventory: '[web]\na ansible_connection=local rack=7\n',
      password: 'pw',
      'vars_plugins/own.py': `
      from ansible.plugins.vars import BaseVarsPlugin
      from ansible.utils.unsafe_proxy import wrap_var

      class VarsModule(BaseVarsPlugin):
          def get_vars(self, loader, path, entities):
              if entities[0].name != 'a':
                  return {}
              facts = [entities[0].vars['rack'], sorted(group.name for group in entities[0].get_groups())]
              return {**loader.load_from_file('own.yml', ${version === '2.14' ? '' : 'trusted_as_template=True'}), 'about': facts,
                      'data': wrap_var('{{ rack }}'), 'db': {'password': 'tiger', 'name': 'shop'}}`,
      'site.yml': playbook(`
      - group_by: { key: late }
      - { name: seen, debug: { msg: "{{ [about, rendered, data, db, closed, closed | length] }}" } }`),
    });
    const vault = ['--vault-password-file', 'password'];
    const closed = await project.runner(['vault', 'encrypt_string', ...vault, 'open sesame', '--name', 'closed']);
    project.write({ 'own.yml': `rendered: "rack {{ rack }}"\n${closed.stdout}` });
    expect(printed((await project.play(vault, withAnsible(version))).succeeded()).seen).toEqual([
      [7, ['all', 'late', 'web']],
      'rack 7',
      '{{ rack }}',
      { password: '********', name: 'shop' },
      '********',
      11,
    ]);
  },
);

test('a signal ends a vars plugin, and the command that it runs', async () => {
  const project = scratchProject({
    'vars_plugins/slow.py': `
      import subprocess
      from ansible.plugins.vars import BaseVarsPlugin

      class VarsModule(BaseVarsPlugin):
          def get_vars(self, loader, path, entities):
              subprocess.run('echo $$ >draft; mv draft pid; exec sleep 600', shell=True)`,
    'site.yml': playbook('- debug: {}'),
  });
  const child = project.start(['play', 'site.yml', '-i', 'inventory'], withAnsible('2.20'));
  const pid = await vi.waitFor(() => project.read('pid').trim(), 60_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([99, null]);
  await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
});
