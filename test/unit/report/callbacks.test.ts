import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

const NO_PYTHON = { RUNNER_BRIDGE_PYTHON: '/nonexistent/python3' };

const site = playbook(
  `
  - { name: lines, debug: { msg: "one \\ntwo\\n" } }
  - { name: bad, fail: { msg: a < b }, ignore_errors: true }
  - { name: hidden, debug: { msg: hunter2 }, no_log: true }
  - { name: skip, debug: , when: false }
`,
  { name: 'Site' },
);

test('profile_tasks, timer, junit and YAML results need no Python', async () => {
  const project = scratchProject({
    'site.yml': site,
    'ansible.cfg': `
      [defaults]
      callbacks_enabled = ansible.posix.profile_tasks, timer, junit
      callback_result_format = yaml
      [callback_profile_tasks]
      sort_order = none
      task_output_limit = 2
    `,
    'callback_plugins/unused.py': 'class CallbackModule:\n    CALLBACK_NEEDS_ENABLED = True\n',
  });
  const env = { ...NO_PYTHON, JUNIT_OUTPUT_DIR: 'reports', JUNIT_FAIL_ON_IGNORE: 'true' };
  const { stdout, status } = await project.runner(['play', 'site.yml', '-i', 'inventory'], { env });
  expect(status).toBe(0);
  expect(stdout).toContain('ok: [a] => \n    msg: |-\n        one\n        two\n');
  expect(stdout).toMatch(
    /^TASK \[bad\] \*+\n\w+day \d\d \w+ \d{4} {2}[\d:]{8} [-+]\d{4} \(0:00:[\d.]{6}\) +0:00:[\d.]{6} \*+ $/m,
  );
  expect(stdout).toMatch(
    /^={79} \nlines -+ \d+\.\d\ds\nbad -+ \d+\.\d\ds\n\nPLAYBOOK RECAP \*+\nPlaybook run took 0 days/m,
  );
  const xml = project.read(`reports/${readdirSync(project.path('reports'))[0]}`);
  expect(xml).toMatch(/<testsuite [^>]*failures="1" tests="4"[^>]* name="site" skipped="1">/);
  expect(xml).toMatch(/site\.yml:\d+" name="\[a\] Site: bad msg=a &#60; b" [^>]*>\s*<failure message="a &#60; b"/);
  expect(xml).not.toContain('hunter2');
});

test.each([
  [{ ANSIBLE_CALLBACKS_ENABLED: 'community.general.slack' }, {}, 'community.general.slack'],
  [{ ANSIBLE_STDOUT_CALLBACK: 'dense' }, {}, 'dense'],
  [{}, { 'callback_plugins/audit.py': 'class CallbackModule: pass' }, 'audit'],
])('a callback in Python is never passed over, unless that is asked for: %j %j', async (setting, files, name) => {
  const project = scratchProject({ 'site.yml': site, ...files });
  const env = { ...NO_PYTHON, ...setting };
  const refused = await project.play([], { env });
  expect([refused.status, refused.stdout]).toEqual([1, '']);
  expect(refused.stderr).toContain(`the callback "${name}" needs ansible-core`);
  expect((await project.play([], { env: { ...env, RUNNER_CALLBACKS: 'no' } })).recap.a.ok).toBe(3);
});
