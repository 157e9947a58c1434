import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

// Tasks start on line 4, column 5.
test.concurrent.each([
  ['- debugg: msg=hi', 4, 'unknown-module', '4:7', 'Did you mean "debug"?'],
  ['- debug: msg=hi\n  wen: true', 4, 'unknown-keyword', '5:7', 'Did you mean "when"?'],
  ['- debug: msg=hi\n  ping:', 4, 'two-actions', '5:7', 'A task runs one module'],
  ['- name: lonely', 4, 'no-action', '4:7', 'Add one'],
  ['- ping:\n  sudo: true', 4, 'unknown-keyword', '5:7', 'Use "become" instead.'],
  ['- include_tasks: x.yml\n  become: true', 4, 'unknown-keyword', '5:7', '"apply"'],
  ['- import_tasks: x.yml\n  loop: [1]', 4, 'import-loop', '5:7', 'Use include_tasks.'],
  ['- import_tasks: absent.yml', 1, 'missing-file', '4:21', 'Looked for:'],
  ['- import_tasks: "{{ inventory_hostname }}.yml"', 1, 'undefined-variable', '4:25', 'Use include_tasks'],
  ['- import_role: { name: static_sit }', 1, 'missing-role', '4:28', 'Did you mean "static_site"?'],
  ['- meta: flush_handler', 4, 'bad-argument', '4:13', 'Did you mean "flush_handlers"?'],
  ['- ping:\n  register: my-result', 4, 'bad-name', '5:17', 'underscores'],
  ['- file:\n    path: x\n    stat: touch', 2, 'unknown-argument', '6:9', 'Did you mean "state"?'],
  ['- file:\n    path: x\n    state: directry', 2, 'bad-argument', '6:16', 'Did you mean "directory"?'],
  ['- file: { state: touch }', 2, 'missing-argument', '4:7', 'runner doc file'],
  [
    '- debug:\n    msg: "{{ colur }}"\n  vars: { colour: red }',
    2,
    'undefined-variable',
    '5:18',
    'Did you mean "colour"?',
  ],
  ['- debug:\n  loop: { a: 1 }', 2, 'bad-loop', '5:13', 'dict2items'],
  ['- command: "true"\n  notify: absent', 1, 'unknown-handler', '5:15', '"handlers"'],
  ['- include_tasks: again.yml', 4, 'too-deep', '1:18', 'includes itself'],
])('%j exits with %i and error[%s] at %s', async (tasks, status, code, place, hint) => {
  const run = await scratchProject({ 'site.yml': playbook(tasks), 'again.yml': '- include_tasks: again.yml\n' }).play();
  expect(run.stderr).toContain(`error[${code}]`);
  expect(run.stderr).toContain(`.yml:${place}\n`);
  expect(run.stderr).toMatch(/\| +\^/);
  expect(run.stderr.split('hint: ')[1]).toContain(hint);
  expect(run.stderr).not.toMatch(/^\s+at /m);
  expect(run.status).toBe(status);
});
