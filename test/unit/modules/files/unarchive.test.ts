import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';

test("members' names are told from what tar says about them", async () => {
  const project = scratchProject({
    'tree/a: Size differs': '1',
    'tree/b\\': '2',
    'tree/c\nd': '3',
    'out/': '',
    'site.yml': playbook(`
      - command: tar -czf tree.tgz tree
      - { name: fresh, unarchive: &args { src: tree.tgz, dest: out, list_files: true } }
      - { name: again, unarchive: *args }
      - copy: { content: longer, dest: 'out/tree/a: Size differs' }
      - { name: edited, unarchive: *args }
    `),
  });
  const run = await project.play(['-v']);
  expect(run.statuses()).toMatchObject({ fresh: 'changed', again: 'ok', edited: 'changed' });
  for (const name of ['fresh', 'again', 'edited']) {
    const { files } = run.task(name).result as { files: string[] };
    expect(files.toSorted()).toEqual(['tree/', 'tree/a: Size differs', 'tree/b\\', 'tree/c\nd']);
  }
  expect(project.read('out/tree/a: Size differs')).toBe('1');
});
