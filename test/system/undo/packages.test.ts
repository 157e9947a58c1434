import { expect, test } from 'vitest';
import type { Run } from '../../support/run.ts';
import { makeKey } from '../network/support.ts';
import { playbook, scratchProject, SYSTEM, type LabHost } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { tiny, TinyRepository, writeTree } from '../support/tiny-packages.ts';

const repository = new TinyRepository([
  ...tiny('core', '1.0-1'),
  ...tiny('spare', '1.0-1'),
  ...tiny('stranger', '1.0-1'),
  ...tiny('rare', '1:1.0-1', '1:2.0-1'),
  ...tiny('moving', '1.0-1', '2.0-1', '3.0-1'),
  { name: 'lib', version: '1.0-1', provides: ['any-lib'], depends: ['core'] },
  { name: 'app', version: '1.0-1', depends: ['lib'], files: { '/etc/app/app.conf': 'default\n' } },
  { name: 'plugin', version: '1.0-1', depends: ['app'], files: { '/etc/plugin.conf': 'default\n' } },
  { name: 'later', version: '1.0-1', depends: ['any-lib'] },
  { name: 'demo', version: '1.0-1', files: { '/etc/demo.conf': 'one\n' } },
  { name: 'demo', version: '2.0-1', depends: ['core'], files: { '/etc/demo.conf': 'two\n' } },
  { name: 'old', version: '1.0-1', files: { '/etc/old/old.conf': 'default\n' } },
  {
    name: 'taker',
    version: '1.0-1',
    files: { '/usr/lib/systemd/system/taker.service': '[Service]\nExecStart=/bin/sleep infinity\n' },
    afterInstall: 'chown -R daemon /etc/taker; chmod 600 /etc/issue; systemctl start taker',
  },
  { name: 'migrator', version: '1.0-1', afterInstall: '. /etc/migration' },
  { name: 'needer', version: '1.0-1', depends: ['taker'] },
  { name: 'heir', version: '1.0-1', obsoletes: ['spare'] },
  {
    name: 'overrider',
    version: '1.0-1',
    files: { '/etc/overrider.conf': 'default\n' },
    afterInstall:
      'dpkg-statoverride --list /etc/overrider.conf || dpkg-statoverride --update --add daemon daemon 640 /etc/overrider.conf',
    onPurge: 'rm -rf /var/lib/once',
  },
  {
    name: 'once',
    version: '1.0-1',
    afterInstall: '[ -n "$2" ] || { chown daemon /etc/once.conf; mkdir -p /var/lib/once; }',
    onPurge: 'rm -rf /var/lib/once',
  },
  {
    name: 'seeder',
    version: '1.0-1',
    afterInstall: '[ -n "$2" ] || { mkdir /etc/seeder.d; echo seed >/var/lib/seeder; }',
    onPurge: 'rm -f /var/lib/seeder',
  },
  { name: 'faulty', version: '1.0-1', afterInstall: 'exit 1' },
  {
    name: 'db',
    version: '1.0-1',
    files: { '/etc/db.conf': 'default\n' },
    afterInstall:
      '/usr/sbin/useradd -r db; mkdir -p /var/lib/db; echo /bin/db >>/etc/shells; echo new >/usr/local/bin/db; echo 2 >/var/lib/older/schema; ln -sf /bin/true /etc/db.link',
    onPurge: 'rm -rf /var/lib/db',
  },
]);

const ETC = `find /etc -type f ! -name '*-' ! -name ld.so.cache -exec cksum {} + | sort -k 3; find /etc -printf '%p %m %u\\n' | sort`;

function site(host: LabHost, files = {}) {
  const project = scratchProject({ inventory: host.inventoryLine('root', 'a'), ...files });
  return {
    play: (tasks: string, keywords = {}) => {
      project.write({ 'site.yml': playbook(tasks, keywords) });
      return project.play(['--undoable']);
    },
    undo: (...flags: string[]) => project.runner(['undo', ...flags]),
  };
}

