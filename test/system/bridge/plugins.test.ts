import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'vitest';
import { ansibleTool, playbook, scratchProject } from '../support/lab.ts';
import { printed, VERSIONS, withAnsible } from './support.ts';

const inventory = `
  a colour=red
  b colour=blue
  [all:vars]
  ansible_connection=local
  ansible_python_interpreter=/usr/bin/python3
`;

const vars = {
  derived: '{{ colour | same }}-ish',
  broken: '{{ nowhere }}',
  nested: { list: ['{{ colour }}', 'x'] },
  greeting_word: 'hi',
};

function projectWith(files: Record<string, string>) {
  const project = scratchProject({ inventory, ...files });
  fs.cpSync(path.join(import.meta.dirname, 'fixtures/plugins'), project.dir, { recursive: true });
  return project;
}

const SHARED_WITH_ANSIBLE = `
  - command: echo "{{ '{{' }} 1 + 1 }}"
    register: from_host
  - name: types
    debug:
      msg:
        sent: "{{ [true, 1, 1.0, 'é', [], {}, none, day, 'a'.encode()] | kinds }}"
        made: "{{ (0 | made).values() | map('string') | list }}"
        round: "{{ {'b': 1.0, '2': [none, 'é😀'], 'a': 12345678901234567890} | same | to_json }}"
        generator: "{{ 5 | evens | list }}"
    vars: { day: 2024-01-02 }
  - name: filters
    debug:
      msg:
        replaced: "{{ ['/a/b' | basename, '/a/b' | ansible.builtin.basename] }}"
        context: "{{ 'b' | of_peer('colour') }}"
        environment: "{{ 'yes' | as_flag }}"
        view: "{{ (hostvars.b | same).colour }}"
        test: "{{ ['a', 'abc'] | select('longer_than', 2) | list }}"
        collection: "{{ [3 | acme.shop.cents, 4 | acme.shop.old_cents] }}"
        community: "{{ [{'a': 1}, {'a': 2}] | community.general.groupby_as_dict('a') | list }}"
        counter: "{{ 'aab' | community.general.counter }}"
  - name: lookups
    debug:
      msg:
        options: "{{ [lookup('greeting', 'x'), query('greeting', 'y', 'z', word='bye')] }}"
        file: "{{ lookup('rendered', 'note.j2') }}"
        variable: "{{ lookup('resolved', 'nested') }}"
        data: "{{ lookup('resolved', 'from_host').stdout }}"
        community: "{{ query('community.general.dependent', {'n': [1, 2]}, {'m': '[item.n * 2]'}) }}"
  - name: loop
    debug: { msg: "{{ item }}" }
    with_greeting: [p]
  - name: undefined
    debug: { msg: "{{ lookup('resolved', 'broken') }}" }
    ignore_errors: true
  - name: action
    survey: { number: 21 }
    register: surveyed_by
  - name: refusal
    survey: { refuse: true }
    register: refused
    ignore_errors: true
  - name: action that uses copy
    shout: { text: quiet, dest: "{{ playbook_dir }}/{{ out }}" }
  - name: once more
    shout: { text: quiet, dest: "{{ playbook_dir }}/{{ out }}" }
  - name: routed to an action, with a group's defaults
    acme.shop.price: { net: 10 }
    module_defaults:
      group/acme.shop.till: { net: 1, tip: 5 }
    register: price
  - name: actions
    debug:
      msg: "{{ [surveyed_by.seen, surveyed, 'on purpose' in refused.msg, price.gross, lookup('file', out)] }}"
`;

