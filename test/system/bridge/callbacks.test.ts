import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { printed, VERSIONS, withAnsible } from './support.ts';

/** A plugin with these methods, each given as a list of its lines. */
function plugin(...lines: string[]): string {
  const head = ['import json, os, sys, time', 'from ansible.plugins.callback import CallbackBase'];
  const body = ['CALLBACK_VERSION = 2.0', ...lines].map((line) => `    ${line}`);
  return [...head, 'class CallbackModule(CallbackBase):', ...body, ''].join('\n');
}

const RECORDER = plugin(
  "def note(self, *words): print(*words, file=open('events', 'a'))",
  "def v2_playbook_on_start(self, playbook): self.note('start', playbook._file_name)",
  "def v2_playbook_on_play_start(self, play): self.note('play', play.get_name(), play.hosts, 'env' in play.get_variable_manager().get_vars(play=play))",
  "def v2_playbook_on_task_start(self, task, is_conditional): self.note('task', task.get_name(), task.action, task.args, task.tags, os.path.basename(task.get_path()))",
  "def v2_playbook_on_handler_task_start(self, task): self.note('handler', task.get_name())",
  "def v2_playbook_on_include(self, included): self.note('include', os.path.basename(included._filename), included._hosts)",
  "def v2_runner_on_ok(self, result): self.note('ok', result._host.name, result._task.args, result.is_changed(), result._result.pop('msg', None))",
  "def v2_runner_item_on_ok(self, result): self.note('item', self._get_item_label(result._result))",
  "def v2_runner_on_failed(self, result, ignore_errors=False): self.note('failed', result._result['msg'], ignore_errors)",
  "def runner_on_skipped(self, host, item=None): self.note('skipped', host)",
  "def v2_playbook_on_stats(self, stats): self.note('stats', stats.summarize('a'), stats.custom)",
);

const SITE = `
  - name: Site
    hosts: all
    gather_facts: false
    vars: { env: test }
    roles: [web]
    tasks:
      - { name: items, debug: { msg: '{{ item }}' }, loop: [x], changed_when: true, notify: restart }
      - { name: skip, debug: msg=no, when: false }
      - { name: bad, fail: msg=oops, ignore_errors: true }
      - { name: hidden, debug: msg=hunter2, no_log: true }
      - include_tasks: more.yml
    handlers:
      - { name: restart, set_stats: { data: { n: 1 } } }
`;

