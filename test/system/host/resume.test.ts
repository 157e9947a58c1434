import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';

test('a resume refuses a host that has been built anew at the same address, and goes on with the old one', async () => {
  const host = await bootHost();
  const setIdentity = (digit: string) =>
    host.sh(`umount /etc/machine-id 2>/dev/null; rm -f /etc/machine-id; echo ${digit.repeat(32)} > /etc/machine-id`);
  const project = scratchProject({
    inventory: host.inventoryLine('deploy'),
    'site.yml': playbook('- shell: echo first >> /log\n- shell: test -e /fixed && echo last >> /log', { become: true }),
  });
  await setIdentity('a');
  expect((await project.play()).status).toBe(2);
  await host.sh('touch /fixed');
  await setIdentity('b');
  const refused = await project.play(['--resume']);
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('is not the machine')]);
  await setIdentity('a');
  (await project.play(['--resume'])).succeeded();
  expect(await host.sh('cat /log')).toBe('first\nlast\n');
});
