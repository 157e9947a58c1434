import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';

type Host = Awaited<ReturnType<typeof bootHost>>;

const APPLY = ['apply', 'release.plan'];
const WAIT = '- shell: touch /tmp/waiting; until [ -e /tmp/go ]; do sleep 1; done';
const PATIENCE = { timeout: 120_000, interval: 200 };

async function planned(host: Host, user: 'root' | 'deploy', site: string) {
  const project = scratchProject({ inventory: host.inventoryLine(user), 'site.yml': site });
  expect((await project.runner(['plan', 'site.yml', '-i', 'inventory', '--out', 'release.plan'])).status).toBe(3);
  return project;
}

const has = async (host: Host, path: string) => (await host.attempt(`test -e ${path}`)).status === 0;

test('a fresh host is held to its plan, and stays locked against another user through a reboot', async () => {
  const host = await bootHost({ image: 'no-python' });
  const tasks = `
    - group: { name: app }
    - user: { name: app, group: app }
    - file: { path: /srv/app/conf, state: directory, owner: app, mode: '0750' }
    - lineinfile: { path: /srv/app/conf/app.conf, line: '{{ item }}', create: true, owner: app }
      loop: [one, two]
    - copy: { dest: /etc/systemd/system/app.service, content: "[Service]\\nExecStart=sleep 1000\\n[Install]\\nWantedBy=multi-user.target\\n" }
    - systemd: { name: app, state: started, enabled: true, daemon_reload: true }
    - reboot:
    ${WAIT}`;
  const first = await planned(host, 'deploy', playbook(tasks, { become: true }));
  const second = await planned(host, 'root', playbook('- command: touch /tmp/second'));
  const running = first.runner(APPLY);
  await Promise.race([vi.waitUntil(() => has(host, '/tmp/waiting'), PATIENCE), running.then((run) => run.succeeded())]);
  const refused = await second.runner(APPLY);
  await host.sh('touch /tmp/go');
  (await running).succeeded();
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching(/is locked by root@.* since 20/) });
  expect(await host.sh('ls -A /tmp; cat /srv/app/conf/app.conf; systemctl is-active app')).toMatch(
    /one\ntwo\nactive\n$/,
  );
  expect(await host.sh('ls -A /tmp')).not.toMatch(/runner-lock|second/);

  const claim = `echo 1 $(cut -d ' ' -f 22 /proc/1/stat) $(cut -d . -f 1 /proc/uptime) a stranger`;
  await host.sh(`${claim} | runuser -u app tee /tmp/.runner-lock.forged.0
    ${claim} >/root/claim; runuser -u app -- ln -s /root/claim /tmp/.runner-lock.linked.0`);
  (await second.runner(APPLY)).succeeded();
  await host.sh(`install -d -m 1770 -g app /run/locks; ${claim} | runuser -u app tee /run/locks/.runner-lock.member.0`);
  const inGroup = await second.runner(APPLY, { env: { RUNNER_LOCK_FOLDER: '/run/locks' } });
  expect(inGroup.stderr).toContain('is locked by a stranger');
  await host.stop();
});

test("on BusyBox, a killed holder's lock is free for a user who cannot remove its file", async () => {
  const host = await bootHost({ image: 'busybox' });
  const first = await planned(host, 'root', playbook('- raw: touch /tmp/waiting\n- pause: { seconds: 120 }'));
  const second = await planned(host, 'deploy', playbook('- command: touch /tmp/second'));
  const holder = first.start(APPLY);
  const ended = once(holder, 'exit');
  try {
    await vi.waitUntil(() => has(host, '/tmp/waiting'), PATIENCE);
    expect((await second.runner(APPLY)).stderr).toContain(`(runner apply, process ${holder.pid})`);
    expect(await has(host, '/tmp/second')).toBe(false);
  } finally {
    holder.kill('SIGKILL');
    await ended;
  }
  await vi.waitFor(async () => (await second.runner(APPLY)).succeeded(), { timeout: 30_000 });
  expect(await host.sh('ls -A /tmp')).toMatch(/runner-lock[^]*second/);
});
