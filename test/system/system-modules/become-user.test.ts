import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';

test('a user whom earlier tasks became can be changed and removed', async () => {
  const host = await bootHost();
  const project = scratchProject({
    inventory: host.inventoryLine('deploy'),
    'site.yml': playbook(
      `
        - user: { name: app }
        - { command: id -Gn, become_user: app }
        - user: { name: app, groups: adm, home: /srv/app, move_home: true }
        - { shell: echo $HOME $(id -Gn), become_user: app, register: seen }
        - debug: { var: seen.stdout }
        - user: { name: app, state: absent, remove: true }
      `,
      { become: true },
    ),
  });
  expect((await project.play()).succeeded().task('debug').result).toEqual({ 'seen.stdout': '/srv/app app adm' });
  expect((await host.attempt('id app')).status).toBe(1);
});
