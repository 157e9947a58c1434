import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';
import { check, listed, marked } from './support.ts';

const MISTAKES = {
  inventory: '[web]\nweb1\n',
  'site.yml': `
    - hosts: web
      gather_fact: false  #! error unknown-keyword
      serial: half  #! error bad-keyword
      strategy: fastest  #! error bad-keyword
      vars:
        http_port: 80
        flavour: mint
        broken: "{{ http_port | }}"  #! error template-syntax
        unread: "{{ $labels.instance }}"  #! warning template-syntax
        indirect: "{{ nowhere_at_all }}"  #! warning undefined-variable
      vars_files:
        - absent.yml  #! warning missing-vars-file
      roles:
        - web
      tasks:
        - cpy: { src: a, dest: b }  #! error unknown-module
          register: copied
        - copy:
            content: "{{ copied }} {{ broken }} {{ indirect }}"
            dest: /tmp/a
            onwer: root  #! error unknown-argument
            gruop: root  #! error unknown-argument
        - file:
            path: /tmp/a
            state: dirctory  #! error bad-argument
            recurse: perhaps  #! error bad-argument
        - file: path=/tmp/a stat=absent  #! error unknown-argument
        - lineinfile:  #! error missing-argument
            line: a
        - debug:
            msg: a
            var: http_port  #! error conflicting-arguments
        - ping:
          whne: true  #! error unknown-keyword
          sudo: true  #! error unknown-keyword
          become: sure  #! error bad-keyword
          retries: many  #! error bad-keyword
        - ping:
          debug:  #! error two-actions
        - name: nothing to do  #! error no-action
        - debug:
            msg: "{{ http_port | uper }}"  #! error unknown-filter
          when:
            - http_port is evn  #! error unknown-test
            - http_port = 80  #! error template-syntax
        - debug:
            msg: |
              fine
              {{ lookup('enw', 'HOME') }}  #! error unknown-lookup
              {{ htp_port }}  #! warning undefined-variable
        - assert:
            that:
              - http_port >  #! error template-syntax
        - debug:
            msg: "{{ item }}"  #! warning undefined-variable
        - debug:
          loop: packages  #! error bad-loop
        - debug:
          with_itmes: [1]  #! error unknown-lookup
        - debug:
          loop: [1]
          loop_control:
            loopvar: one  #! error unknown-keyword
        - command: id
          register: my-result  #! error bad-name
        - command: id
          notify:
            - restart web
            - restrat web  #! error unknown-handler
        - meta: flush_handler  #! error bad-argument
        - block:
            - import_tasks: gone.yml  #! error missing-file
          resque: []  #! error unknown-keyword
        - include_tasks: lost.yml  #! error missing-file
        - include_tasks: constant.yml
          become: true  #! error unknown-keyword
        - include_tasks: "{{ flavour }}.yml"
        - include_tasks: "setup-{{ ansible_os_family }}.yml"
        - include_tasks: "{{ item }}.yml"
          loop: [looped]
        - include_tasks: "{{ item }}"
          with_first_found: ["first-{{ ansible_distribution }}.yml", none.yml]
        - include_tasks: unparsable.yml
        - include_role:
            name: web
            tasks_from: extra
        - include_vars: nothing.yml  #! error missing-file
        - copy:
            src: motd  #! error missing-file
            dest: /etc/motd
    - hosts: wbe  #! warning unmatched-pattern
      roles:
        - wev  #! error missing-role
    - import_playbook: other.yml  #! error missing-file
  `,
  'constant.yml': '- pign:  #! error unknown-module\n',
  'mint.yml': '- pign:  #! error unknown-module\n',
  'looped.yml': '- pign:  #! error unknown-module\n',
  'setup-Debian.yml': '- pign:  #! warning unknown-module\n',
  'first-Debian.yml': '- ping: { dta: 1 }  #! warning unknown-argument\n',
  'unparsable.yml': '- ping:\n- debug:\n    msg: {{ a }} b  #! error invalid-yaml\n',
  'roles/web/tasks/extra.yml': '- service: { name: a, state: up }  #! error bad-argument\n',
  'roles/web/tasks/main.yml': `
    - template: { src: open.j2, dest: /tmp/a }
    - template: { src: names.j2, dest: /tmp/a }
    - template: { src: nmes.j2, dest: /tmp/a }  #! error missing-file
  `,
  'roles/web/handlers/main.yml': '- name: restart web\n  servcie: name=web  #! error unknown-module\n',
  'roles/web/templates/open.j2': 'fine\n{% for a in %}  #! error template-syntax\n{% endfor %}\n',
  'roles/web/templates/names.j2': `
    {{ 1 | to_jsn }}  #! error unknown-filter
    {% if http_port %}{{ server_alias }}{% endif %}  #! warning undefined-variable
    {% include 'part.j2' %}
    {% include 'apart.j2' %}  #! error template-not-found
  `,
  'roles/web/templates/part.j2': '\n{{ 1 + }}  #! error template-syntax\n',
};