describe.concurrent.for(VERSIONS)('ansible-core %s', (version) => {
  test('plugins give what they give under Ansible', async ({ expect }) => {
    const project = projectWith({ 'site.yml': playbook(SHARED_WITH_ANSIBLE, { hosts: 'a', vars }) });
    const ours = (await project.play(['-e', 'out=ours'], withAnsible(version))).succeeded();
    const theirs = (await project.ansible(['-e', 'out=theirs'], { version })).succeeded();
    expect(printed(ours)).toEqual(printed(theirs));
    expect(Object.keys(printed(ours))).toHaveLength(5);
    expect(ours.statuses()).toEqual(theirs.statuses());
    expect(ours.stderr).not.toContain('warning');
  });

  test("an action plugin reads the diffs of runner's modules as it does Ansible's", async ({ expect }) => {
    // Since 2.14, Ansible's `file` has stopped giving a diff that was not asked for.
    const modes = version === '2.14' ? '[false, true]' : '[true]';
    const project = projectWith({
      'site.yml': playbook(
        `
          - { furnish: { folder: '{{ folder }}/{{ item.0 }}' }, diff: '{{ item.0 }}', loop: '{{ rounds }}', register: out }
          - debug: { msg: "as JSON: {{ out.results | map(attribute='diff') | to_json(sort_keys=true) | replace(folder, '') }}" }
        `,
        {
          hosts: 'a',
          vars: { folder: '{{ playbook_dir }}/{{ side }}', rounds: `{{ ${modes} | product([1, 2]) | list }}` },
        },
      ),
    });
    const ours = (await project.play(['-e', 'side=ours'], withAnsible(version))).succeeded();
    const theirs = (await project.ansible(['-e', 'side=theirs'], { version })).succeeded();
    expect(printed(ours)).toEqual(printed(theirs));
    expect(printed(ours).debug).toContain('"state": "directory"');
    expect(ours.stdout).toContain('+two');
  });

  test('a command that is not sudoable runs as the login user', async ({ expect }) => {
    const project = projectWith({
      'action_plugins/who.py': `
        from ansible.plugins.action import ActionBase

        class ActionModule(ActionBase):
            def run(self, tmp=None, task_vars=None):
                path = self._transfer_data(self._make_tmp_path() + "/data", "text")
                self._remote_chmod([path], "u+x")
                run = self._low_level_execute_command
                return {"msg": [run("id -un", sudoable=one)["stdout"].strip() for one in (True, False)]}
      `,
      'site.yml': playbook('- { name: who, who: , become: true, become_user: nobody, become_method: su }', {
        hosts: 'a',
        vars: { ansible_su_flags: '-s /bin/sh' },
      }),
    });
    const run = (await project.play(['-v'], withAnsible(version))).succeeded();
    expect(run.task('who').result?.msg).toEqual(['nobody', 'root']);
  });

  test('a fault fails its task, and the next one gets a new helper', async ({ expect }) => {
    const attempt = (name: string, expression: string): string =>
      `- { name: ${name}, debug: { msg: "{{ ${expression} }}" }, ignore_errors: true }\n`;
    const tasks = [
      attempt('first', '0 | pid'),
      attempt('refuse', "'x' | refuse"),
      attempt('divide', '0 | divide'),
      attempt('second', '0 | noisy | pid'),
      attempt('crash', '0 | crash'),
      attempt('third', '0 | pid'),
      attempt('data', '0 | braces'),
      attempt('omit', '[1, omit] | same'),
      attempt('vault', "lookup('rendered', 'secret')"),
      attempt('literal', "lookup('spelled')"),
      attempt('absent', '0 | acme.gone.cents'),
      '- { name: action crash, survey: { crash: true }, ignore_errors: true }\n',
      '- { name: action timeout, survey: { sleep: 600 }, timeout: 1, ignore_errors: true }\n',
      attempt('fourth', '0 | pid'),
    ];
    const project = projectWith({
      'site.yml': playbook(tasks.join(''), { hosts: 'a' }),
      password: 'sesame\n',
      secret: '{{ 1 + 1 }} keys\n',
    });
    (await project.runner(['vault', 'encrypt', 'secret', '--vault-password-file', 'password'])).succeeded();
    const run = (await project.play(['--vault-password-file', 'password'], withAnsible(version))).succeeded();
    const message = (name: string) => run.task(name).result?.msg;
    expect(message('refuse')).toContain('no good: x');
    expect(message('divide')).toContain('ZeroDivisionError');
    expect(message('crash')).toMatch(/Segmentation fault at .*own\.py:\d+/);
    expect(message('action crash')).toContain('ended its Python process');
    expect(message('action timeout')).toContain('Timed out');
    expect([message('second'), message('fourth')]).toEqual([message('first'), message('third')]);
    expect(message('third')).not.toEqual(message('first'));
    expect(printed(run)).toMatchObject({ data: '{{ 6 * 7 }}', omit: [1], vault: '2 keys', literal: 'RED' });
    expect(run.stderr).toContain('mind the gap');
    expect(run.stdout + run.stderr).toContain('ansible-galaxy collection install acme.gone');
    expect(run.stdout).not.toContain('this is no answer');
  });

  test('an inventory plugin builds on earlier sources, and a vault that a plugin opens is masked', async ({
    expect,
  }) => {
    const project = scratchProject({
      inventory:
        '[web]\na size=big word="{{ 1 + 1 }}"\nb size=small\n[web:vars]\nansible_connection=local\nzone=north\n',
      'sizes.yml': 'plugin: sizes\n',
      'inventory_plugins/sizes.py': `
        from ansible.plugins.inventory import BaseInventoryPlugin

        class InventoryModule(BaseInventoryPlugin):
            NAME = "sizes"

            def parse(self, inventory, loader, path, cache=True):
                web = inventory.groups["web"]
                for host in web.get_hosts():
                    inventory.add_child(inventory.add_group(host.vars["size"]), host.name)
                    inventory.set_variable(host.name, "place", web.vars["zone"])
      `,
      'lookup_plugins/opened.py': `
        from ansible.plugins.lookup import LookupBase

        class LookupModule(LookupBase):
            def run(self, terms, variables=None, **options):
                return [self._loader.load_from_file(terms[0])["key"]]
      `,
      password: 'open sesame',
      'secret.yml': 'key: kq7-Zx91-pw\n',
      'site.yml': playbook(
        `- { name: show, debug: { msg: "{{ word }} {{ place }} {{ lookup('opened', 'secret.yml') }}" } }`,
        { hosts: 'big' },
      ),
    });
    const flags = ['--vault-password-file', 'password'];
    await project.runner(['vault', 'encrypt', 'secret.yml', ...flags]);
    const run = (await project.play(['-i', 'sizes.yml', ...flags], withAnsible(version))).succeeded();
    expect([Object.keys(run.recap), run.task('show').result?.msg]).toEqual([['a'], '2 north ********']);
  });

  test("a collection's inventory plugin yields what ansible-inventory does", async ({ expect }) => {
    const project = projectWith({
      'ansible.cfg': '[defaults]\ncollections_path = collections\n',
      'shops.yml': `
        plugin: acme.shop.branches
        towns: [depot, oslo, bergen]
        compose: { next: number + 1 }
        keyed_groups: [{ key: size, prefix: size, parent_group: sizes }]
      `,
    });
    const args = ['-i', 'shops.yml', '--list'];
    const ours = (await project.runner(['inventory', ...args], withAnsible(version))).succeeded();
    const theirs = (await project.run([ansibleTool('ansible-inventory', version), ...args])).succeeded();
    // The releases mark data and order names differently.
    const read = (text: string) =>
      JSON.parse(text, (key, value) =>
        key === 'profile'
          ? undefined
          : (value?.__ansible_unsafe ??
            (Array.isArray(value) ? value.toSorted((one, other) => one.localeCompare(other)) : value)),
      );
    expect(read(ours.stdout)).toEqual(read(theirs.stdout));
    expect(read(ours.stdout).size_big.hosts).toEqual(['bergen', 'depot']);
  });
});

