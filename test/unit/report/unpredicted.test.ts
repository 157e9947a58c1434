import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

const TWO = `
  - { name: wipe, shell: rm -rf data }
  - { name: post, uri: { url: 'http://127.0.0.1:9/', method: POST } }
`;

test.concurrent('each report of a check says which tasks would run with unknown effect', async () => {
  const project = scratchProject({ 'site.yml': playbook(TWO, { name: 'p' }) });
  const run = (await project.play(['--check', '-v'])).succeeded();
  expect(run.recap.a).toMatchObject({ changed: 0, skipped: 2 });
  expect(run.stdout + run.stderr).not.toMatch(/unpredicted|unknown effect/);
  const report = (await project.runner(['report', '--html', 'page.html'])).succeeded();
  expect(report.stdout).toContain('2 tasks would run, with unknown effect\n  p › wipe: a\n  p › post: a\n');
  expect(project.read('page.html')).toContain('2 tasks would run, with unknown effect');
  expect((await project.runner(['history'])).stdout).toMatch(/ 1 +0\+\? +0 /);
  expect(JSON.parse((await project.play(['--check', '--output=json'])).stdout).unpredicted_tasks).toBe(2);
});

test.concurrent.each([
  ['shell: rm -rf data', 3],
  ['raw: rm -rf data', 3],
  ['script: run.sh', 3],
  ['tempfile:', 3],
  ['{ command: "true", no_log: true }', 3],
  ['{ command: "true", loop: [1, 2], when: item == 2 }', 3],
  ['{ command: "true", changed_when: "true" }', 3],
  ['unarchive: { src: "http://127.0.0.1:9/a.tar", dest: ., remote_src: true }', 3],
  ['skips:', 3],
  ['{ command: "true", changed_when: false }', 0],
  ['{ command: "true", when: false }', 0],
  ['command: true creates=run.sh', 0],
  ['script: run.sh creates=run.sh', 0],
  ['wait_for: timeout=1', 0],
  ['debug: verbosity=3', 0],
])('--check --fail-on-change of %s exits with %d', async (task, status) => {
  const project = scratchProject({
    'site.yml': playbook(`- ${task}`),
    'run.sh': '#!/bin/sh\n',
    'library/skips': `#!/bin/sh\n# WANT_JSON\necho '{"skipped": true, "msg": "no check mode"}'\n`,
  });
  const run = await project.play(['--check', '--fail-on-change']);
  expect([run.status, run.recap.a.changed, run.stderr.includes('unpredicted-tasks')]).toEqual([
    status,
    0,
    status === 3,
  ]);
});
