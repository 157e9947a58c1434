// A short set for ansible-core 2.22. BRIDGE_ANSIBLE=2.22 runs all of this folder with it.
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { printed, withAnsible } from './support.ts';

const FILES = {
  inventory: 'a ansible_connection=local ansible_python_interpreter=/usr/bin/python3',
  'library/login.py': `
    from ansible.module_utils.basic import AnsibleModule
    from ansible.module_utils.secrets import register_secret

    module = AnsibleModule({"word": {"no_log": True}})
    word = module.params["word"]
    module.exit_json(word=word, made=register_secret(word[::-1]), release=module.ansible_version)
  `,
  'lookup_plugins/issued.py': `
    from ansible.module_utils.secrets import register_secret
    from ansible.plugins.lookup import LookupBase

    class LookupModule(LookupBase):
        def run(self, terms, variables=None, **options):
            return [register_secret("issued-" + terms[0])]
  `,
  'action_plugins/stop.py': `
    from ansible import errors
    from ansible.plugins.action import ActionBase

    class ActionModule(ActionBase):
        def run(self, tmp=None, task_vars=None):
            raise getattr(errors, "AnsibleAction" + self._task.args["how"])("stopped")
  `,
  'action_plugins/renew.py': `
    from ansible.module_utils.secrets import register_secret
    from ansible.plugins.action import ActionBase

    class ActionModule(ActionBase):
        def run(self, tmp=None, task_vars=None):
            self._display.warning("renewing " + register_secret("renewed-" + "token"))
            self.register_host_variables({"renewed": len(self._task.args["api_key"])})
            return self._execute_module("login", {"word": "inner-" + "word"}, task_vars=task_vars)
  `,
};

test('variables that an action registers as included rank below set_fact, and are never evaluated', async () => {
  const project = scratchProject({
    'action_plugins/load.py': `
      from ansible.plugins.action import ActionBase, VariableLayer

      class ActionModule(ActionBase):
          def run(self, tmp=None, task_vars=None):
              self.register_host_variables({"one": "loaded", "rule": "1 == 1"}, VariableLayer.INCLUDE_VARS)
              return {}
    `,
    'site.yml': playbook(`
      - set_fact: { one: set }
      - load:
      - { name: show, debug: { msg: '{{ one }} {{ rule }}' } }
      - { name: judge, debug: , when: '{{ rule }}', ignore_errors: true }
    `),
  });
  const run = (await project.play([], withAnsible('2.22'))).succeeded();
  expect([printed(run).show, run.statuses().judge]).toEqual(['set 1 == 1', 'failed']);
});

test('an inventory plugin gets the extra variables if it asks for them', async () => {
  const project = scratchProject({
    'made.yml': `{ plugin: generator, use_extra_vars: true, hosts: { name: '{{ site }}_{{ n }}' }, layers: { n: [one] } }`,
  });
  const run = await project.runner(['inventory', '-i', 'made.yml', '--graph', '-e', 'site=east'], withAnsible('2.22'));
  expect(run.succeeded().stdout).toContain('east_one');
});

test('a module, a lookup, a filter and an action run, and what they register as secret is masked', async () => {
  const project = scratchProject({
    ...FILES,
    'site.yml': playbook(`
      - { login: { word: plain-word }, register: plain }
      - { login: { word: async-word }, async: 60, poll: 1, register: job }
      - { renew: { api_key: "{{ 'action-' ~ 'key' }}" }, register: inner }
      - { name: refuses, stop: { how: Fail }, ignore_errors: true }
      - { name: skips, stop: { how: Skip } }
      - { name: cannot check, stop: { how: NoCheckMode } }
      - name: show
        debug:
          msg:
            release: "{{ plain.release[:4] is version('2.22', '>=') }}"
            usable: "{{ [plain.word, job.word, inner.word] | map('length') | list + [renewed] }}"
            masked: "{{ [plain.word, plain.made, job.word, job.made, inner.made, lookup('issued', 'x')] }}"
            filtered: "{{ 'aab' | community.general.counter }}"
    `),
  });
  const run = (await project.play(['-vvv'], withAnsible('2.22'))).succeeded();
  expect(printed(run).show).toEqual({
    release: true,
    usable: [10, 10, 10, 10],
    masked: Array(6).fill('********'),
    filtered: { a: 2, b: 1 },
  });
  expect(run.statuses()).toMatchObject({ refuses: 'failed', skips: 'skipping', 'cannot check': 'ok' });
  expect(run.stderr).toContain('renewing ********');
  expect(run.stdout + run.stderr).not.toMatch(/\w-word|drow-|issued-x|renewed-token|action-key/);
});

test.each(['2.20', '2.22'] as const)(
  'an action plugin adds a host and a group, as it does with %s',
  async (version) => {
    const answers = {
      '2.20': [
        "{'add_host': {'host_name': 'new', 'groups': ['fresh'], 'host_vars': {'n': 1}}}",
        "{'add_group': 'chosen', 'parent_groups': ['upper']}",
      ],
      '2.22': [
        "{'said': self.add_host('new', host_vars={'n': 1}, parent_group_names=['fresh'])}",
        "{'said': self.add_group('chosen', parent_group_names=['upper'])}",
      ],
    }[version];
    const action = (answer: string) =>
      `from ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n    def run(self, tmp=None, task_vars=None): return ${answer}\n`;
    const project = scratchProject({
      'action_plugins/enrol.py': action(answers[0]!),
      'action_plugins/sort.py': action(answers[1]!),
      'site.yml': playbook(`
      - { enrol: {}, register: first, loop: [1] }
      - { enrol: {}, register: again }
      - sort: {}
      - { name: show, debug: { msg: "{{ [groups.fresh, hostvars.new.n, groups.upper, group_names] }}" } }
      - assert: { that: 'first.results[0].said | default(true) and not again.said | default(false)' }`),
    });
    const run = (await project.play([], withAnsible(version))).succeeded();
    expect(printed(run).show).toEqual([['new'], 1, ['a'], ['chosen', 'upper']]);
  },
);

test('a filter whose name is computed replaces ours', async () => {
  const project = scratchProject({
    'filter_plugins/own.py': `
      def basename(path): return 'own'
      class FilterModule:
          def filters(self): return {one.__name__: one for one in [basename]}`,
    'site.yml': playbook(`- { name: show, debug: { msg: "{{ ['/a/b' | basename, '/a/b' | dirname] }}" } }`),
  });
  expect(printed((await project.play([], withAnsible('2.22'))).succeeded()).show).toEqual(['own', '/a']);
});
