// Each task's name ends in the status that the plan must give it.
import { describe, expect, test } from 'vitest';
import { playbook, scratchProject, type Files } from '../../support/project.ts';
import { resultsOf } from './support.ts';

const ASK = '- { name: ask ok, shell: echo ran >> log, register: r, changed_when: false }\n';
const handlers = ['one', 'two'].map((name) => ({
  name: `${name} {{ ${name} }}`,
  listen: name,
  shell: 'echo ran >> log',
}));

async function expectPlan(
  tasks: string,
  exitCode: number,
  { files = {} as Files, keywords = {}, flags = [] as string[] } = {},
) {
  const project = scratchProject({ ...files, 'site.yml': playbook(tasks, keywords) });
  const { run, statuses, results } = await resultsOf(project, flags);
  const named = (`${tasks}\n${Object.values(files).join('\n')}`.match(/(?<=name: )[^,}\n]+/g) ?? []).filter(
    (name) => !name.endsWith('absent'),
  );
  const wanted = [...new Set([...named, ...Object.keys(statuses)])].map((name) => [name, name.split(' ').at(-1)]);
  expect(statuses, run.stderr).toEqual(Object.fromEntries(wanted));
  expect(run.status, run.stderr).toBe(exitCode);
  return { project, results };
}

const lines = (...tasks: string[]) => tasks.map((task) => `- { ${task} }\n`).join('');

