import { expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject } from '../../support/project.ts';

test('a Ctrl-C that comes while the controller is busy keeps the next task from its host', async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - command: touch before
      - set_fact: { slow: "{{ lookup('pipe', 'kill -INT $(cat pid); sleep 0.2') }}" }
      - command: touch after
    `),
  });
  const play = [...RUNNER, 'play', 'site.yml', '-i', 'inventory'];
  const run = await project.run(['sh', '-c', 'echo $$ > pid; exec "$@"', 'sh', ...play]);
  expect([run.status, project.exists('before'), project.exists('after')]).toEqual([99, true, false]);
});