test.concurrent('a filter that hangs fails its task and says where', async ({ expect }) => {
  const project = projectWith({ 'site.yml': playbook('- { name: hang, debug: { msg: "{{ 0 | hang }}" } }') });
  // The limit also covers the import of Ansible, which takes seconds on a loaded machine.
  const run = await project.play(['-l', 'a'], withAnsible('2.14', { RUNNER_BRIDGE_TIMEOUT: '20' }));
  expect(run.task('hang').result?.msg).toMatch(/did not answer in time; it was at .*own\.py:\d+/);
});

test.concurrent('hosts run an action plugin side by side', async ({ expect }) => {
  const project = projectWith({
    'action_plugins/meet.py': `
      from ansible.plugins.action import ActionBase

      class ActionModule(ActionBase):
          def run(self, tmp=None, task_vars=None):
              with open(self._task.args["pipe"], "w" if task_vars["colour"] == "red" else "r"):
                  return {"changed": True}
    `,
    'site.yml': playbook(`
      - { command: mkfifo pipe, run_once: true }
      - { name: meet, meet: { pipe: pipe }, timeout: 120 }
    `),
  });
  const run = (await project.play([], withAnsible('2.20'))).succeeded();
  expect([run.task('meet', 'a').status, run.task('meet', 'b').status]).toEqual(['changed', 'changed']);
});

