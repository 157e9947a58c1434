import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

const NAMES = Array.from({ length: 9 }, (_, index) => `h${index + 1}`);
const inventory = '[web]\nh[1:9] ansible_connection=local colour=red\n';
const MARK = '- { name: mark, file: { path: acted, state: touch } }';
const slices = (project, ...args) =>
  Promise.all([1, 2, 3].map((index) => project.play(['--slice', `${index}/3`, '--rollout=r', ...args])));

test.concurrent('lists of hosts, groups and inventory variables are whole in every slice', async () => {
  const project = scratchProject({
    inventory,
    'list.j2': `{{ [ansible_play_hosts_all, ansible_play_hosts, ansible_play_batch, play_hosts,
      groups.web | map('extract', hostvars, 'colour') | unique, hostvars.h1.ansible_host | default(0),
      hostvars.h1.unset | default(0)] | to_json }}`,
    'site.yml': playbook('- template: src=list.j2 dest={{ inventory_hostname }}.json'),
  });
  for (const run of await slices(project, '--limit=!h9')) run.succeeded();
  const all = NAMES.slice(0, 8);
  for (const name of all) expect(JSON.parse(project.read(`${name}.json`))).toEqual([all, all, all, all, ['red'], 0, 0]);
});

const each = (name) => `{{ groups.web | map('extract', hostvars) | map(attribute='${name}', default=0) | list }}`;
const writing = (text) => `- copy: { dest: acted, content: "${text}" }`;
const caught = (task) => `- block: [{ ${task}, ignore_errors: true }]\n  rescue: [{ file: path=acted state=touch }]`;

test.concurrent.each<[string, string, Record<string, unknown>?]>([
  ['"run_once"', '- include_role: name=once'],
  ['"run_once"', caught('file: path=acted state=touch, run_once: true')],
  ['"serial"', MARK, { serial: 4 }],
  ['"max_fail_percentage"', MARK, { max_fail_percentage: 10 }],
  ['"any_errors_fatal"', MARK, { any_errors_fatal: true }],
  ['"throttle"', MARK, { throttle: 1 }],
  ['add_host', '- add_host: name=new'],
  ['group_by', caught('group_by: key=some')],
  ['audit', '- audit: { state: verified }'],
  ['"meta: end_play"', '- meta: end_play'],
  ['.out,', `- { ping: , register: out }\n${writing(each('out'))}`],
  ['.colour,', `- set_fact: colour=blue\n${writing(each('colour'))}`],
  ['.token,', `- { set_fact: { token: 1 }, when: false }\n${writing(each('token'))}`],
  ['.token,', `- { include_vars: none.yml, when: false }\n${writing(each('token'))}`],
  ['.colour,', `- { include_vars: none.yml, when: false }\n${writing(each('colour'))}`],
  ['.shade,', `- { set_fact: { shade: dark }, when: false }\n${writing(each('paint'))}`],
  ['.ansible_facts,', writing(each('ansible_facts.hostname')), { gather_facts: true }],
  ['.ansible_hostname,', '- { template: src=facts.j2 dest=acted, ignore_errors: true }', { gather_facts: true }],
  ['.ansible_hostname,', caught(`debug: { var: "${each('ansible_hostname').slice(3, -3)}" }`)],
  ['.ansible_hostname,', `- { name: "${each('ansible_hostname')}", file: path=acted state=touch }`],
  ['ansible_play_hosts,', writing('{{ ansible_play_hosts }}'), { gather_facts: true }],
  ['ansible_play_batch,', `- ping:\n${caught('debug: { var: ansible_play_batch }')}`],
  ['play_hosts,', `- ping:\n${writing('{{ play_hosts | default([]) }}')}`, { strategy: 'free' }],
  ['ansible_failed_hosts,', '- ping:\n- { file: path=acted state=touch, when: not ansible_failed_hosts }'],
  ['the whole of hostvars', `- set_fact: a=1\n${writing('{{ hostvars | to_json }}')}`],
])('%s ends a slice before it acts: %j', async (subject, tasks, keywords) => {
  const project = scratchProject({
    inventory,
    'site.yml': playbook(`${tasks}\n${MARK}`, keywords),
    'group_vars/web.yml': `paint: "{{ shade | default('light') }}"`,
    'roles/once/tasks/main.yml': '- { file: path=acted state=touch, run_once: true }',
    'facts.j2': '{% for host in groups.web %}{{ hostvars[host].ansible_hostname | default("") }}{% endfor %}',
  });
  const run = await project.play(['--slice=1/3', '--rollout=r']);
  const error = /^error\[needs-all-hosts\]: .*/m.exec(run.stderr)?.[0];
  expect([run.status, error, project.exists('acted')]).toEqual([1, expect.stringContaining(subject), false]);
});

