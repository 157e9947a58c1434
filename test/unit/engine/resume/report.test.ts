import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';
import { failAndFix } from './support.ts';

test("a resumed run's report lists what its earlier attempts changed", async () => {
  const site = (more: string) =>
    playbook(`
      - copy: { content: x, dest: replayed }
      - { copy: { content: x, dest: '{{ item }}' }, loop: [first-item, second-item] }
      - { copy: { content: x, dest: hidden-name }, no_log: true }
      - { name: Edited, copy: { content: x, dest: edited${more} } }
      - block: [{ copy: { content: x, dest: repeated } }, { command: test -e fixed }]
        always: [{ file: { path: repeated, state: touch } }]
    `);
  const project = scratchProject({ 'site.yml': site('') });
  expect((await project.play()).status).toBe(2);
  await failAndFix(project, ['--resume']);
  project.write({ 'site.yml': site(', backup: true') });
  (await project.play(['--resume'])).succeeded();
  const { stdout } = (await project.runner(['report'])).succeeded();
  const names = Array.from(stdout.matchAll(/file (?:\S*\/)?([\w-]+)/g), ([, name]) => name);
  expect(names, stdout).toEqual(['replayed', 'first-item', 'second-item', 'edited', 'repeated', 'repeated']);
});
