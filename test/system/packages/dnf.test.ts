import { beforeAll, test } from 'vitest';
import { CHOICE_PACKAGES, CHOICES } from './dnf-choices.ts';
import { scratchProject, SYSTEM } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { expectTable, prepares, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { tiny, TinyRepository } from '../support/tiny-packages.ts';

const repository = new TinyRepository([
  ...tiny('demo', '1.0-1', '1.1-1', '2.0-1'),
  ...tiny('plug-a', '1:1.0-1'),
  ...tiny('plug-b', '1.0-1'),
  ...tiny('base', '1.0-1'),
  ...tiny('extra', '1.0-1'),
  { name: 'app', version: '1.0-1', depends: ['base'], recommends: ['extra'] },
  { name: 'mailer', version: '1.0-1', provides: ['any-mailer', 'extra'], files: { '/usr/bin/mailer': '#!/bin/sh\n' } },
  { name: 'rival', version: '1.0-1', conflicts: ['base'] },
  ...CHOICE_PACKAGES,
]);

const dnf = (args: object, keywords = {}) => ({ dnf: args, ...keywords });
const has = (name: string, stdout: string) =>
  prints(name, `rpm -qa --qf '%{NAME}-%{VERSION}\\n' | sort | xargs`, stdout);
const FILE = '/srv/tiny/base-1.0-1.noarch.rpm';

const ROWS: Row[] = [
  [
    'predict',
    dnf({ name: 'demo-1.0' }, { check_mode: true }),
    'changed',
    { results: ['Installed: demo-1.0-1.noarch'] },
  ],
  has('nothing happened', ''),
  ['install', dnf({ name: 'demo-1.0' }), 'changed', { rc: 0, results: ['Installed: demo-1.0-1.noarch'] }],
  ['again', { package: { name: 'demo', state: 'installed' } }, 'ok', { msg: 'Nothing to do', results: [] }],
  ['forms', { yum: { name: 'demo-1.*, demo.noarch, demo-0:1.0-1.noarch, demo >= 1, demo<2' } }, 'ok'],
  ['at least', { dnf5: { name: 'demo >= 1.1', exclude: 'demo-2*' } }, 'changed'],
  ['no downgrade', dnf({ name: 'demo-1.0-1' }), 'ok'],
  [
    'latest',
    dnf({ name: ['demo', 'base'], state: 'latest', update_only: true }),
    'changed',
    { results: ['Installed: demo-2.0-1.noarch', 'Removed: demo-1.1-1.noarch'] },
  ],
  ['only updates', dnf({ name: 'base', state: 'present', update_only: true }), 'ok'],
  ['downgrade', dnf({ name: 'demo-1.0-1', allow_downgrade: true }), 'changed'],
  ['predict all', dnf({ name: '*', state: 'latest' }, { check_mode: true }), 'changed'],
  ['all', dnf({ name: '*', state: 'latest' }), 'changed'],
  ['all again', dnf({ name: '*', state: 'latest' }), 'ok'],
  ['unknown', dnf({ name: ['base', 'nothing'] }), 'failed', { rc: 1, failures: ['No package nothing available.'] }],
  ['spaces', dnf({ name: 'base extra' }), 'failed', says('has spaces')],
  ['repository off', dnf({ name: 'base', disablerepo: '*' }), 'failed'],
  ['unsigned file', dnf({ name: FILE }), 'failed', says('GPG')],
  ['file', dnf({ name: FILE, disable_gpg_check: true }), 'changed'],
  ['file again', dnf({ name: FILE }), 'ok'],
  ['conflict', dnf({ name: 'rival' }), 'failed', says('conflicts')],
  ['erasing', dnf({ name: ['rival', 'plug-*', 'any-mailer'], allowerasing: true }), 'changed'],
  ['provided', dnf({ name: ['plug-*', 'any-mailer', '/usr/bin/mailer'] }), 'ok'],
  ['provided, but real', dnf({ name: 'extra' }), 'changed'],
  ['remove', dnf({ name: ['rival', 'plug-*', 'extra', 'any-mailer', 'nothing'], state: 'absent' }), 'changed'],
  ['remove again', dnf({ name: ['rival', 'plug-*', 'demo-1.0'], state: 'removed' }), 'ok'],
  ['no weak', dnf({ name: 'app', install_weak_deps: false }), 'changed'],
  ['dependency stays', dnf({ name: 'app', state: 'absent' }), 'changed'],
  has('has base', 'base-1.0 demo-2.0'),
  ['autoremove', dnf({ autoremove: true }), 'changed', { results: ['Removed: base-1.0-1.noarch'] }],
  ['download', dnf({ name: 'base', download_only: true, download_dir: '/srv/got' }), 'changed'],
  prints('downloaded', 'ls /srv/got', 'base-1.0-1.noarch.rpm'),
  ['elsewhere', dnf({ name: 'plug-a', installroot: '/srv/root', releasever: 9 }), 'changed'],
  ['elsewhere again', dnf({ name: 'plug-a', installroot: '/srv/root', releasever: 9 }), 'ok'],
  has('not here', 'demo-2.0'),
  ['refresh', dnf({ update_cache: true }), 'ok', { msg: 'Cache updated' }],
  [
    'list',
    dnf({ list: 'installed' }),
    'ok',
    { results: [{ nevra: `${SYSTEM === 'sid' ? '' : '0:'}demo-2.0-1.noarch`, yumstate: 'installed' }] },
  ],
  ['repos', dnf({ list: 'repos' }), 'ok', { results: [{ repoid: 'tiny', state: 'enabled' }] }],
  prepares(
    'hold rpm',
    `python3 -c '
import fcntl, time
file = open("/var/lib/rpm/.rpm.lock", "w"); fcntl.lockf(file, fcntl.LOCK_EX); open("/run/held", "w"); time.sleep(2)' >/dev/null 2>&1 &
    until [ -e /run/held ]; do sleep 0.05; done`,
  ),
  ['patient', dnf({ name: 'plug-a', lock_timeout: 200 }), 'changed'],
  ['facts', { package_facts: { manager: 'dnf' } }, 'ok'],
  [
    'show',
    { debug: { msg: '{{ ansible_facts.packages["plug-a"] }}' } },
    'ok',
    { msg: [{ name: 'plug-a', version: '1.0', release: '1', epoch: 1, arch: 'noarch', source: 'rpm' }] },
  ],
];

let node: PackageNode;

beforeAll(async () => {
  node = await PackageNode.dnf(repository);
});

test.for([
  ['installs, upgrades, removes and lists', ROWS],
  ['chooses among repositories, advisories, groups and streams', CHOICES],
] as const)('dnf %s', async ([, rows]) => {
  await node.reset();
  const project = scratchProject({
    inventory: node.host.inventoryLine('deploy'),
    'site.yml': tablePlaybook(rows, { become: true }),
  });
  expectTable(await project.play(['-v']), rows);
});