test.concurrent('what a slice can do rightly is no error', async () => {
  const project = scratchProject({
    inventory,
    'site.yml':
      playbook('- { shell: echo >>log, run_once: true }', { hosts: 'h1', serial: 1, any_errors_fatal: true }) +
      playbook(
        `
        - { fail: , run_once: true, when: false }
        - { shell: echo >>log, when: 'inventory_hostname == ansible_play_hosts_all[0]' }
        - assert: { that: "'play_hosts' in q('varnames', 'hosts')" }
        - { debug: { var: ansible_play_hosts }, when: false }
        - { setup: { gather_subset: min }, delegate_to: h2, delegate_facts: true }
        - assert: { that: hostvars.h2.ansible_hostname == hostvars.h2.ansible_facts.hostname }
        `,
        { serial: '100%' },
      ).replace(/^/, '\n'),
  });
  for (const run of await slices(project)) run.succeeded();
  expect(project.read('log')).toBe('\n\n');
});

test.concurrent.each([
  ['- set_fact: token=1', "- debug: { msg: '{{ hostvars.localhost.token | default(0) }}' }", [0, 1, 1]],
  ['- add_host: name=new', '- ping:', [1, 1, 1]],
])('slices that sit out a play on localhost with %s do not go on without it', async (first, second, statuses) => {
  const site = `${playbook(first, { hosts: 'localhost' })}\n${playbook(second)}`;
  const runs = await slices(scratchProject({ inventory, 'site.yml': site }));
  expect(runs.map(({ status }) => status).sort((one, other) => one - other)).toEqual(statuses);
});

test.concurrent('a host that may have failed in an earlier play makes the lists of live hosts unknown', async () => {
  const site = (hosts) => `${playbook('- ping:', { hosts })}\n${playbook('- debug: { var: play_hosts }')}`;
  const run = (hosts) => scratchProject({ inventory, 'site.yml': site(hosts) }).play(['--slice=1/3', '--rollout=r']);
  expect((await run('web')).stderr).toContain('error[needs-all-hosts]: play_hosts,');
  expect((await run('localhost')).succeeded().stdout).toContain('"h9"');
});

test.concurrent('a setting says that each slice is meant', async () => {
  const project = scratchProject({
    inventory,
    'ansible.cfg': '[runner]\nindependent_slices = yes\n',
    'site.yml': playbook(
      '- shell: echo {{ ansible_play_batch | length }} {{ ansible_play_hosts_all | length }} >>log',
      {
        serial: 1,
      },
    ),
  });
  for (const run of await slices(project)) run.succeeded();
  expect(project.read('log')).toBe('1 9\n'.repeat(9));
});

describe.concurrent("an old rollout's slice does not stand in for a missing one", () => {
  async function twoRollouts(older: string[], newer: string[]) {
    const project = scratchProject({ inventory, 'site.yml': playbook('- ping:') });
    project.env.RUNNER_STATE_DIR = project.path('state');
    for (const slice of ['1/2', '2/2']) await project.play(['--slice', slice, ...older]);
    await project.play(['--slice=1/2', ...newer]);
    const folders = fs.readdirSync(project.path('state/runs')).map((id) => `state/runs/${id}`);
    return { project, report: (...args) => project.runner(['report', ...args, ...folders]) };
  }
  const missing = { status: 1, stderr: expect.stringContaining('missing 1 slice: 2/2') };

  test('when both are named', async () => {
    const { project, report } = await twoRollouts(['--rollout=old'], ['--rollout=new']);
    expect(await report()).toMatchObject(missing);
    expect(await report('--rollout=never')).toMatchObject({ status: 1, stdout: '' });
    const old = await project.runner(['report'], { env: { RUNNER_ROLLOUT: 'old' } });
    expect(Object.keys(old.succeeded().recap)).toEqual(NAMES);
  });

  test('when only the new one is', async () => {
    expect(await (await twoRollouts([], ['--rollout=new'])).report()).toMatchObject(missing);
  });

  test('when neither is, though the records still open', async () => {
    const run = await (await twoRollouts([], [])).report();
    expect([run.status, Object.keys(run.recap), run.stderr]).toEqual([1, NAMES, expect.stringContaining('no rollout')]);
  });
});
