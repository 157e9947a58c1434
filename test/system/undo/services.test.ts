import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, SYSTEM } from '../support/lab.ts';
import { writeTree } from '../support/tiny-packages.ts';

const unit = (name: string) => `[Service]
ExecStartPre=/bin/sh -c 'echo start $(cat /etc/demo.conf) >>/run/${name}.log; ! grep -q ${name} /etc/demo.conf'
ExecStart=/bin/sleep infinity
ExecReload=/bin/sh -c 'echo reload $(cat /etc/demo.conf) >>/run/${name}.log'
[Install]
WantedBy=multi-user.target
Alias=${name}-alias.service
`;

/** It stops slowly, and fails if the configuration that it started with has gone by then. */
const PART = `[Unit]
PartOf=started.service
Before=started.service
[Service]
ExecStart=/bin/sleep infinity
ExecStop=/bin/sh -c 'sleep 3; grep -q broken /etc/demo.conf'
[Install]
WantedBy=started.service
`;

const INIT_SCRIPT = `#!/bin/sh
### BEGIN INIT INFO
# Provides: old
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in start) cp /etc/demo.conf /run/old.on ;; stop) rm -f /run/old.on ;; status) [ -e /run/old.on ] || exit 3 ;; esac
`;

const RUNNING = ['restarted', 'reloaded', 'stopped', 'broken', 'cycled', 'halted'];
const UNITS = [...RUNNING, 'started', 'revived'];

test('services go back, each once and after their files, unless somebody has changed them since', async () => {
  const host = await bootHost();
  writeTree(host.root, {
    ...Object.fromEntries(UNITS.map((name) => [`/lib/systemd/system/${name}.service`, unit(name)])),
    '/lib/systemd/system/part.service': PART,
    '/etc/init.d/old': INIT_SCRIPT,
    '/etc/demo.conf': 'old',
  });
  // Sid's systemd no longer runs init scripts.
  const runsScripts = SYSTEM !== 'sid';
  await host.sh(
    `systemctl enable part; systemctl enable --now ${RUNNING.join(' ')}; ${runsScripts ? 'service old' : '/etc/init.d/old'} start`,
  );
  const snapshot = () =>
    host.sh(`systemctl is-active ${UNITS.join(' ')} fresh part; systemctl show -p Description restarted; cat /run/old.on
      find /etc/systemd/system /etc/rc?.d -printf '%p %l\\n' | sort`);
  const before = await snapshot();
  const project = scratchProject({
    inventory: host.inventoryLine(),
    'fresh.service': unit('fresh'),
    'reload.yml': playbook('- systemd: { daemon_reload: true }'),
    'site.yml': playbook(`
      - service: { name: cycled, state: stopped }
      - service: { name: restarted, state: reloaded }
      - copy: { content: broken, dest: /etc/demo.conf }
      - copy: { src: fresh.service, dest: /etc/systemd/system/ }
      - lineinfile: { path: /lib/systemd/system/restarted.service, line: "[Unit]\\nDescription=new" }
      - systemd: { name: fresh, state: started, enabled: true, daemon_reload: true }
      - systemd: { name: stopped, state: stopped, enabled: false, masked: true }
      - service: { name: started, state: started, enabled: true }
      - service: { name: "{{ item }}", state: restarted }
        loop: [restarted, restarted-alias, started-alias, fresh, cycled, halted, revived]
      - service: { name: revived, state: stopped }
      - service: { name: reloaded, state: reloaded }
      - service: { name: old, state: restarted, enabled: true, use: sysvinit }
        when: ${runsScripts}
      - service: { name: broken, state: restarted }`),
  });
  (await project.runner(['play', 'reload.yml', '-i', 'inventory', '--undoable'])).succeeded();
  expect(await host.sh('ls /var/lib')).not.toContain('runner-undo');

  expect((await project.play(['--undoable'])).stdout).toContain('Unable to restart service broken');
  await host.sh('systemctl stop halted; systemctl start revived; rm /run/*.log');
  const first = await project.runner(['undo']);
  expect(first.status, first.stdout).toBe(2);
  for (const line of [
    'then restart restarted',
    'then reloaded reloaded',
    'then started stopped',
    'then restarted broken',
    'halted: it has been stopped since the run',
    'revived running state: it has been started since the run',
  ])
    expect(first.stdout).toContain(line);
  expect(await host.sh('cd /run; grep . *.log; systemctl is-active halted revived; true')).toBe(
    'broken.log:start old\ncycled.log:start old\nreloaded.log:reload old\nrestarted.log:start old\nstopped.log:start old\ninactive\nactive\n',
  );

  await host.sh('systemctl start halted; systemctl stop revived');
  (await project.runner(['undo'])).succeeded();
  expect(await snapshot()).toBe(before);
});

test('a running service is not restarted while every change is left', async () => {
  const host = await bootHost();
  writeTree(host.root, { '/lib/systemd/system/web.service': unit('web'), '/etc/demo.conf': 'old' });
  await host.sh('systemctl start web');
  const project = scratchProject({
    inventory: host.inventoryLine(),
    'site.yml': playbook(`
      - file: { path: /etc/demo.conf, mode: '600' }
      - copy: { content: new, dest: /etc/demo.conf }
      - file: { path: /etc/demo.d, state: directory }
      - systemd: { name: web, state: restarted, daemon_reload: true }`),
  });
  (await project.play(['--undoable'])).succeeded();
  await host.sh('printf edited | tee /etc/demo.d/theirs >/etc/demo.conf; : >/run/web.log');
  for (const flags of [['--check'], []]) {
    const { status, stdout } = await project.runner(['undo', ...flags]);
    expect(status).toBe(2);
    expect(stdout).toContain('leave /etc/demo.conf');
    expect(stdout).not.toMatch(/^ {2}(?!leave|left)/m);
  }
  expect(await host.sh('cat /run/web.log; printf new >/etc/demo.conf')).toBe('');
  expect((await project.runner(['undo', '--check'])).stdout).toContain('then restart web');
  await project.runner(['undo']);
  expect(await host.sh('cat /run/web.log')).toBe('start old\n');
});
