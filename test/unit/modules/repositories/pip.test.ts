import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';

/** Gives its own path, whether it is asked for that or to install. */
const PYTHON = '#!/bin/sh\n[ "$2" = "import pip" ] || echo "$0"';

test.concurrent.for([
  { by: 'the newest on the login PATH', setting: undefined, vars: {}, expected: 'login/python3.14' },
  { by: 'the setting', setting: 'set/python', vars: {}, expected: 'set/python' },
  {
    by: 'the variable',
    setting: 'login/python3',
    vars: { ansible_python_interpreter: '{{ playbook_dir }}/set/python' },
    expected: 'set/python',
  },
])('pip and virtualenv get the Python of $by', async ({ setting, vars, expected }) => {
  const project = scratchProject({
    inventory: 'a ansible_connection=local',
    'login/python3': PYTHON,
    'login/python3.14': PYTHON,
    'set/python': PYTHON,
    'task/python3.14': PYTHON,
    'task/virtualenv': '#!/bin/sh\necho "$1"; exit 1',
    'site.yml': playbook(
      `
      - { name: install, pip: { name: shop } }
      - { name: create, pip: { name: shop, virtualenv: venv }, ignore_errors: true }
      `,
      { vars, environment: { PATH: '{{ playbook_dir }}/task:/usr/bin:/bin' } },
    ),
  });
  const env = {
    PATH: `${project.path('login')}:${process.env.PATH}`,
    ANSIBLE_PYTHON_INTERPRETER: setting ? project.path(setting) : 'auto',
  };
  const run = (await project.play(['-v'], { env })).succeeded();
  expect(run.task('install').result).toMatchObject({ stdout: `${project.path(expected)}\n` });
  expect(run.task('create').result).toMatchObject({ msg: `stdout: -p${project.path(expected)}\n` });
});
