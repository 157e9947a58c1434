import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

const SCRIPT = '#!/bin/sh\necho "script $1"; touch "$1"\n';

describe.concurrent('command, shell, script and raw', () => {
  const guarded = playbook(`
    - { name: command, command: touch one creates=one }
    - { name: shell, shell: echo x > two, args: { chdir: sub, creates: 't[w]*' } }
    - { name: removes, command: rm old removes=old }
    - { name: script, script: make.sh three creates=three }
    - { name: bare command, command: touch four }
    - { name: raw, raw: touch five }
  `);

  test('check mode predicts only what has a guard, and a second run repeats only what has none', async () => {
    const project = scratchProject({ 'site.yml': guarded, 'make.sh': SCRIPT, 'sub/': '', old: '' });
    const made = () => ['one', 'sub/two', 'three', 'four', 'five', 'old'].filter((name) => project.exists(name));
    const statuses = async (...args: string[]) => Object.values((await project.play(args)).succeeded().statuses());

    expect(await statuses('--check')).toEqual(['changed', 'changed', 'changed', 'changed', 'skipping', 'skipping']);
    expect(made()).toEqual(['old']);
    expect(await statuses()).toEqual(Array(6).fill('changed'));
    expect(made()).toEqual(['one', 'sub/two', 'three', 'four', 'five']);
    expect(await statuses()).toEqual(['ok', 'ok', 'ok', 'skipping', 'changed', 'changed']);
  });

  test.for(['/bin/sh', '/bin/bash'])(
    'in %s, each way of failing has its own code, and keeps the output',
    async (shell) => {
      const tasks = `
      - { name: exit, shell: echo out; echo err >&2; exit 3 }
      - { name: missing, command: ./nowhere }
      - { name: denied, command: ./plain }
      - { name: chdir, command: touch stray, args: { chdir: nowhere } }
      - { name: empty, shell: ' ' }
      - { name: script, script: fail.sh }
      - { name: raw, raw: echo out; exit 5 }
    `;
      const project = scratchProject({
        'site.yml': playbook(tasks, { ignore_errors: true }),
        plain: 'text',
        'fail.sh': '#!/bin/sh\necho out; exit 4\n',
      });
      const run = await project.play(['-e', `ansible_shell_executable=${shell}`]);
      const expected = {
        exit: { rc: 3, stdout: 'out', stderr: 'err', changed: true },
        missing: { rc: 2, stdout: '', changed: false },
        denied: { rc: 13, stdout: '', changed: false },
        chdir: { rc: null, changed: false },
        empty: { rc: 256 },
        script: { rc: 4, stdout: 'out\n' },
        raw: { rc: 5, stdout: 'out\n' },
      };
      for (const [name, result] of Object.entries(expected))
        expect(run.task(name), name).toMatchObject({ status: 'failed', result });
      expect(project.exists('stray')).toBe(false);
    },
  );

  test("--stream shows what the user's commands print, and nothing of runner's own", async () => {
    const project = scratchProject({
      'make.sh': SCRIPT,
      'site.yml': playbook(`
        - command: echo not
        - script: make.sh made
        - raw: echo raw
        - { command: echo never creates=made }
        - { command: 'true', args: { chdir: nowhere }, ignore_errors: true }
        - copy: { content: new, dest: made, backup: true }
        - tempfile: { path: . }
      `),
    });
    const run = (await project.play(['--stream', '--output', 'ndjson'])).succeeded();
    const entries = run.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(entries.flatMap(({ lines = [] }) => lines)).toEqual(['not', 'script made', 'raw']);
  });
});
