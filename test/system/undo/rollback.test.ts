import { once } from 'node:events';
import { beforeAll, expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';

const QUICK = { env: { RUNNER_ROLLBACK_SECONDS: '8', ANSIBLE_TIMEOUT: '5' } };
const MARK = `- copy: { content: run, dest: /etc/mark }`;
const BREAK_SSHD = `- lineinfile: { path: /etc/ssh/sshd_config, line: NoSuchOption yes }`;

let host: LabHost;
beforeAll(async () => {
  host = await bootHost({ packages: ['iptables'] });
});

function site(tasks: string) {
  return scratchProject({ inventory: host.inventoryLine('deploy'), 'site.yml': playbook(tasks, { become: true }) });
}

async function expectBack() {
  const probe = site(`- command: sh -c 'test ! -e /etc/mark && sshd -t && ! ls /etc/systemd/system/runner-*'`);
  (await probe.play()).succeeded();
}

test.for([
  ['a broken sshd_config', `${BREAK_SSHD}\n- service: { name: ssh, state: restarted }`],
  ['one that a command has loaded', `${BREAK_SSHD}\n- { command: systemctl restart ssh, failed_when: false }`],
  ['one that sshd has not read yet', BREAK_SSHD],
  ['a removed key', `- { file: { path: ~/.ssh/authorized_keys, state: absent }, become: false }`],
  ['a removed sudo rule', `- file: { path: /etc/sudoers.d, state: absent }`],
])('%s is undone, and the run fails', async ([, tasks]) => {
  const run = await site(`${MARK}\n${tasks}`).play(['--rollback'], QUICK);
  expect(run.status).toBe(2);
  expect(run.stdout).toMatch(/TASK \[Roll back\][^]*removed \/etc\/mark/);
  await expectBack();
});

test('a host that no longer lets anyone in comes back by itself', async () => {
  const run = await site(`
    - { copy: { content: '', dest: ~/.ssh/authorized_keys }, become: false }
    ${MARK}
    - file: { path: /etc/sudoers.d, state: absent }
    - meta: reset_connection
    - ping:
  `).play(['--rollback'], QUICK);
  expect(run.status).toBe(4);
  expect(run.stdout).toContain('the host has undone the run by itself');
  await expectBack();
});

test('so does one that is rebooted into a broken sshd_config', async () => {
  const env = { ...QUICK.env, RUNNER_ROLLBACK_SECONDS: '4' };
  const run = await site(`${MARK}\n${BREAK_SSHD}\n- reboot: { reboot_timeout: 5 }`).play(['--rollback'], { env });
  expect(run.status).not.toBe(0);
  expect(run.stdout).toContain('the host has undone the run by itself');
  await expectBack();
});

test('and one whose controller is killed', async () => {
  const project = site(`${MARK}\n- { copy: { content: run, dest: ~/own }, become: false }\n- pause: { seconds: 99 }`);
  const child = project.start(['play', 'site.yml', '-i', 'inventory', '--rollback'], QUICK);
  const count = () => host.sh('ls /etc/mark /home/deploy/own 2>/dev/null | wc -l');
  await expect.poll(count, { timeout: 60_000 }).toBe('2\n');
  child.kill('SIGKILL');
  await once(child, 'exit');
  await expect.poll(count, { timeout: 60_000, interval: 1000 }).toBe('0\n');
  (await project.runner(['undo'])).succeeded();
  await expectBack();
});

test('a good run stays, though it reboots the host and outlasts the timer', async () => {
  const project = site(`${MARK}\n- reboot:\n- { command: sleep 10, changed_when: false }`);
  (await project.play(['--rollback'], QUICK)).succeeded();
  expect(
    await host.sh('cat /etc/mark; pgrep -fc "timer[.]sh"; ls /etc/systemd/system | grep -c runner; rm /etc/mark'),
  ).toBe('run0\n0\n');
});

test('a change of port stays if it is named, and can still be undone', async () => {
  const project = site(`
    - lineinfile: { path: /etc/ssh/sshd_config, line: Port 2222, insertbefore: BOF }
    - service: { name: ssh, state: restarted }
  `);
  const env = { ...QUICK.env, ANSIBLE_HOST_KEY_CHECKING: 'no' };
  const unnamed = await project.play(['--rollback'], { env });
  expect(unnamed.status).toBe(2);
  expect(unnamed.stdout).toContain('runner_confirm_port');
  await expectBack();

  (await project.play(['--rollback', '-e', 'runner_confirm_port=2222'], { env })).succeeded();
  expect((await host.attempt('true')).status).toBe(255);
  (await project.runner(['undo'], { env })).succeeded();
  await expectBack();

  (await project.play(['--undoable'], { env })).succeeded();
  const lost = await project.runner(['undo'], { env });
  expect([lost.status, lost.stdout]).toEqual([4, expect.stringContaining('-e ansible_port=')]);
  project.write({ 'group_vars/all.yml': 'ansible_port: 2222' });
  (await project.runner(['undo'], { env })).succeeded();
  await expectBack();
});