test('every seeded mistake is found in one run, at its line, and nothing else is', async () => {
  const project = scratchProject(MISTAKES);
  const report = await check(project);
  const seeded = marked(project, Object.keys(MISTAKES));
  expect(seeded.length).toBeGreaterThan(50);
  expect(listed(report)).toEqual(seeded);
  expect(report.status).toBe(4);
});

const SOUND = {
  inventory: '[web]\nweb1 own=1\n[db]\ndb1\n',
  'group_vars/elsewhere.yml': 'of_another_inventory: 1\n',
  'vars/Debian.yml': 'package_name: a\n',
  'templates/marks.j2': '{{ not jinja [% own %] {# {%\n',
  'templates/outer.j2':
    "{% set local = 1 %}{% include 'inner.j2' %}{% include 'no.j2' ignore missing %}{{ ansible_managed }}",
  'templates/inner.j2': '{{ local }}',
  'again.yml': '- include_tasks: again.yml\n  when: own < 1\n- debug: msg={{ item }}{{ given }}\n',
  'roles/late/handlers/main.yml': '- name: late\n  debug:\n  listen: topic\n- name: "stop {{ own }}"\n  debug:\n',
  'filter_plugins/mine.ts':
    "import { defineFilter } from 'playbook-runner';\nexport const mine = defineFilter(() => 1);",
  'site.yml': `
    - hosts: all
      vars_prompt:
        - name: asked
      module_defaults:
        file: { path: /tmp/a }
      vars:
        options: { dest: /tmp/a }
      tasks:
        - file: { state: "{{ 'absent' }}", recurse: "{{ own }}" }
        - copy: { content: a }
          args: "{{ options }}"
        - debug: { msg: "{{ omit }}", var: own }
        - command: echo a=b chdir=/tmp
          notify: [late, topic, 'late : late', stop 7, "{{ asked }}"]
          register: said
        - include_role: { name: late }
        - include_vars: "{{ ansible_os_family }}.yml"
        - set_fact: { plain: 1, "port_{{ said.rc }}": 2 }
        - debug:
            msg:
              - "{{ [package_name, plain, port_0, of_another_inventory, ansible_eth0, groups, role_names] | mine }}"
              - "{{ inventory_hostname }} {{ playbook_dir }} {{ hostvars }} {{ optional | default(1) }}"
              - !unsafe "{{ not a template"
        - debug: msg={{ tested }}
          when: tested is defined
        - template:
            src: marks.j2
            dest: /tmp/a
            variable_start_string: '[%'
            variable_end_string: '%]'
            block_start_string: '<%'
            comment_start_string: '<#'
        - template: { src: outer.j2, dest: /tmp/a }
        - copy: { src: on-the-host, dest: /tmp/a, remote_src: true }
        - copy: { src: /only/on/the/build/machine, dest: /tmp/a }
        - include_tasks: again.yml
          loop: [1, 2]
          vars: { given: 1 }
        - add_host: { name: fresh, groups: added, brought: 1 }
        - group_by: key=os_{{ ansible_os_family }}
    - hosts: added:os_Debian
      tasks:
        - debug: var=brought
  `,
};