function expectLines(run: Run, status: number, lines: string[]): void {
  expect.soft(run.status, run.stdout + run.stderr).toBe(status);
  for (const line of lines) expect.soft(run.stdout).toContain(line);
}

/** A package's script gives away a file that the run wrote just before, closes an older one, and starts a service that nothing stops. */
async function expectPermissionsToGoBack({ host, manager }: PackageNode): Promise<void> {
  const { play, undo } = site(host);
  const before = await host.sh(ETC);
  const run = await play(`
    - file: { path: /etc/taker, state: directory }
    - copy: { content: mine, dest: /etc/taker/ours.conf }
    - ${manager}: { name: taker }`);
  run.succeeded();
  await host.sh(manager === 'apt' ? 'dpkg -i /srv/tiny/needer*' : 'rpm -i /srv/tiny/needer*');
  expectLines(await undo(), 2, ['left /etc/issue: a package that stays has given it its mode or owner']);
  expect(await host.sh('stat -c %U /etc/taker/ours.conf; systemctl is-active taker')).toBe('daemon\nactive\n');
  await host.sh(`${manager === 'apt' ? 'dpkg -P' : 'rpm -e'} needer`);
  expectLines(await undo(), 0, ['remove /etc/taker\n', '1 of 1 host would be wholly', 'restored /etc/issue']);
  expect(await host.sh(ETC)).toBe(before);
  expect((await host.attempt('systemctl is-active taker')).stdout).toBe('inactive\n');
}

/** The same for both managers: what came after the run survives, and so does data. */
async function expectLaterChangesToSurvive(node: PackageNode, install: string, rare: string): Promise<void> {
  const { host, manager } = node;
  const { play, undo } = site(host);
  await node.reset({ rare: '1:1.0-1', moving: '1.0-1' });
  await host.sh('mkdir -p /var/lib/older; echo 1 >/var/lib/older/schema');
  const moving = (version: string) => `moving${manager === 'apt' ? '=' : '-'}${version}`;
  (await play(`- ${manager}: { name: [app, db, rare, ${moving('2.0-1')}], state: latest }`)).succeeded();
  const index = manager === 'apt' ? `sed -i 's/^Version: 1:1.0-1/Version: 1:0.1-1/' Packages; apt-get -qq update` : ':';
  await host.sh(`${install} later ${moving('3.0-1')}; echo rows >/var/lib/db/table; cd /srv/tiny; ${index}`);
  const things = [
    '/var/lib/db',
    'user db',
    '/etc/shells',
    '/etc/db.link',
    '/usr/local/bin/db',
    '/var/lib/older/schema',
  ];
  const remainders = things.map((thing) => `cannot undo ${thing}:`);
  expectLines(await undo('--check'), 2, remainders);
  expectLines(await undo(), 2, [
    'removed package app',
    'removed package db',
    'left package lib: later needs it',
    'left package core: lib needs it',
    'left package moving: it has changed since the run',
    manager === 'apt' ? 'left package rare: no repository and no cache has its old version' : 'restored package rare',
    ...remainders,
  ]);
  await host.sh(`${rare}; ${install} ${moving('2.0-1')}; ${manager === 'apt' ? 'dpkg -P' : 'rpm -e'} later`);
  const last = await undo();
  expectLines(last, 2, ['removed package core', ...remainders, '0 of 1 host is wholly']);
  expect(last.stdout).not.toMatch(/^ {2}left /m);
  const configuration = manager === 'apt' ? { db: 'config-files' } : {};
  expect(await node.packages()).toEqual({ rare: '1:1.0-1', moving: '1.0-1', ...configuration });
  expect(await host.sh('cat /var/lib/db/table')).toBe('rows\n');
  expect((await undo()).stderr).toContain('nothing-to-undo');
}

