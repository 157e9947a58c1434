import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

// A printed diff has three lines of context, so only the registered one holds the first line.
const TEXT = 'far-away\n1\n2\n3\n4\n';

function stored({ home }: ProjectFolder) {
  const names = readdirSync(home, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ndjson'));
  return names.map((name) => readFileSync(join(home, name), 'utf8'));
}

describe.concurrent("the texts in a registered result's diff", () => {
  test.for([
    ['-v', '-vv'],
    ['--output', 'json'],
    ['--output', 'ndjson'],
  ])('reach the playbook, but not the output or the history (%s %s)', async (flags) => {
    const project = scratchProject({
      conf: TEXT,
      'site.yml': playbook(`
          - { lineinfile: { path: conf, line: new }, register: one }
          - { lineinfile: { path: conf, line: '{{ item }}' }, loop: [new, newer], register: many }
          - { lineinfile: { path: conf, line: last }, register: bad, failed_when: true, ignore_errors: true }
          - copy: { dest: restored, content: '{{ one.diff[0].before }}{{ many.results[1].diff[0].after }}' }
            diff: false
        `),
    });
    const run = (await project.play(['--diff', ...flags])).succeeded();
    expect(project.read('restored')).toBe(`${TEXT}${TEXT}new\nnewer\n`);
    expect(run.stdout).toContain('+newer');
    expect(stored(project)).toHaveLength(1);
    // The playbook itself hands the texts to `copy`, whose arguments -vvv shows.
    const printed = run.stdout.replace(/^<a> arguments of copy: .*/m, '');
    expect([printed, run.stderr, ...stored(project)].join()).not.toContain('far-away');
  });

  test('are empty with diff: false, and under no_log tell only whether they differ', async () => {
    const project = scratchProject({
      conf: TEXT,
      'site.yml': playbook(`
        - { lineinfile: { path: conf, line: new }, register: off_, diff: false }
        - { lineinfile: { path: conf, line: newer }, loop: [1, 2], register: quiet, no_log: true }
        - debug: { msg: "{{ ([off_] + quiet.results) | map(attribute='diff.0') }}" }
      `),
    });
    expect((await project.play(['--diff'])).succeeded().task('debug').result?.msg).toMatchObject([
      { before: '', after: '' },
      { before: '', after: expect.stringMatching(/^the text is hidden/) },
      { before: '', after: '' },
    ]);
  });

  test('come back with --resume', async () => {
    const project = scratchProject({
      conf: TEXT,
      'site.yml': playbook(`
        - { lineinfile: { path: conf, line: new, mode: '0604' }, loop: [1], register: edits }
        - command: test -e fixed
        - { name: mode, debug: { msg: '{{ item.diff[1].after.mode }}' }, loop: '{{ edits.results }}' }
        - { name: text, debug: { msg: '{{ edits.results[0].diff[0].before }}' } }
      `),
    });
    expect((await project.play(['--diff'])).status).toBe(2);
    project.write({ fixed: '' });
    const run = await project.play(['--diff', '--resume']);
    expect(run.stdout).toContain('"msg": "0604"');
    expect(run.task('text')).toMatchObject({ result: { msg: TEXT } });
  });
});