test('what only looks wrong raises no alarm', async () => {
  const report = await check(scratchProject(SOUND));
  expect(report.problems).toEqual([]);
  expect(report.status).toBe(0);
});

test('what may be supplied, made or excused is only a warning', async () => {
  const files = {
    inventory: 'web1\n',
    'site.yml': `
      - hosts: all
        vars: { choice: absent }
        tasks:
          - copy: { src: certificate.pem, dest: /tmp/a }  #! warning missing-file
            when: choice == 'tls'
          - include_role: { name: optional }  #! warning missing-role
            when: choice == 'more'
          - include_tasks: "{{ choice }}.yml"  #! warning missing-file
          - include_vars: local.yml  #! warning missing-file
            ignore_errors: true
          - debug: msg="{{ 1 | future if false else 1 }}"  #! warning unknown-filter
          - ping: { old: "{{ given | default(omit) }}" }  #! warning unknown-argument
          - command: make
            delegate_to: localhost
          - copy: { src: built.tar, dest: /tmp/a }  #! warning missing-file
          - include_tasks: "{{ ansible_local.next }}"  #! note not-followed
    `,
  };
  const project = scratchProject(files);
  const report = await check(project);
  expect(listed(report)).toEqual(marked(project, ['site.yml']));
  expect(report.status).toBe(0);
});

test('a broken file or inventory is reported once, and hides nothing else', async () => {
  const project = scratchProject({
    inventory: '[web\n',
    'group_vars/all.yml': 'port: 80\nname: "open\n',
    'roles/a/defaults/main.yml': 'size: [\n',
    'roles/a/tasks/main.yml': '- debug: msg="{{ size }} {{ port }}"\n- pign:\n',
    'site.yml': '- hosts: web\n  roles: [a]\n',
  });
  const { problems } = await check(project);
  expect(problems.map(({ file }) => file)).toEqual([
    'group_vars/all.yml',
    'inventory',
    'roles/a/defaults/main.yml',
    'roles/a/tasks/main.yml',
  ]);
});

test('an inventory that only the settings name may be absent', async () => {
  const project = scratchProject({ 'ansible.cfg': '[defaults]\ninventory = yours\n', 'site.yml': '- hosts: web\n' });
  expect(listed(await check(project, []))).toEqual(['null:null warning missing-file']);
  expect(listed(await check(project, ['-i', 'yours']))).toEqual(['null:null error missing-file']);
});

test('a task that is reached again is judged in its new surroundings', async () => {
  const files = {
    'site.yml': `
      - hosts: all
        tasks:
          - { import_tasks: shared.yml, ignore_errors: true }
          - import_role: { name: notifier }
      - hosts: all
        module_defaults: { lineinfile: { path: /tmp/a } }
        tasks:
          - import_tasks: shared.yml
          - import_tasks: lines.yml
          - include_role: { name: only_defaults, public: true }
          - debug: { msg: "{{ from_defaults }}" }
      - hosts: all
        roles: [notifier]
        tasks:
          - import_tasks: lines.yml
    `,
    'shared.yml': '- ping: { dat: 1 }  #! error unknown-argument\n',
    'lines.yml': '- lineinfile: { line: a }  #! error missing-argument\n',
    'roles/only_defaults/defaults/main.yml': 'from_defaults: 1\n',
    'roles/notifier/tasks/main.yml': '- { ping: , notify: restart }\n',
    'roles/notifier/handlers/main.yml': '- { name: restart, pign: }  #! error unknown-module\n',
  };
  const project = scratchProject(files);
  expect(listed(await check(project))).toEqual(marked(project, Object.keys(files)));
});

test('a role is followed when it is included for items that only a run can know', async () => {
  const files = {
    'site.yml': '- { hosts: all, tasks: [{ include_role: { name: each }, loop: "{{ ansible_mounts }}" }] }\n',
    'roles/each/tasks/main.yml': '- ping: { dat: "{{ item }}" }  #! error unknown-argument\n',
  };
  const project = scratchProject(files);
  expect(listed(await check(project))).toEqual(marked(project, Object.keys(files)));
});