test("a host is not called wholly back if a package's script changed data, or may have", async () => {
  const { host } = await PackageNode.apt(repository);
  const { play, undo } = site(host);
  await host.sh(`mkdir -p /data/app/db /data/app/queue; touch /data/app/db/schema /data/app/queue/job
    echo 'echo 2 >/data/app/db/schema; rm -f /data/app/queue/job' >/etc/migration`);
  (await play('- apt: { name: migrator }')).succeeded();
  expectLines(await undo(), 2, ['cannot undo /data/app/db/schema:', 'cannot undo /data/app/queue/:', '0 of 1 host']);
  await host.sh(`: >/etc/migration; printf '#!/bin/sh\\n[ "$2" != find ] || exit 124; exec /usr/bin/timeout "$@"' >/usr/local/bin/timeout
    chmod +x /usr/local/bin/timeout`);
  (await play('- apt: { name: migrator }')).succeeded();
  expectLines(await undo(), 2, ['cannot undo data on local disks: there was too much to search', '0 of 1 host']);
});

test('a playbook works again after an undo, though its packages set up only at their first installation', async () => {
  const node = await PackageNode.apt(repository);
  const { host } = node;
  const { play, undo } = site(host);
  const tasks = `
    - { copy: { content: mine, dest: '/etc/{{ item }}.conf', mode: '600' }, loop: [overrider, once] }
    - apt: { name: [overrider, once] }
    - apt: { name: seeder }
    - copy: { content: mine, dest: /etc/seeder.d/mine }`;
  const owners = () => host.sh(`stat -c '%U %a' /etc/overrider.conf /etc/once.conf`);
  await host.sh('dpkg-statoverride --add daemon daemon 600 /etc/unrelated');
  (await play(tasks)).succeeded();
  expect(await owners()).toBe('daemon 640\ndaemon 600\n');
  await host.sh('echo rows | tee /var/lib/once/table >/var/lib/seeder');
  expectLines(await undo(), 2, ['removed /etc/overrider.conf', 'removed /etc/once.conf']);
  expect(await node.packages()).toEqual({ overrider: 'config-files', once: 'config-files', seeder: 'config-files' });
  expect(await host.sh('dpkg --audit; dpkg-statoverride --list "/etc/*"')).toBe('daemon daemon 600 /etc/unrelated\n');
  (await play(tasks)).succeeded();
  expect(await owners()).toBe('daemon 640\ndaemon 600\n');
  expect(await host.sh('cat /var/lib/once/table /var/lib/seeder')).toBe('rows\nrows\n');
});

