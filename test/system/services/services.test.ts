import { expect, test } from 'vitest';
import { bootHost, scratchProject, SYSTEM, type LabHost } from '../support/lab.ts';
import { expectTable, fieldsOf, prepares, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { writeTree } from '../support/tiny-packages.ts';

const INIT_SCRIPT = `#!/bin/sh
### BEGIN INIT INFO
# Provides: old
# Required-Start:
# Required-Stop:
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
[ $1 = status ] || echo "$*" >>/tmp/old.log
case $1 in start) touch /tmp/old.on ;; stop) rm -f /tmp/old.on ;; status) [ -e /tmp/old.on ] || exit 3 ;; *) exit 2 ;; esac
`;

const FILES = {
  '/lib/systemd/system/demo.service':
    '[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=/bin/sleep infinity\nExecReload=/bin/touch /run/reloaded\n[Install]\nWantedBy=multi-user.target\n',
  '/lib/systemd/system/faulty.service': '[Service]\nType=oneshot\nExecStart=/bin/false\n',
  '/usr/lib/systemd/user/mine.service':
    '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=default.target\n',
  '/srv/outside.service': '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n',
  '/etc/init.d/old': INIT_SCRIPT,
};

const CHECK = { check_mode: true };
const systemd = (args: object, keywords = {}) => ({ systemd: { name: 'demo', ...args }, ...keywords });
const service = (args: object, keywords = {}) => ({ service: { name: 'old', ...args }, ...keywords });

function projectFor(host: LabHost, rows: Row[]) {
  writeTree(host.root, FILES);
  return scratchProject({ inventory: host.inventoryLine(), 'site.yml': tablePlaybook(rows) });
}

const AS_ANSIBLE: Row[] = [
  ['reload', { systemd: { daemon_reload: true } }, 'ok', { name: null, status: {} }],
  ['predict', systemd({ state: 'started', enabled: true }, CHECK), 'changed'],
  [
    'start',
    { service: { name: 'demo', state: 'started', enabled: true, daemon_reload: true } },
    'changed',
    { name: 'demo', state: 'started', enabled: true, status: { ActiveState: 'inactive', UnitFileState: 'disabled' } },
  ],
  ['again', systemd({ state: 'started', enabled: true }), 'ok', { status: { ActiveState: 'active' } }],
  ['only look', systemd({}), 'ok', { status: { SubState: 'running' } }],
  ['restart', { systemd_service: { unit: 'demo.service', state: 'restarted' } }, 'changed', { state: 'started' }],
  ['reloaded', systemd({ state: 'reloaded' }), 'changed', { state: 'started' }],
  ['stop', systemd({ state: 'stopped', masked: true }), 'changed', { state: 'stopped' }],
  ['stop again', systemd({ state: 'stopped', masked: true, enabled: false }), 'ok', { enabled: false }],
  ['masked', systemd({ state: 'started' }), 'failed', says('Unable to start service demo')],
  ['unmask', systemd({ masked: false, enabled: false }), 'changed', { enabled: false }],
  prints('state', 'ls /run/reloaded; systemctl is-enabled demo; pgrep -x sleep; true', '/run/reloaded\ndisabled'),
  ['alias', service({ name: 'sshd', state: 'started', enabled: true }), 'ok', { enabled: true }],
  ['predict disabling an alias', service({ name: 'sshd', enabled: false }, CHECK), 'changed'],
  ['by path', systemd({ name: '/srv/outside.service', enabled: true }), 'changed'],
  ['static', systemd({ name: 'faulty', enabled: true }), 'ok'],
  ['faulty', systemd({ name: 'faulty', state: 'started' }), 'failed', says('Unable to start service faulty')],
  [
    'missing',
    service({ name: 'none', state: 'stopped' }),
    'failed',
    { msg: 'Could not find the requested service none: host' },
  ],
  ['glob', systemd({ name: 'de*', state: 'started' }), 'failed'],
  ['global', systemd({ name: 'mine', scope: 'global', enabled: true }), 'changed'],
  ['global again', systemd({ name: 'mine', scope: 'global', enabled: true }), 'ok'],
  // Sid's systemd no longer runs init scripts.
  ['script', service({ state: 'started', enabled: true }), SYSTEM === 'sid' ? 'failed' : 'changed'],
  ['script again', service({ state: 'started', enabled: true }), SYSTEM === 'sid' ? 'failed' : 'ok'],
  ['facts', { service_facts: {} }, 'ok'],
  ['show', { debug: { var: 'ansible_facts.services' } }, 'ok'],
];

test('service, systemd and service_facts give what Ansible gives', async () => {
  const [first, second] = await Promise.all([bootHost(), bootHost()]);
  const project = projectFor(second, AS_ANSIBLE);
  const [ours, theirs] = await Promise.all([projectFor(first, AS_ANSIBLE).play(['-v']), project.ansible(['-v'])]);
  expectTable(theirs, AS_ANSIBLE);
  expectTable(ours, AS_ANSIBLE);
  for (const [name] of AS_ANSIBLE) expect.soft(fieldsOf(ours, name), name).toEqual(fieldsOf(theirs, name));
  const properties = (run: typeof ours) => Object.keys(run.task('again').result?.status ?? {}).sort();
  expect(properties(ours)).toEqual(properties(theirs));
  const services = (run: typeof ours) =>
    // Those of login sessions come and go.
    Object.entries(run.task('show').result?.['ansible_facts.services'] ?? {}).filter(
      ([name]) => !/^user.*@\d/.test(name),
    );
  expect(Object.fromEntries(services(ours))).toEqual(Object.fromEntries(services(theirs)));
  expect(services(ours)).toContainEqual(['cron', { name: 'cron', source: 'sysv', state: 'running' }]);
  await Promise.all([first.stop(), second.stop()]);
});

test('service runs SysV scripts where there is no systemd', async () => {
  const rows: Row[] = [
    prepares('hide systemd', 'mv /run/systemd/system /run/systemd/hidden; ln -sf /bin/true /usr/sbin/init'),
    ['predict', service({ state: 'started', enabled: true }, CHECK), 'changed'],
    [
      'start',
      service({ state: 'started', enabled: true }),
      'changed',
      { name: 'old', state: 'started', enabled: true },
    ],
    ['again', service({ state: 'started', enabled: true }), 'ok'],
    ['restart', service({ state: 'restarted', arguments: 'eth0' }), 'changed'],
    ['cannot reload', service({ state: 'reloaded' }), 'failed', says('Unable to reload service old')],
    ['stop', service({ state: 'stopped', enabled: false }), 'changed'],
    ['stop again', service({ state: 'stopped', enabled: false }), 'ok'],
    ['pattern found', service({ state: 'started', pattern: 'sshd' }), 'ok'],
    ['pattern not found', service({ state: 'stopped', pattern: 'no such process' }), 'ok'],
    prints('log', 'cat /tmp/old.log; ls /etc/rc2.d | grep old', 'start\nstop eth0\nstart eth0\nreload\nstop\nK01old'),
    ['missing', service({ name: 'none', state: 'started' }), 'failed', says('Could not find the requested service')],
    ['no masks', service({ masked: true }), 'failed', says('need systemd')],
  ];
  const host = await bootHost({ image: 'no-python' });
  expectTable(await projectFor(host, rows).play(['-v']), rows);
  await host.stop();
});

test('service and service_facts work with OpenRC', async () => {
  const rc = (args: object, keywords = {}) => service({ name: 'modern', ...args }, keywords);
  const rows: Row[] = [
    prepares(
      'hide systemd',
      'mv /run/systemd/system /run/systemd/hidden; mkdir -p /run/openrc; (cd /run/openrc; mkdir exclusive starting started stopping inactive wasinactive failed hotplugged daemons options scheduled tmp); echo default >/run/openrc/softlevel',
    ),
    ['predict', rc({ state: 'started', enabled: true }, CHECK), 'changed'],
    ['start', rc({ state: 'started', enabled: true }), 'changed'],
    ['again', rc({ state: 'started', enabled: true }), 'ok'],
    ['other runlevel', rc({ enabled: true, runlevel: 'boot' }), 'changed'],
    ['restart', rc({ state: 'restarted' }), 'changed'],
    ['facts', { service_facts: {} }, 'ok'],
    [
      'show',
      { debug: { msg: '{{ ansible_facts.services.modern }}' } },
      'ok',
      { msg: { name: 'modern', runlevels: ['boot', 'default'], state: 'started', source: 'openrc' } },
    ],
    ['stop', rc({ state: 'stopped', enabled: false }), 'changed'],
    ['stop again', rc({ state: 'stopped', enabled: false }), 'ok'],
    prints('log', 'cat /tmp/modern.log; ls /etc/runlevels/*/modern', 'up\ndown\nup\ndown\n/etc/runlevels/boot/modern'),
    ['no runlevel', rc({ enabled: true, runlevel: 'none' }), 'failed', says('Unable to enable service modern')],
  ];
  const host = await bootHost({ image: 'no-python' });
  // Installing it would make it the init system, in place of the one that the host is running.
  await host.sh(`cd /srv/repo; mkdir -p /etc/runlevels/boot /etc/runlevels/default
    for deb in openrc_* librc1* libeinfo1_*; do dpkg-deb --fsys-tarfile $deb | tar -xC / --keep-directory-symlink; done`);
  writeTree(host.root, {
    '/etc/init.d/modern':
      '#!/sbin/openrc-run\nstart() { echo up >>/tmp/modern.log; }\nstop() { echo down >>/tmp/modern.log; }\n',
  });
  expectTable(await projectFor(host, rows).play(['-v']), rows);
  await host.stop();
});
