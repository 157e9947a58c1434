import { chownSync } from 'node:fs';
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../support/lab.ts';

test('template_uid names any owner that has a name', async () => {
  const project = scratchProject({
    'named.j2': '{{ template_uid }}',
    'unnamed.j2': '{{ template_uid }}',
    'site.yml': playbook(`- { name: show, debug: { msg: "{{ query('template', 'named.j2', 'unnamed.j2') }}" } }`),
  });
  chownSync(project.path('named.j2'), 1, 1);
  chownSync(project.path('unnamed.j2'), 54_321, 1);
  expect((await project.play()).task('show').result?.msg).toEqual(['daemon', 54_321]);
});