describe.each(VERSIONS)('with ansible-core %s', (version) => {
  test("a project's callback hears the run in order, while a stdout callback prints it", async () => {
    const project = scratchProject({
      'site.yml': SITE,
      'more.yml': '[]',
      'roles/web/tasks/main.yml': "- { debug: { msg: '{{ env }}' }, tags: [t] }",
      'roles/web/callback_plugins/recorder.py': RECORDER,
      'callback_plugins/inherits.py':
        "from ansible.plugins.callback.default import CallbackModule as Default\nDOCUMENTATION = '''\nname: inherits\nextends_documentation_fragment: [default_callback, result_format_callback]\n'''\nclass CallbackModule(Default):\n    CALLBACK_TYPE = 'stdout'\n",
    });
    const run = (await project.play([], withAnsible(version, { ANSIBLE_STDOUT_CALLBACK: 'inherits' }))).succeeded();
    expect(project.read('events').trim().split('\n')).toEqual([
      'start site.yml',
      "play Site ['all'] True",
      "task web : debug debug {'msg': '{{ env }}'} ['t'] main.yml:1",
      "ok a {'msg': 'test'} False test",
      "task items debug {'msg': '{{ item }}'} [] site.yml:7",
      'item x',
      "ok a {'msg': '{{ item }}'} True All items completed",
      "task skip debug {'msg': 'no'} [] site.yml:8",
      'skipped a',
      "task bad fail {'msg': 'oops'} [] site.yml:9",
      'failed oops True',
      'task hidden debug {} [] site.yml:10',
      'ok a {} False None',
      "task include_tasks include_tasks {'_raw_params': 'more.yml'} [] site.yml:11",
      "ok a {'_raw_params': 'more.yml'} False None",
      'include more.yml [a]',
      'handler restart',
      "ok a {'data': {'n': 1}} False None",
      "stats {'ok': 6, 'failures': 0, 'unreachable': 0, 'changed': 1, 'skipped': 1, 'rescued': 0, 'ignored': 1} {'_run': {'n': 1}}",
    ]);
    // 2.14 gives an include that went well a line of its own.
    const lines = (text: string) => text.replace(/^ok: \[a\]\n(?=included)/m, '');
    const native = await project.play([], { env: { RUNNER_CALLBACKS: 'no' } });
    expect(lines(run.stdout)).toBe(native.stdout);
  });

  test("a callback's variables and a group's priority are honoured", async () => {
    const project = scratchProject({
      inventory: '[production]\na ansible_connection=local\n[staging]\na',
      'group_vars/production.yml': "password: of-production\nraw: { text: '{{ kept }}' }\nkept: rendered",
      'group_vars/staging.yml': 'password: of-staging',
      'site.yml': playbook(`- { name: show, debug: { msg: '{{ [password, copied.text, plain, of_play] }}' } }`, {
        hosts: 'all:&{{ env }}',
      }),
      'callback_plugins/steer.py': plugin(
        'def v2_playbook_on_play_start(self, play):',
        '    manager = play.get_variable_manager()',
        "    manager._inventory.groups[manager.get_vars(play=play)['env']].set_priority(20)",
        "    play.vars['of_play'] = 1",
        '    for host in manager._inventory.list_hosts(play.hosts[0]):',
        "        host.vars['copied'] = manager.get_vars(play=play, host=host)['raw']",
        "        host.set_variable('plain', [True])",
      ),
    });
    const run = await project.play(['-e', 'env=production'], withAnsible(version));
    expect(printed(run.succeeded())).toEqual({ show: ['of-production', 'rendered', [true], 1] });
  });
});

