// docs/testing.md quotes this file.
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

test('copy writes a file once', async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - name: write
        copy: { content: hello, dest: '{{ playbook_dir }}/out' }
    `),
  });
  expect((await project.play()).statuses()).toEqual({ write: 'changed' });
  expect(project.read('out')).toBe('hello');
  expect((await project.play(['-v'])).task('write').result).toMatchObject({ changed: false });
});