describe.concurrent('a plan', () => {
  test('runs no command, and shows one as changed', async () => {
    const { project } = await expectPlan(lines('name: touch changed, shell: echo ran >> log'), 3);
    expect(project.exists('log')).toBe(false);
  });

  test('exits with 0 if nothing may change, whatever it cannot know', async () => {
    await expectPlan(
      ASK + lines('name: show unknown, debug: { var: r.stdout }', 'name: wait ok, wait_for: { timeout: 500 }'),
      0,
    );
  });

  test.for([
    'r.rc == 0',
    'r.stdout | default("") == ""',
    'r.nosuch is defined',
    '"rc" in r',
    'r.get("rc") == 0',
    'r | to_json | length > 5',
    'r | dict2items | length > 5',
    '[r] | map(attribute="rc") | first == 0',
    '[r] | selectattr("rc", "defined") | list | length == 1',
    'derived | default(true)',
    'copied is defined',
    'hostvars.a.copied == 0',
    'lookup("vars", "copied", default=0, errors="ignore") == 0',
    '100 | random < 200',
    'now().year > 2000',
    'not ansible_check_mode',
    'ansible_check_mode',
  ])('does not answer %s', async (condition) => {
    const tasks = lines(
      'name: set unknown, set_fact: { copied: "{{ r.rc }}" }',
      `name: act unknown, command: /bin/true, when: '${condition}'`,
    );
    await expectPlan(ASK + tasks, 3, { keywords: { vars: { derived: '{{ r.rc }}' } } });
  });

  test('takes the facts of a task that it cannot plan to be unknown, and not undefined', async () => {
    const tasks = lines(
      'name: list unknown, package_facts: { manager: "{{ r.stdout }}" }',
      'name: look unknown, getent: { database: passwd, key: "{{ r.stdout }}" }',
      'name: a unknown, debug: {}, when: packages is defined',
      'name: b unknown, debug: {}, when: ansible_facts.getent_passwd | default(false)',
      'name: c skipped, debug: {}, when: getent_group is defined',
    );
    await expectPlan(ASK + tasks, 0);
  });

  test('takes a module in another language that it does not ask to set any fact', async () => {
    const files = { 'library/survey': `#!/bin/sh\n# WANT_JSON\necho '{"ansible_facts": {"rack": 4}}'\n` };
    const tasks = lines(
      'name: write changed, copy: { dest: "{{ playbook_dir }}/new", content: one }',
      'name: survey unknown, survey: {}',
      'name: a unknown, debug: {}, when: ansible_facts.rack is defined',
      'name: b unknown, debug: { msg: "{{ rack }}" }',
    );
    await expectPlan(tasks, 3, { files });
  });

  test('doubts a name only for the sort of thing that a task manages, and all that goes with a user', async () => {
    const tasks = lines(
      'name: job unknown, cron: { "name": root, job: "{{ r.stdout }}" }',
      'name: user ok, getent: { database: passwd, key: root }',
      'name: account unknown, user: { "name": toiler, comment: "{{ r.stdout }}" }',
      'name: its group unknown, getent: { database: group, key: toiler, fail_key: false }',
      'name: its home unknown, file: { path: /home/toiler, state: absent }',
      'name: another home ok, file: { path: /home/idler, state: absent }',
    );
    await expectPlan(ASK + tasks, 3);
  });

  test('is sure of a command with creates for only one of the hosts that share a machine', async () => {
    const site = playbook('- command: touch made creates=made');
    const { events } = await resultsOf(
      scratchProject({ inventory: 'h[1:3] ansible_connection=local', 'site.yml': site }),
    );
    const statuses = events.flatMap(({ event, status }) => (event === 'result' ? [status as string] : []));
    expect(statuses.sort()).toEqual(['changed', 'unknown', 'unknown']);
  });

  test('keeps a fact that may be gathered again only if it would be the same', async () => {
    const tasks = lines(
      'name: first ok, getent: { database: passwd, key: root }',
      'name: same unknown, getent: { database: passwd, key: root }, when: r.rc == 0',
      'name: a ok, debug: {}, when: getent_passwd.root is defined',
      'name: other unknown, getent: { database: passwd, key: nosuch, fail_key: false }, when: r.rc == 0',
      'name: b unknown, debug: {}, when: getent_passwd.root is defined',
    );
    await expectPlan(ASK + tasks, 0);
  });

  test('does not make the folder for temporary files', async () => {
    const files = { inventory: 'a ansible_connection=local ansible_remote_tmp={{playbook_dir}}/scratch/tmp' };
    const { project } = await expectPlan(lines('name: look ok, stat: { path: / }'), 0, { files });
    expect(project.exists('scratch')).toBe(false);
    await project.play();
    expect(project.exists('scratch/tmp')).toBe(true);
  });

  test('answers what does not need the unknown part', async () => {
    const tasks = lines(
      'name: a skipped, command: /bin/true, when: [r.rc == 0, false]',
      'name: b skipped, command: /bin/true, when: r is changed or r is skipped or r is failed',
      'name: c ok, debug: {}, when: r is defined',
      'name: d ok, debug: { msg: "{{ 100 | random(seed=1) }} {{ ansible_check_mode }}" }',
      'name: e skipped, command: /bin/true, loop: "{{ r.stdout_lines }}", when: false',
    );
    await expectPlan(ASK + tasks, 0);
  });

  test('does not know whether a command fails where that is ignored, or what changed_when makes of it', async () => {
    const tasks = lines(
      'name: try changed, command: /bin/false, register: r, ignore_errors: true, failed_when: r.rc > 1',
      'name: a unknown, debug: {}, when: r is failed',
      'name: b ok, debug: {}, when: r is changed',
      'name: judged unknown, command: /bin/true, register: r, changed_when: r.rc == 0',
      'name: c unknown, debug: {}, when: r is changed',
      'name: each changed, command: "echo {{ item }}", loop: [1, 2], register: r',
      'name: d ok, debug: {}, when: r is changed and r.results.1.item == 2',
      'name: e unknown, debug: { var: "r.results[0].stdout" }',
    );
    await expectPlan(tasks, 3);
  });

  test('shows the tasks of an include that may happen, and doubts what they set', async () => {
    const files = { 'inner.yml': lines('name: inner unknown, set_fact: { x: 1 }'), 'vars.yml': 'y: 1' };
    const tasks = lines(
      'name: include unknown, include_tasks: inner.yml, when: r.rc == 0',
      'name: x unknown, debug: { msg: "{{ x | default(0) }}" }',
      'name: vars unknown, include_vars: vars.yml, when: r.rc == 0',
      'name: y unknown, debug: { var: y }',
      'name: which unknown, include_tasks: "{{ r.stdout }}"',
      'name: z unknown, debug: { msg: "{{ z }}" }',
      'name: last ok, debug: {}',
    );
    await expectPlan(ASK + tasks, 3, { files });
  });

  test('is sure of a handler only if it is surely notified', async () => {
    const tasks = lines(
      'name: maybe unknown, command: /bin/true, when: r.rc == 0, notify: [one, two]',
      'name: sure changed, command: /bin/true, notify: two',
    );
    const keywords = { handlers, vars: { one: 'unknown', two: 'changed' } };
    expect(Object.keys((await expectPlan(ASK + tasks, 3, { keywords })).results)).toEqual(
      expect.arrayContaining(['one unknown', 'two changed']),
    );
  });

  test('shows a rescue that may run, and what follows an end that may come', async () => {
    const tasks = `- block: [{ name: risk changed, command: /bin/true }]
  rescue: [{ name: note unknown, set_fact: { broken: true } }, { name: stop unknown, fail: {} }]
- block: [{ name: safe ok, debug: {} }]
  rescue: [{ name: never absent, debug: {} }]
- { name: end unknown, meta: end_host, when: broken is defined }
- { name: after unknown, command: /bin/true }`;
    await expectPlan(tasks, 3);
  });

  test('fails a task only if the run would', async () => {
    const tasks = lines(
      'name: make changed, command: touch made',
      'name: look ok, stat: { path: other }, register: s',
      'name: use unknown, file: { path: made, mode: "0600" }',
      'name: insist unknown, assert: { that: s.stat.exists }',
      'name: typo failed, debug: { msg: "{{ nosuch }}" }',
      'name: later absent, debug: {}',
    );
    await expectPlan(tasks, 2);
  });

  test('runs what --check runs, and with --probe what is said to change nothing', async () => {
    const tasks = lines(
      `name: real ok, shell: "echo {{ 'dry' if ansible_check_mode else 'wet' }} >> log", check_mode: false, changed_when: false`,
      'name: never unknown, shell: echo never >> log, check_mode: false, when: not ansible_check_mode',
      'name: file changed, copy: { content: x, dest: written }, check_mode: false',
      'name: ask ok, shell: echo probe >> log; echo yes, changed_when: false, register: r',
      `name: use skipped, command: /bin/true, when: r.stdout != 'yes'`,
    );
    const { project } = await expectPlan(tasks, 3, { flags: ['--probe'] });
    expect([project.read('log'), project.exists('written')]).toEqual(['dry\nprobe\n', false]);
  });
});
