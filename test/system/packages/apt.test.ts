import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { serve } from '../../support/serve.ts';
import { bootHost, CONTROLLER_ADDRESS, scratchProject } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { expectTable, fieldsOf, prepares, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { tiny, TinyRepository } from '../support/tiny-packages.ts';

const repository = new TinyRepository([
  ...tiny('demo', '1.0-1', '1.1-1', '2.0-1'),
  ...tiny('plug-a', '1.0-1'),
  ...tiny('plug-b', '1.0-1'),
  ...tiny('lower', '1.0-1'),
  ...tiny('extra', '1.0-1'),
  { name: 'app', version: '1.0-1', depends: ['lower'], recommends: ['extra'] },
  { name: 'conf', version: '1.0-1', files: { '/etc/conf.conf': 'a\n' } },
  { name: 'mailer', version: '1.0-1', provides: ['any-mailer'] },
  { name: 'rival', version: '1.0-1', conflicts: ['lower'] },
  { name: 'needy', version: '1.0-1', depends: ['nowhere'] },
  { name: 'faulty', version: '1.0-1', afterInstall: 'exit 3' },
  { name: 'asker', version: '1.0-1', afterInstall: '/usr/sbin/policy-rc.d; echo $? $DEBIAN_FRONTEND >/run/asked' },
]);

let node: PackageNode;

beforeAll(async () => {
  node = await PackageNode.apt(repository);
});

const apt = (args: object, keywords = {}) => ({ apt: args, ...keywords });
const has = (name: string, names: string, stdout: string) =>
  prints(name, `dpkg-query -W -f '\${Package} \${Version} \${db:Status-Status};' ${names} 2>/dev/null; true`, stdout);
const CHECK = { check_mode: true };

function projectFor(rows: Row[], target = node) {
  return scratchProject({
    inventory: target.host.inventoryLine('deploy'),
    'site.yml': tablePlaybook(rows, { become: true }),
  });
}

const AS_ANSIBLE: Row[] = [
  ['predict', apt({ name: 'demo=1.0-1' }, CHECK), 'changed'],
  ['install', apt({ name: 'demo=1.0-1' }), 'changed', { cache_updated: false }],
  ['again', { package: { name: ['demo'], state: 'present' } }, 'ok'],
  ['version glob', apt({ name: 'demo=1.*' }), 'changed'],
  ['at least, met', apt({ name: 'demo>=1.0' }), 'ok'],
  ['at least', apt({ pkg: 'demo>=1.5' }), 'changed'],
  ['latest', apt({ name: 'demo', state: 'latest', cache_valid_time: 1_000_000_000 }), 'ok'],
  ['downgrade refused', apt({ name: 'demo=1.0-1' }), 'failed', { rc: 100 }],
  ['downgrade', apt({ name: 'demo=1.0-1', allow_downgrade: true }), 'changed'],
  ['upgrade', apt({ upgrade: true }), 'changed'],
  ['upgrade again', apt({ upgrade: 'dist' }), 'ok'],
  ['unknown', apt({ name: 'nothing' }), 'failed', { msg: "No package matching 'nothing' is available" }],
  ['only upgrade', apt({ name: 'lower', only_upgrade: true, state: 'latest' }), 'ok'],
  ['glob, virtual', apt({ name: 'plug-*,any-mailer,app,conf', install_recommends: false }), 'changed'],
  ['glob, virtual again', apt({ name: ['plug-*', 'any-mailer'] }), 'ok'],
  ['remove', apt({ name: ['app', 'conf', 'plug-b', 'nothing'], state: 'absent' }), 'changed'],
  ['remove again', apt({ name: 'conf', state: 'absent' }), 'ok'],
  ['purge', apt({ name: 'conf', state: 'absent', purge: true }), 'changed'],
  ['autoremove', apt({ autoremove: true }), 'changed'],
  ['deb', apt({ deb: '/srv/tiny/app_1.0-1.deb' }), 'changed'],
  ['deb again', apt({ deb: '/srv/tiny/app_1.0-1.deb' }), 'ok'],
  ['older deb', apt({ deb: '/srv/tiny/demo_1.0-1.deb' }), 'failed', { msg: 'A later version is already installed' }],
  ['a dependency by name', apt({ name: 'lower' }), 'ok'],
  prints('is no longer automatic', 'apt-mark showauto lower', ''),
  ['predict refresh', apt({ update_cache: true }, CHECK), 'changed', { cache_updated: true }],
];

test('apt gives what Ansible gives', async () => {
  const twin = await PackageNode.apt(repository);
  const [ours, theirs] = await Promise.all([
    projectFor(AS_ANSIBLE).play(['-v']),
    projectFor(AS_ANSIBLE, twin).ansible(['-v']),
  ]);
  expectTable(theirs, AS_ANSIBLE);
  expectTable(ours, AS_ANSIBLE);
  for (const [name] of AS_ANSIBLE) expect.soft(fieldsOf(ours, name), name).toEqual(fieldsOf(theirs, name));
  const expected = { app: '1.0-1', lower: '1.0-1', demo: '2.0-1', mailer: '1.0-1', 'plug-a': '1.0-1' };
  expect(await Promise.all([node.packages(), twin.packages()])).toEqual([expected, expected]);
  await twin.host.stop();
});

test('apt heeds its other arguments, and fails clearly', async () => {
  await node.reset({ demo: '1.0-1' });
  const url = await serve(
    (request, response) =>
      request.url === '/get?id=1'
        ? response.end(fs.readFileSync(node.host.path('/srv/tiny/plug-a_1.0-1.deb')))
        : response.writeHead(404).end(),
    CONTROLLER_ADDRESS,
  );
  const rows: Row[] = [
    ['predict', apt({ name: ['demo', 'app'], state: 'latest' }, { ...CHECK, diff: true }), 'changed'],
    ['predict removal', apt({ name: 'demo', state: 'absent' }, CHECK), 'changed'],
    has('nothing happened', 'demo app', 'demo 1.0-1 installed;'),
    prepares('hold', 'apt-mark hold demo'),
    ['held', apt({ name: 'demo', state: 'latest' }), 'failed', says('Held packages')],
    ['held back', apt({ name: '*', state: 'latest' }), 'ok'],
    ['held, changed', apt({ name: 'demo:native=1.1-1', allow_change_held_packages: true }), 'changed'],
    ['too old', apt({ name: 'demo>=3' }), 'failed', { msg: 'no available installation candidate for demo>=3' }],
    ['no regular expression', apt({ name: 'dem.' }), 'failed', says('No package matching')],
    ['no option', apt({ name: '--purge' }), 'failed', says('invalid package spec')],
    ['no shell', apt({ name: 'a; touch /run/injected' }), 'failed', says('No package matching')],
    ['no release', apt({ name: 'lower', default_release: 'nowhere' }), 'failed', says('nowhere')],
    ['recommends', apt({ name: 'app', install_recommends: true }), 'changed'],
    has('has extra', 'extra', 'extra 1.0-1 installed;'),
    ['would remove', apt({ name: 'rival', fail_on_autoremove: true }), 'failed', says('remove is disabled')],
    ['conflicting deb', apt({ deb: '/srv/tiny/rival_1.0-1.deb' }), 'failed', says('Conflicts with')],
    ['missing deb', apt({ deb: '/srv/none.deb' }), 'failed', says('Unable to install package')],
    ['url', apt({ deb: `${url}/get?id=1` }), 'changed'],
    ['url again', apt({ deb: `${url}/get?id=1` }), 'ok'],
    ['bad url', apt({ deb: `${url}/none.deb` }), 'failed', says('404')],
    prepares('break', 'dpkg --force-depends -r lower'),
    ['fixed', apt({ state: 'fixed' }), 'changed'],
    ['fixed again', apt({ state: 'fixed' }), 'ok'],
    prepares('own policy', `printf '#!/bin/sh\\nexit 7\\n' >/usr/sbin/policy-rc.d; chmod 755 /usr/sbin/policy-rc.d`),
    ['policy', apt({ name: 'asker', policy_rc_d: 101 }), 'changed'],
    prints('policy was lent', 'cat /run/asked; /usr/sbin/policy-rc.d; echo $?', '101 noninteractive\n7'),
    ['faulty', apt({ name: 'faulty' }), 'failed', { rc: 100 }],
    ['remove faulty', apt({ name: 'faul*', state: 'absent' }), 'changed'],
    ['not root', apt({ name: 'conf' }, { become: false }), 'failed', says('are you root')],
    prepares(
      'offer a source',
      `printf 'Package: src\\nBinary: src\\nVersion: 1\\nArchitecture: all\\nBuild-Depends: plug-b\\nFiles:\\n %032d 0 src_1.dsc\\n' 0 >/srv/tiny/Sources
      echo 'deb-src [trusted=yes] file:/srv/tiny ./' >>/etc/apt/sources.list
      echo 'APT::Build-Essential "dpkg";' >/etc/apt/apt.conf.d/essential`,
    ),
    ['build-dep', apt({ name: 'src', state: 'build-dep', update_cache: true }), 'changed'],
    ['build-dep again', apt({ name: 'src', state: 'build-dep' }), 'ok'],
    has('has plug-b', 'plug-b', 'plug-b 1.0-1 installed;'),
    ['unmet deb', apt({ deb: '/srv/tiny/needy_1.0-1.deb' }), 'failed', { rc: 100 }],
    ['forced deb', apt({ deb: '/srv/tiny/needy_1.0-1.deb', force: true }), 'changed'],
    ['remove needy', apt({ name: 'needy', state: 'absent' }), 'changed'],
    ['clean', apt({ clean: true }), 'changed'],
    ['autoclean', apt({ autoclean: true }), 'ok'],
    prepares('forget', 'rm -rf /var/lib/apt/lists/_*; touch -d 2001-01-01 /var/lib/apt/lists'),
    ['refresh', apt({ name: 'conf', cache_valid_time: 3600 }), 'changed', { cache_updated: true }],
    ['fresh enough', apt({ update_cache: true, cache_valid_time: 3600 }), 'ok', { cache_updated: false }],
    prepares('dead source', `echo 'deb ${url}/none ./' >/etc/apt/sources.list.d/dead.list`),
    ['dead', apt({ update_cache: true, update_cache_retries: 1 }), 'failed', says('Failed to update apt cache')],
    prepares('revive', 'rm /etc/apt/sources.list.d/dead.list'),
    ['another manager', { package: { name: 'demo', use: 'nonesuch' } }, 'failed', says('nonesuch')],
    ['by variable', { package: { name: 'demo' }, vars: { ansible_package_use: 'dnf' } }, 'failed', says('rpm')],
    ['passed on', { package: { name: 'conf', state: 'absent', purge: true } }, 'changed'],
    ['not passed on', { package: { name: 'conf', enablerepo: 'x' } }, 'failed', says('enablerepo')],
  ];
  const run = await projectFor(rows).play(['-v']);
  expectTable(run, rows);
  expect(run.stdout).toMatch(/^-demo 1.0-1\n\+app 1.0-1\n\+demo 2.0-1\n\+extra 1.0-1\n\+lower 1.0-1$/m);
  expect((await node.host.attempt('ls /run/injected')).status).not.toBe(0);
});

test('apt registers the diff that Ansible does', async () => {
  const project = projectFor([
    // apt-get prints one line fewer on a host without this file.
    prepares('same start', 'touch /var/lib/apt/extended_states'),
    ['install', apt({ name: 'app' }, { register: 'installed', diff: true }), 'changed'],
    ['remove', apt({ name: ['app', 'lower', 'extra'], state: 'absent' }, { register: 'removed' }), 'changed'],
    ['show', { debug: { msg: '{{ [installed.diff, removed.diff] }}' } }, 'ok'],
  ]);
  await node.reset();
  const ours = (await project.play()).task('show').result;
  expect(ours).toEqual({ msg: [{ prepared: expect.stringContaining('newly installed') }, {}] });
  expect(ours).toEqual((await project.ansible()).task('show').result);
});

test('apt waits for a lock until its timeout', async () => {
  await node.reset();
  const hold = (file: string) =>
    `rm -f /run/held /run/release; python3 -c '
import fcntl, os, time
file = open("${file}", "w"); fcntl.lockf(file, fcntl.LOCK_EX); open("/run/held", "w")
while not os.path.exists("/run/release"): time.sleep(0.05)
time.sleep(1)' >/dev/null 2>&1 &
    until [ -e /run/held ]; do sleep 0.05; done`;
  const rows: Row[] = [
    prepares('hold dpkg', hold('/var/lib/dpkg/lock-frontend')),
    ['impatient', apt({ name: 'demo', lock_timeout: 0 }), 'failed', says('lock')],
    prepares('release dpkg soon', 'touch /run/release'),
    ['patient', apt({ name: 'demo' }), 'changed'],
    prepares('hold the indexes', `${hold('/var/lib/apt/lists/lock')}; touch /run/release`),
    ['patient refresh', apt({ name: 'lower', update_cache: true, update_cache_retries: 1 }), 'changed'],
  ];
  expectTable(await projectFor(rows).play(['-v']), rows);
});

test('package works on a fresh image that has neither indexes nor Python', async () => {
  const host = await bootHost({ image: 'no-python' });
  const rows: Row[] = [
    ['told not to refresh', apt({ name: 'hello', update_cache: false }), 'failed', says('No package matching')],
    ['install', { package: { name: 'hello' } }, 'changed'],
    prints('works', 'hello', 'Hello, world!'),
  ];
  const project = scratchProject({ inventory: host.inventoryLine(), 'site.yml': tablePlaybook(rows) });
  expectTable(await project.play(['-v']), rows);
  await host.stop();
});

test('package_facts gives what Ansible gives', async () => {
  await node.reset({ demo: '1.0-1', conf: '1.0-1' });
  await node.host.sh(
    `dpkg -r conf && cd /srv/tiny && apt-ftparchive -o APT::FTPArchive::Release::Origin='Tiny Inc' release . >/tmp/Release
     mv /tmp/Release . && apt-get -qq update`,
  );
  const project = projectFor([
    ['gather', { package_facts: {} }, 'ok'],
    ['show', { debug: { var: 'ansible_facts.packages' } }, 'ok'],
    ['none', { package_facts: { manager: 'rpm' } }, 'failed'],
  ]);
  const [ours, theirs] = await Promise.all([project.play(['--check']), project.ansible()]);
  expect(ours.statuses()).toEqual({ gather: 'ok', show: 'ok', none: 'failed' });
  expect(ours.task('show').result).toEqual(theirs.task('show').result);
  expect(ours.task('show').result).toMatchObject({ 'ansible_facts.packages': { demo: [{ origin: 'Tiny Inc' }] } });
});