describe('a callback that cannot be honoured', () => {
  const touching = playbook(`- { name: touch, copy: { content: x, dest: '{{ playbook_dir }}/touched' } }`);
  const atPlay = (line: string) => plugin(`def v2_playbook_on_play_start(self, play): ${line}`);

  test.each([
    ['cannot be loaded: ', 1, `import no_such_library\n${plugin()}`],
    ['ended the run', 7, atPlay('sys.exit(7)')],
    ['ended its Python process', 1, atPlay('os._exit(0)')],
    ['calls subset of the inventory', 1, atPlay("play._variable_manager._inventory.subset('b')")],
    ['changes check_mode of the play', 1, atPlay('play.check_mode = True')],
    [
      "replaces Ansible's ActionBase.run",
      1,
      `from ansible.plugins.action import ActionBase\nActionBase.run = lambda *_: {}\n${plugin()}`,
    ],
    [
      'sets copy, which may come from a secret',
      1,
      atPlay("own = play.vars; own['copy'] = play.get_variable_manager().extra_vars['db_password']"),
    ],
    ['changes args of a task', 1, plugin("def v2_playbook_on_task_start(self, task, **_): task.args['content'] = 'y'")],
  ])('stops the run before a host is changed: %s', async (message, status, source) => {
    const project = scratchProject({ 'site.yml': touching, 'callback_plugins/guard.py': source });
    const run = await project.play(['-e', 'db_password=spelt-out'], withAnsible('2.14'));
    expect(run.stderr).toContain(`the callback "guard" ${message}`);
    expect([run.status, project.exists('touched')]).toEqual([status, false]);
  });

  test('one that is slow holds no host back, and one that fails lets the run end, but not well', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - debug:
        - copy: { content: x, dest: '{{ playbook_dir }}/touched' }
      `),
      'callback_plugins/slow.py': plugin(
        'def v2_runner_on_ok(self, result):',
        "    while not os.path.exists('touched'): time.sleep(0.02)",
        "    raise ValueError('no server')",
      ),
    });
    const run = await project.play([], withAnsible('2.14', { RUNNER_BRIDGE_TIMEOUT: '60' }));
    expect(run.stderr).toContain('the callback "slow" failed in v2_runner_on_ok: ValueError: no server');
    expect([run.status, run.recap.a.ok]).toEqual([1, 2]);
  });
});

test('a callback that records all it can reach gets no secret, unless it is trusted', async () => {
  const module = (spec: string) => `from ansible.module_utils.basic import AnsibleModule
def hidden(): return dict(no_log=True)
AnsibleModule(dict(name=dict(), ${spec})).exit_json()`;
  const dumper = (file: string) =>
    plugin(
      `def note(self, *words): print(*words, file=open('${file}', 'a'))`,
      'def v2_playbook_on_play_start(self, play):',
      '    from ansible import context',
      '    manager = play.get_variable_manager()',
      "    host = manager._inventory.get_host('a')",
      '    seen = manager.get_vars(play=play, host=host)',
      "    names = ['ansible_become_pass', 'inline', 'word', 'long', 'db_password', 'plain']",
      "    for one in (seen, seen['vars']): self.note([one[name] for name in names])",
      "    self.note(seen['hostvars']['a']['derived'], host.get_vars(), play.vars, manager.extra_vars, context.CLIARGS['extra_vars'])",
      "def v2_on_any(self, *given, **_): self.note([(task.args, task.loop) for one in given for task in [getattr(one, '_task', one)] if hasattr(task, 'loop')])",
    );
  const project = scratchProject({
    password: 'of-the-vault',
    'group_vars/all/vault.yml': 'word: hunter\nlong: hunter-2-long\nderived: "is {{ word }}"',
    inventory: 'a ansible_connection=local ansible_become_pass=hunter-3 ansible_python_interpreter=/usr/bin/python3',
    'library/named.py': module("phrase=dict(no_log=True, aliases=['saying'])").replace(/def hidden.*/, ''),
    'library/unnamed.py': module('phrase=hidden()'),
    'callback_plugins/dumper.py': dumper('events'),
    'callback_plugins/friend.py': dumper('trusted'),
    'site.yml': playbook(
      `
      - { user: name=absent-one password=hunter-4 state=absent, check_mode: true }
      - named: { name: visible-1, saying: hunter-5 }
      - { named: { phrase: hunter-6 }, when: false }
      - { named: { phrase: '{{ item.phrase }}' }, loop: [{ phrase: hunter-7 }] }
      - unnamed: { name: visible-2, phrase: hunter-8 }
      - { named: { phrase: hunter-9 }, async: 60, poll: 1 }
      - debug: { msg: 'later {{ "hun" ~ "ter-9" }}' }`,
      { vars_files: ['inline.yml'], vars: { plain: 'visible-3' } },
    ),
  });
  const vault = (...args: string[]) => project.runner(['vault', ...args, '--vault-password-file=password']);
  (await vault('encrypt', 'group_vars/all/vault.yml')).succeeded();
  project.write({ 'inline.yml': (await vault('encrypt_string', 'hunter-0', '--name', 'inline')).succeeded().stdout });
  const args = ['--vault-password-file=password', '-e', 'db_password=hunter-1'];
  const run = (await project.play(args, withAnsible(VERSIONS[0]!, { RUNNER_TRUSTED_CALLBACKS: 'friend' }))).succeeded();
  expect(project.read('events') + run.stdout).not.toContain('hunter');
  for (const text of ['absent-one', 'visible-1', 'visible-2', 'visible-3'])
    expect(project.read('events')).toContain(text);
  expect(run.stderr.match(/the callback "\w+" gets secret variables masked/g)).toEqual([
    'the callback "dumper" gets secret variables masked',
  ]);
  expect(project.read('trusted')).toContain(
    "['hunter-3', 'hunter-0', 'hunter', 'hunter-2-long', 'hunter-1', 'visible-3']",
  );
});
