// docs/testing.md quotes this file.
import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';

test('become runs a task as root', async () => {
  const host = await bootHost();
  const project = scratchProject({
    inventory: host.inventoryLine('deploy'),
    'site.yml': playbook('- command: touch /etc/mark', { become: true }),
  });
  (await project.play()).succeeded();
  expect(await host.sh('stat -c %U /etc/mark')).toBe('root\n');
});