test.concurrent("each of a plugin's threads gets its own answers", async ({ expect }) => {
  const project = projectWith({
    'action_plugins/crowd.py': `
      from concurrent.futures import ThreadPoolExecutor
      from ansible.plugins.action import ActionBase

      class ActionModule(ActionBase):
          def run(self, tmp=None, task_vars=None):
              def echo(number):
                  return int(self._low_level_execute_command(f"echo {number}")["stdout"])

              with ThreadPoolExecutor(16) as pool:
                  return {"heard": list(pool.map(echo, range(200)))}
    `,
    'site.yml': playbook('- { name: crowd, crowd: {} }', { hosts: 'a' }),
  });
  const run = (await project.play(['-v'], withAnsible('2.20'))).succeeded();
  expect(run.task('crowd').result?.heard).toEqual([...Array(200).keys()]);
});

test.concurrent('a variable that a plugin pops without having read it has its value', async ({ expect }) => {
  const project = projectWith({
    'lookup_plugins/drained.py': `
      from ansible.plugins.lookup import LookupBase

      class LookupModule(LookupBase):
          def run(self, terms, variables=None, **options):
              peer = variables["hostvars"]["b"].copy()
              return [dict(peer.popitem() for _ in range(len(peer)))["colour"]]
    `,
    'site.yml': playbook(`- debug: { msg: "{{ lookup('drained') }}" }`, { hosts: 'a' }),
  });
  expect(printed(await project.play([], withAnsible('2.20')))).toEqual({ debug: 'blue' });
});

test.concurrent('a module of ours can be left to Ansible, and -v says so', async ({ expect }) => {
  const project = projectWith({
    'note.j2': '{{ colour }}\n',
    'site.yml': playbook(`
      - { name: template, template: { src: note.j2, dest: "{{ playbook_dir }}/out", mode: "0600" } }
      - { name: again, template: { src: note.j2, dest: "{{ playbook_dir }}/out", mode: "0600" } }
      - { name: shell, shell: "echo a=b | tr a-z A-Z chdir=/" }
    `),
  });
  const bridged = withAnsible('2.20', { RUNNER_BRIDGE_MODULES: 'template,copy,shell,command' });
  const run = (await project.play(['-v', '-l', 'a'], bridged)).succeeded();
  expect(run.statuses()).toEqual({ template: 'changed', again: 'ok', shell: 'changed' });
  expect([project.read('out'), project.mode('out'), run.task('shell').result?.stdout]).toEqual([
    'red\n',
    '0600',
    'A=B',
  ]);
  expect(run.stdout + run.stderr).toMatch(/ansible\.builtin\.template runs through the bridge: .*template\.py/);
});