test('apt: packages, marks, answers and sources go back', async () => {
  const node = await PackageNode.apt(repository);
  const { host } = node;
  const { play, undo } = site(host);
  await node.reset({ demo: '1.0-1', old: '1.0-1', spare: '1.0-1', moving: '1.0-1' });
  await host.sh(`apt-mark auto demo old spare; apt-mark hold moving; echo mine | tee /etc/old/old.conf >/etc/demo.conf
    echo 'demo demo/known string before' | debconf-set-selections -u`);
  const snapshot = () =>
    host.sh(
      `dpkg -l; apt-mark showauto; debconf-show demo; apt-cache pkgnames demo; cat /var/cache/debconf/passwords.dat; ${ETC}`,
    );
  const before = await snapshot();
  const run = await play(`
    - debconf: { name: demo, question: demo/known, vtype: string, value: after }
    - debconf: { name: demo, question: demo/new, vtype: password, value: hunter2 }
    - dpkg_selections: { name: moving, selection: install }
    - packages: { install: [moving=2.0-1], upgrade: [moving=2.0-1] }
    - apt: { name: [app, spare] }
    - apt: { name: plugin }
    - apt: { name: demo, state: latest, policy_rc_d: 101 }
    - dpkg_selections: { name: app, selection: hold }
    - copy: { content: edited, dest: /etc/app/app.conf }
    - apt: { name: old, state: absent, purge: true }
    - { apt: { name: faulty }, ignore_errors: true }
    - apt_repository: { repo: 'deb [trusted=yes] file:/srv/tiny ./', state: absent }`);
  run.succeeded();
  expectLines(await undo('--check'), 2, [
    'remove package lib',
    'restore /etc/old/old.conf',
    "then refresh apt's",
    'leave package demo: no repository and no cache has its old version, 1.0-1, unless the sources that come back do',
  ]);
  expectLines(await undo(), 0, ['removed package core', 'restored package demo', 'restored debconf answer demo/known']);
  expect(await snapshot()).toBe(before);

  await expectPermissionsToGoBack(node);
  await expectLaterChangesToSurvive(
    node,
    'apt-get -qy --allow-downgrades install',
    'cp /srv/tiny/rare_1.0-1.deb /var/cache/apt/archives/rare_1%3a1.0-1_all.deb',
  );

  // Another program installs a package while the run waits for its lock.
  const hold = `open(F, ">>", "/var/lib/dpkg/lock-frontend"); $lock = pack("s s x28", 1, 0); fcntl(F, 6, $lock) or die;
    print "held\\n"; close STDOUT; select(undef, undef, undef, 0.1) until glob("/var/lib/runner-undo-0/*/*.entry");
    system("DPKG_FRONTEND_LOCKED=1 dpkg -i /srv/tiny/stranger_1.0-1.deb >/dev/null")`;
  await host.sh(`mkdir /etc/app; echo default >/etc/app/app.conf
    (perl -e '${hold}' 2>/dev/null &) | head -n 1`);
  (await play('- apt: { name: app }\n- apt: { name: db, state: absent, purge: true }')).succeeded();
  expectLines(await undo(), 2, [
    'cannot undo package stranger: it changed while the task ran',
    'cannot undo the configuration of package app',
    'cannot undo the data of package db',
    'restored /etc/db.conf',
  ]);
  expect(await node.packages()).toEqual({ rare: '1:1.0-1', moving: '1.0-1', stranger: '1.0-1', app: 'config-files' });
  expect(await host.sh('cat /etc/app/app.conf')).toBe('default\n');
}, 400_000);

test('dnf: packages, their reasons, keys and repositories go back', async () => {
  const [node, oldKey, newKey] = await Promise.all([PackageNode.dnf(repository), makeKey(), makeKey()]);
  const { host } = node;
  const { play, undo } = site(host);
  writeTree(host.root, { '/root/old': oldKey.armored, '/root/new': newKey.armored, '/etc/plugin.conf': 'mine\n' });
  const [dnf, asDependency] = SYSTEM === 'sid' ? ['dnf5', 'dependency'] : ['dnf', 'remove'];
  await host.sh(`${dnf} -qy install demo-1.0 old && rpm -i /srv/tiny/spare* && ${dnf} -qy mark ${asDependency} old && rpm --import /root/old
    echo mine | tee /etc/old/old.conf >/etc/demo.conf`);
  const snapshot = () => host.sh(`rpm -qa | sort; ${dnf} -q repoquery --userinstalled; ${ETC}`);
  const before = await snapshot();
  const run = await play(`
    - rpm_key: { key: /root/new }
    - rpm_key: { key: /root/old, state: absent }
    - yum_repository: { name: more, description: More, baseurl: 'file:///srv/tiny', gpgcheck: false }
    - dnf: { name: demo, state: latest, update_cache: true }
    - dnf: { name: [plugin, heir] }
    - dnf: { name: old, state: absent }`);
  run.succeeded();
  expectLines(await undo(), 0, ['remove package core', 'restored package demo', 'restored package spare']);
  expect(await snapshot()).toBe(before);

  await host.sh('rpm -e gpg-pubkey');
  await expectPermissionsToGoBack(node);
  await expectLaterChangesToSurvive(node, `${dnf} -qy install`, ':');
}, 400_000);
