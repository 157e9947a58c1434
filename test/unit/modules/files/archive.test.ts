import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';

test('an archive that its own glob matches is neither packed nor removed', async () => {
  const project = scratchProject({
    'logs/a': '1',
    'site.yml': playbook(`
      - { name: first, archive: &args { path: 'logs/*', dest: ./logs/old.tgz, remove: true } }
      - { name: again, archive: *args }
      - { name: kept, command: tar -tzf logs/old.tgz }
      - copy: { content: '2', dest: logs/b }
      - { name: more, archive: *args }
      - { name: replaced, shell: tar -tzf logs/old.tgz; ls logs }
    `),
  });
  const run = await project.play(['-v']);
  expect(run.statuses()).toMatchObject({ first: 'changed', again: 'ok', more: 'changed' });
  expect(run.task('kept').result).toMatchObject({ stdout: 'a' });
  expect(run.task('replaced').result).toMatchObject({ stdout_lines: ['b', 'old.tgz'] });
});
