import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

// These are the answers of ansible-core 2.14. 2.20 refuses each of the conditionals.
test('"false" from set_fact is false in a conditional, and any other text is true', async () => {
  const tasks = `
    - set_fact: one=false other=No word=off
    - { name: bare, debug: , when: one }
    - { name: last, debug: , when: true and other }
    - { name: filtered, debug: , when: one | default(true) }
    - { name: aliased, debug: , when: alias, vars: { alias: '{{ one }}' } }
    - { name: either, debug: , when: word or one }
    - { name: first, debug: , when: one or true }
    - { name: given, debug: , when: given }
    - { name: asserted, assert: { that: [word, one] } }
  `;
  const run = await scratchProject({ 'site.yml': playbook(tasks) }).play(['-e', 'given=false']);
  expect(run.statuses()).toMatchObject({ bare: 'skipping', last: 'skipping', either: 'ok', given: 'ok' });
  expect(run.statuses()).toMatchObject({ filtered: 'skipping', aliased: 'skipping', first: 'ok' });
  expect(run.task('asserted')).toMatchObject({ status: 'failed', result: { assertion: 'one' } });
});

test('a lookup in such a conditional runs once', async () => {
  const tasks = `
    - set_fact: one=false
    - { name: both, debug: , when: "lookup('pipe', 'echo ran >>log; echo yes') and one" }
  `;
  const project = scratchProject({ 'site.yml': playbook(tasks) });
  expect([(await project.play()).task('both').status, project.read('log')]).toEqual(['skipping', 'ran\n']);
});
