// Tasks on which the commands of dnf 4 and dnf5 differ from each other, or from the library that Ansible uses.
import { prepares, prints, type Row } from '../../support/task-table.ts';
import { SYSTEM } from '../support/lab.ts';
import { tiny, type TinyPackage } from '../support/tiny-packages.ts';

export const CHOICE_PACKAGES: TinyPackage[] = [
  ...tiny('plain', '1.0-1', '2.0-1'),
  ...tiny('mended', '1.0-1'),
  { name: 'mended', version: '2.0-1', isSecurityUpdate: true },
  { name: 'server', version: '1.0-1', provides: ['any-server'] },
  { name: 'tool', version: '1.0-1', group: 'Dev Tools' },
  { name: 'node', version: '18-1', stream: '18' },
  { name: 'node', version: '20-1', stream: '20' },
];

const dnf = (args: object) => ({ dnf: args });
const has = (name: string, names: string, stdout: string) =>
  prints(name, `rpm -qa --qf '%{NAME}-%{VERSION}\\n' ${names} | sort | xargs`, stdout);
const nevra = SYSTEM === 'sid' ? 'server-1.0-1.noarch' : '0:server-1.0-1.noarch';

const excluded = SYSTEM === 'sid' ? "Argument 'tool' matches only excluded packages." : 'No package tool available.';

const SELECTING: Row[] = [
  prepares('start', 'cd /srv/tiny; rpm -i plain-1.0* mended-1.0*'),
  ['unknown repositories', dnf({ name: 'any-server', disablerepo: 'none', enablerepo: 'nor*' }), 'changed'],
  ['only provided', dnf({ name: 'any-server' }), 'ok'],
  ['list nothing', dnf({ list: 'nothing' }), 'ok', { results: [] }],
  prepares('only installed', `echo 'excludepkgs=server,tool' >>/etc/yum.repos.d/tiny.repo`),
  ['list one', dnf({ list: 'server' }), 'ok', { results: [{ nevra, yumstate: 'installed', repo: '@System' }] }],
  ['excluded', dnf({ name: 'tool' }), 'failed', { failures: [excluded] }],
  ['not excluded', { ...dnf({ name: 'tool', disable_excludes: 'all' }), check_mode: true }, 'changed'],
  prepares('exclude nothing', `sed -i /excludepkgs/d /etc/yum.repos.d/tiny.repo`),
  ['no advisory', dnf({ name: 'plain', state: 'latest', security: true }), 'ok'],
  ['advisory', dnf({ name: ['plain', 'mended'], state: 'latest', security: true }), 'changed'],
  ['held back', dnf({ name: 'plain', state: 'latest', update_only: true, exclude: 'plain' }), 'ok'],
  has('only the advisory', 'plain mended', 'mended-2.0 plain-1.0'),
];

const GROUPS: Row[] = [
  ['group', dnf({ name: '@Dev Tools' }), 'changed'],
  ['group again', dnf({ name: '@tool-group' }), 'ok'],
  ['no group', dnf({ name: '@Dev Tools', state: 'absent' }), 'changed'],
  has('has no tool', 'tool', ''),
  prepares('its package by hand', 'rpm -i /srv/tiny/tool-1.0*'),
  ['only the record, predicted', { ...dnf({ name: '@Dev Tools' }), check_mode: true }, 'changed'],
  ['only the record', dnf({ name: '@Dev Tools' }), 'changed', { results: ['Group tool-group installed.'] }],
  ['recorded', dnf({ name: '@Dev Tools' }), 'ok'],
  ['no record', dnf({ name: '@tool-group', state: 'absent' }), 'changed', { results: ['Group tool-group removed.'] }],
  ['no record again', dnf({ name: '@tool-group', state: 'absent' }), 'ok'],
];

const MODULES: Row[] = [
  ['stream', dnf({ name: '@node:18/default' }), 'changed'],
  ['stream again', dnf({ name: '@node:18/default' }), 'ok'],
  ['no stream', dnf({ name: '@node:18', state: 'absent' }), 'changed'],
  ['other stream', dnf({ name: '@node:20/default' }), 'changed'],
  has('has switched', 'node', 'node-20'),
];

/** Trixie's dnf crashes when it reads a group, and sid's dnf5 installs no modules. */
export const CHOICES: Row[] = [
  ...SELECTING,
  ...(SYSTEM === 'trixie' ? [] : GROUPS),
  ...(SYSTEM === 'sid' ? [] : MODULES),
];
