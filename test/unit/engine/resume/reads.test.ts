// Which readings a resume takes from the journal, and which it makes again.
import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';
import { failAndFix, logOf, TWO_HOSTS } from './support.ts';

describe.concurrent('a block that failed', () => {
  const STAT = '{ stat: { path: db }, register: db }';
  const rest = (missing: string) => `
            - { file: { path: db, state: directory }, when: "${missing}" }
            - { shell: test -e fixed && touch db/ready, when: "${missing}" }`;

  test.for([
    ['stat', `- ${STAT}${rest('not db.stat.exists')}`],
    [
      'stat after a change, through set_fact',
      `- command: touch lock
            - ${STAT}
            - set_fact: { missing: "{{ not db.stat.exists }}" }${rest('missing')}`,
    ],
    [
      'a probe after a change',
      `- command: touch lock
            - { command: ./count, register: found, changed_when: false }${rest("found.stdout == '0'")}`,
    ],
  ])('does not take its own change for what was there before: %s', async ([, body]) => {
    const project = scratchProject({
      count: '#!/bin/sh\nls -d db 2>/dev/null | grep -c db; true',
      'site.yml': playbook(`
        - block:
            ${body}
          always: [{ command: touch ended }]
      `),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(project.exists('db/ready')).toBe(true);
  });

  test('waits again for what its guard brings about', async () => {
    const project = scratchProject({
      idle: '#!/bin/sh\necho wait >> log',
      'site.yml': playbook(`
        - block:
            - command: touch drained
            - { command: ./idle, register: idle, until: idle.rc == 0, changed_when: false }
            - shell: test -e fixed && touch upgraded
          always: [{ command: rm drained }]
      `),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('wait wait');
  });

  test('does not start again if its rescue and always only read', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - block: [{ shell: echo step >> log }, { command: test -e fixed }]
          rescue: [{ shell: tail log | grep step }, { fail: }]
          always: [{ stat: { path: log } }]
      `),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('step');
  });
});

describe.concurrent('a host that failed over what it had read reads it again', () => {
  const JOB = '{ command: ./check, async: 100, poll: 0, register: job }';
  const WAIT = 'register: it, until: it.finished, retries: 600, delay: 0.1';
  test.for([
    ['stat', '- { stat: { path: fixed }, register: it }\n- assert: { that: it.stat.exists }'],
    [
      'stat, once for all',
      '- { stat: { path: fixed }, register: it, run_once: true }\n- assert: { that: it.stat.exists }',
    ],
    [
      'a probe',
      '- { shell: ./check; echo $?, register: it, changed_when: false }\n- { fail: , when: it.stdout != "0" }',
    ],
    ['an ignored failure', '- { command: ./check, register: it, failed_when: false }\n- { fail: , when: it.rc != 0 }'],
    ['a job', `- ${JOB}\n- { async_status: { jid: "{{ job.ansible_job_id }}" }, ${WAIT} }`],
  ])('%s', async ([, tasks]) => {
    const say = (word: string) => `- shell: echo ${word} >> {{ inventory_hostname }}`;
    const project = scratchProject({
      inventory: TWO_HOSTS,
      check: '#!/bin/sh\ntest -e fixed',
      'site.yml': playbook(`${say('first')}\n${tasks}\n${say('last')}`),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect([logOf(project, 'a'), logOf(project, 'b')]).toEqual(['first last', 'first last']);
  });

  test('but not what it read before its last change', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - { stat: { path: db }, register: db }
        - command: touch db
        - { stat: { path: fixed }, register: it }
        - assert: { that: it.stat.exists }
        - { shell: echo init >> log, when: not db.stat.exists }
      `),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('init');
  });
});

test.concurrent('the fact cache is as the run found it', async () => {
  const project = scratchProject({
    'ansible.cfg': '[defaults]\nfact_caching = jsonfile\nfact_caching_connection = facts\n',
    'site.yml': playbook(`
      - set_fact: { is_new: "{{ seen is undefined }}" }
      - set_fact: { seen: true, cacheable: true }
      - shell: test -e fixed && echo new={{ is_new }} >> log
    `),
  });
  await failAndFix(project);
  (await project.play(['--resume'])).succeeded();
  expect(logOf(project)).toBe('new=True');
});

describe.concurrent('a lookup that now gives another answer', () => {
  const PIPE = "{{ lookup('pipe', 'cat version') }}";
  test.for([
    ['in an argument', `- shell: echo ${PIPE} >> log`, 2],
    ['by lines', `- shell: echo ${PIPE.replace('pipe', 'lines')} >> log`, 2],
    ['in a template', '- template: { src: conf.j2, dest: log }\n- command: touch later', 2],
    ['through set_fact', `- set_fact: { v: "${PIPE}" }\n- shell: echo {{ v }} >> log`, 0],
    ['from the clock', `- shell: echo 1 >> log; true {{ lookup('pipe', 'date +%s%N') }}`, 0],
  ] as const)('%s', async ([, tasks, status]) => {
    const site = playbook(`${tasks}\n- shell: test -e fixed && touch last`);
    const project = scratchProject({ version: '1', 'conf.j2': PIPE, 'site.yml': site });
    await failAndFix(project);
    project.write({ version: '2' });
    const resumed = await project.play(['--resume']);
    expect([resumed.status, logOf(project), project.exists('last')]).toEqual([status, '1', status === 0]);
  });
});
