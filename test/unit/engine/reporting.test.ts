import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

describe.concurrent('what a run says', () => {
  test('events name the delegate of a retry, and the failures that are rescued', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - block: [{ command: 'false', retries: 1, delay: 0, delegate_to: localhost }]
          rescue: [{ fail: }]
      `),
    });
    const { stdout } = await project.play(['--output', 'ndjson']);
    const entries = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(entries.find(({ event }) => event === 'retry')).toMatchObject({ host: 'a', delegate: 'localhost' });
    expect(entries.filter(({ event }) => event === 'result').map(({ rescued }) => rescued)).toEqual([true, undefined]);
  });

  test('deprecation_warnings silences the warnings about old content, and no others', async () => {
    const project = scratchProject({
      'empty.yml': '',
      'site.yml': playbook(`
        - include: empty.yml
        - { debug: , when: "'text'", delegate_to: '', debugger: always }
      `),
    });
    const codes = async (env = {}) =>
      (await project.play([], { env })).succeeded().stderr.match(/(?<=warning\[)[\w-]+/g);
    expect(await codes()).toEqual(['bare-include', 'non-boolean-conditional', 'empty-delegate', 'no-debugger']);
    expect(await codes({ ANSIBLE_DEPRECATION_WARNINGS: 'False' })).toEqual(['no-debugger']);
  });

  test('--list-tags includes the tasks that never run unasked, and --list-tasks does not', async () => {
    const project = scratchProject({ 'site.yml': playbook('- { name: Wipe, debug: , tags: [never, wipe] }') });
    expect((await project.play(['--list-tags'])).stdout).toContain('TASK TAGS: [never, wipe]');
    expect((await project.play(['--list-tasks'])).stdout).not.toContain('Wipe');
  });

  test('no_log hides why an include or a block failed, and the items of both', async () => {
    const tasks = `
      - block: [{ include_tasks: '{{ word }}.yml' }]
        rescue: [{ include_tasks: empty.yml, loop: ['{{ word }}'] }]
      - { block: [{ debug: }], loop: '{{ {}[word] }}' }
    `;
    const project = scratchProject({ 'empty.yml': '', 'site.yml': playbook(tasks, { no_log: true }) });
    const { stdout, stderr, recap } = await project.play(['-vv', '-e', 'word=swordfish']);
    expect(recap.a).toMatchObject({ ok: 1, failed: 2 });
    expect(stdout + stderr).not.toContain('swordfish');
  });
});
