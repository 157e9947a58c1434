import { beforeAll, expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';

let lab: LabHost;

beforeAll(async () => {
  lab = await bootHost();
  await lab.sh('echo shared >/srv/stamp; chmod 666 /srv/stamp; touch -d 2020-01-01 /srv/stamp');
});

function projectFor(user: 'root' | 'deploy', tasks: string) {
  return scratchProject({ inventory: lab.inventoryLine(user), 'site.yml': playbook(tasks) });
}

test("touch works on another user's writable file, and the plan says so", async () => {
  const project = projectFor('deploy', '- file: { path: /srv/stamp, state: touch }');
  expect((await project.runner(['plan', 'site.yml', '-i', 'inventory'])).stdout).not.toContain('not permitted');
  expect((await project.play()).statuses()).toEqual({ file: 'changed' });
  expect(await lab.sh('find /srv/stamp -mmin -60')).toBe('/srv/stamp\n');
});

test('a private file that is fetched over SSH stays private, as with sftp', async () => {
  const project = projectFor('root', '- fetch: { src: /etc/ssh/ssh_host_ed25519_key, dest: key, flat: true }');
  (await project.play()).succeeded();
  expect(project.mode('key')).toBe('0600');
});

test.each(['', 'HOME_MODE 0750'])('a local user gets a private home, as from libuser, with %j', async (setting) => {
  await lab.sh(`userdel -r guest 2>/dev/null; echo '${setting}' >>/etc/login.defs`);
  (await projectFor('root', '- user: { name: guest, local: true }').play()).succeeded();
  expect(await lab.sh('stat -c %a /home/guest')).toBe('700\n');
});
