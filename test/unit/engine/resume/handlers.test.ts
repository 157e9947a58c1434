import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';
import { failAndFix, logOf, playWithPid } from './support.ts';

const handlers = [{ name: 'restart', shell: 'echo restart >> log' }];

describe.concurrent('handlers across --resume', () => {
  const REST = '- shell: echo between >> log\n- command: test -e fixed';
  const inBlock = (task: string) =>
    `- block: [${task}{ command: test -e fixed }]\n  always: [{ shell: echo between >> log }]`;
  const copy = (more = '') => `{ copy: { content: new, dest: conf${more} }, notify: restart }`;

  test.for([
    ['gains an argument', `- ${copy()}\n${REST}`, `- ${copy(', backup: true')}\n${REST}`, 'between restart'],
    ['is run again with its block', inBlock(`${copy()}, `), inBlock(`${copy()}, `), 'between between restart'],
    ['is removed from its block', inBlock(`${copy()}, `), inBlock(''), 'between between restart'],
    [
      'failed only by its failed_when',
      `- ${copy().replace('notify', 'failed_when: true, notify')}`,
      `- ${copy()}`,
      'restart',
    ],
  ])('a change keeps its handler if its task %s', async ([, before, after, log]) => {
    const project = scratchProject({ 'site.yml': playbook(before!, { handlers }) });
    await failAndFix(project);
    project.write({ 'site.yml': playbook(after!, { handlers }) });
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe(log);
  });

  test('so does a change that was in flight when the run was killed', async () => {
    const tasks = '- { shell: touch conf; kill -9 $(cat pid), args: { creates: conf }, notify: restart }';
    const project = scratchProject({ 'site.yml': playbook(tasks, { handlers }) });
    expect((await playWithPid(project)).status).toBe(null);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('restart');
  });

  test('a refusal names the handlers that are due, and they are still there once the edit is taken back', async () => {
    const site = (word: string) => playbook(`- command: echo ${word}\n- ${copy()}\n${REST}`, { handlers });
    const project = scratchProject({ 'site.yml': site('one') });
    await failAndFix(project);
    project.write({ 'site.yml': site('two') });
    expect((await project.play(['--resume'])).stderr).toContain('still due: restart');
    project.write({ 'site.yml': site('one') });
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('between restart');
  });

  test.for([{ serial: 1 }, { strategy: 'free' }])('%o, through includes and async, resumed twice', async (keywords) => {
    const log = (word: string) => `shell: echo ${word} >> {{ inventory_hostname }}`;
    const project = scratchProject({
      inventory: 'a ansible_connection=local\nb ansible_connection=local\n',
      'inner.yml': `
        - { shell: "echo in{{ item }} >> {{ inventory_hostname }}", notify: restart }
        - command: test -e gate{{ item }} -o {{ inventory_hostname }} = a
      `,
      'site.yml': playbook(
        `
          - ${log('job')}
            async: 100
            poll: 0
            register: job
          - { async_status: { jid: '{{ job.ansible_job_id }}' }, register: it, until: it.finished, retries: 600, delay: 0.1 }
          - { include_tasks: inner.yml, loop: [1, 2] }
        `,
        { ...keywords, handlers: [{ name: 'restart', shell: 'echo restart >> {{ inventory_hostname }}' }] },
      ),
    });
    expect((await project.play()).status).toBe(2);
    project.write({ gate1: '' });
    expect((await project.play(['--resume'])).status).toBe(2);
    project.write({ gate2: '' });
    (await project.play(['--resume'])).succeeded();
    expect([project.read('a'), project.read('b')]).toEqual(Array(2).fill('job\nin1\nin2\nrestart\n'));
  });
});

describe.concurrent('a run from the top', () => {
  const site = (word: string) =>
    playbook(
      `
        - { copy: { content: new, dest: early }, notify: topic }
        - meta: flush_handlers
        - shell: echo ${word} >> log
        - { copy: { content: new, dest: conf }, notify: restart }
        - command: test -e fixed
        - meta: flush_handlers
        - shell: echo end >> log
      `,
      { handlers: [...handlers, { name: 'reload', listen: 'topic', shell: 'echo reload >> log' }] },
    );

  test('keeps the handlers that are due with --start-over, through a refusal and another failure', async () => {
    const project = scratchProject({ 'site.yml': site('one') });
    expect((await project.play()).status).toBe(2);
    project.write({ 'site.yml': site('two') });
    expect((await project.play(['--resume'])).stderr).toMatch(/--start-over.*still due: restart\./);
    await failAndFix(project, ['--start-over']);
    (await project.play(['--start-over', '-e', 'other=1'])).succeeded();
    (await project.play(['--start-over'])).succeeded();
    expect(logOf(project)).toBe('reload one two two restart end two end');
  });

  test('warns without it', async () => {
    const project = scratchProject({ 'site.yml': site('one') });
    await failAndFix(project);
    for (const command of [['plan'], ['plan', '--out', 'a.plan'], ['play', '--check']])
      expect((await project.runner([...command, 'site.yml', '-i', 'inventory'])).stderr).toMatch(
        /handlers-due.* on a: restart\nhint: "runner play" runs them/,
      );
    expect((await project.play()).succeeded().stderr).toMatch(/warning\[handlers-due\].* on a: restart\n/);
    expect((await project.play()).succeeded().stderr).toBe('');
  });
});

test('a drift check fails while a stopped run has left handlers due', async () => {
  const tasks = `
    - { copy: { content: new, dest: conf }, notify: restart }
    - assert: { that: "'fixed' is exists" }`;
  const project = scratchProject({ 'site.yml': playbook(tasks, { handlers }) });
  const plan = (...flags: string[]) => project.runner(['plan', 'site.yml', '-i', 'inventory', ...flags]);
  await failAndFix(project);
  const { status, stdout } = await plan('--out', 'a.plan');
  expect(status).toBe(3);
  expect(stdout).toMatch(/due on a: restart[^]*1 host with handlers still due\.\s+Handlers due: a\n/);
  expect(stdout).not.toMatch(/Nothing to change|Unchanged/);
  expect((await project.play(['--check', '--fail-on-change'])).status).toBe(3);
  (await project.play(['--check'])).succeeded();
  (await project.play(['--resume'])).succeeded();
  expect((await plan()).succeeded().stdout).toContain('Nothing to change');
});
