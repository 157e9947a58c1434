import { expect, test } from 'vitest';
import { example } from '../../support/manual.ts';
import { scratchProject } from '../../support/project.ts';

test("the manual's example", async () => {
  const project = scratchProject({ 'ansible.cfg': '[defaults]\nforks = 10\nroles_path = roles\nnocows = 1\n' });
  const env = {
    ANSIBLE_FORKS: '50',
    RUNNER_LOCK_FOLDER: undefined,
    RUNNER_UNDO_DIR: undefined,
    RUNNER_READ_AHEAD_MS: undefined,
  };
  const { stdout } = await project.runner(['config'], { env });
  const cells = (text: string) => text.replace(/ {2,}/g, '  ');
  expect(cells(stdout.replaceAll(project.dir, '/srv/site'))).toBe(cells(example('docs/settings.md', 'Settings file:')));
});

test('no password or token is printed, in any form', async () => {
  const project = scratchProject({
    'ansible.cfg': `
      [galaxy]
      server = https://me:hunter2@galaxy.example.com
      [galaxy_server.hub]
      token = hunter2
      [su_become_plugin]
      password = hunter2
      [callback_slack]
      webhook_url = hunter2
      [callback_profile_tasks]
      task_output_limit = all
    `,
  });
  const env = { ANSIBLE_BECOME_PASS: 'hunter2', ANSIBLE_PRIVATE_KEY: 'hunter2', ANSIBLE_OF_A_PLUGIN: 'hunter2' };
  const lines = ['config --all', 'config --output json', 'ansible-config dump', 'ansible-config dump -f yaml'];
  const runs = await Promise.all(lines.map((line) => project.runner(line.split(' '), { env })));
  for (const run of runs) expect(run.succeeded().stdout).not.toContain('hunter2');
  expect(runs[0]!.stdout).toMatch(/^forks +5 +default$/m);
  const { settings, others } = JSON.parse(runs[1]!.stdout);
  expect(settings).toContainEqual({
    name: 'SU_PASS',
    value: '********',
    origins: [{ variable: 'ANSIBLE_BECOME_PASS' }, { key: 'su_become_plugin.password', line: 6 }],
  });
  expect(others).toEqual([
    { key: 'galaxy_server.hub.token', line: 4, kind: 'read-elsewhere' },
    { key: 'callback_slack.webhook_url', line: 8, kind: 'callback' },
    { variable: 'ANSIBLE_OF_A_PLUGIN', kind: 'unknown' },
  ]);
});
