import { expect, test } from 'vitest';
import odcr from '../../../../modules/cluster/agnosticd-odcr/agnosticd-odcr.ts';
import { readSettings } from '../../../../modules/cluster/kube-upgrade-state/arguments.ts';
import upgrade from '../../../../modules/cluster/kube-upgrade-state/kube-upgrade-state.ts';
import group from '../../../../modules/system/accounts/group.ts';
import user from '../../../../modules/system/accounts/user.ts';
import alternatives from '../../../../modules/system/alternatives.ts';
import cron from '../../../../modules/system/cron/cron.ts';
import hostname from '../../../../modules/system/hostname.ts';
import iptables from '../../../../modules/system/kernel/iptables.ts';
import modprobe from '../../../../modules/system/kernel/modprobe.ts';
import mount from '../../../../modules/system/kernel/mount.ts';
import sysctl from '../../../../modules/system/kernel/sysctl.ts';
import localeGen from '../../../../modules/system/locale-gen.ts';
import service from '../../../../modules/system/service/service.ts';
import { systemd } from '../../../../modules/system/service/systemctl.ts';
import authorizedKey from '../../../../modules/system/ssh/authorized-key.ts';
import knownHosts from '../../../../modules/system/ssh/known-hosts.ts';
import timezone from '../../../../modules/system/timezone.ts';
import { isOperation } from '../../../../src/operations/operation.ts';
import { Data, type Plan, type Stage } from '../../../../src/sdk/index.ts';
import { planOf, seen, summaryOf } from '../../../support/plans.ts';
import { account } from './states.ts';
import { ANN } from './steps.ts';

const following = (plan: Plan, state: unknown) => (plan.next as Stage).plan(state);
const kindsOf = (plan: Plan) => summaryOf(plan).map(([kind]) => kind);
const [absent, present] = [{ state: 'absent' }, { state: 'present' }];
const name = 'made-up';
const fstab = seen('/etc/fstab', { text: '' });

test.each([
  [
    'a new user',
    user,
    { name, groups: ['sudo'], password: '$6$a$b' },
    account({ user: undefined }),
    [
      [
        'user.save user:made-up',
        [absent, { ...present, groups: ['sudo'], password: '(new)', system: false, create_home: true }],
      ],
    ],
  ],
  ['a user as wanted', user, { name, shell: '/bin/sh' }, account(), []],
  [
    "a user's shell",
    user,
    { name, shell: '/bin/bash' },
    account(),
    [['user.save user:made-up', [{ shell: '/bin/sh' }, { shell: '/bin/bash' }]]],
  ],
  [
    'a lost home',
    user,
    { name },
    account({ hasHome: false }),
    [['user.home file:/home/made-up', [absent, { state: 'directory', owner: 1500, group: 1500 }]]],
  ],
  ['a new group', group, { name, gid: 7 }, {}, [['group.state group:made-up', [absent, { ...present, gid: 7 }]]]],
  ['a group that is gone', group, { name, ...absent }, {}, []],
  [
    'a job',
    cron,
    { name, job: 'true', special_time: 'daily' },
    { user: 'app', content: Buffer.alloc(0) },
    [['crontab.install crontab:app', ['', '#Ansible: made-up\n@daily true\n']]],
  ],
  [
    'a kernel parameter',
    sysctl,
    { name: 'a.b', value: '1' },
    { file: seen('/s', { text: 'a.b=1\n' }), live: '0' },
    [['setting sysctl:a.b', ['0\n', '1\n']]],
  ],
  [
    'a kernel module',
    modprobe,
    { name, params: 'a=1' },
    { loaded: false, rewrites: [] },
    [['setting kernel-module:made_up', [absent, { ...present, params: 'a=1' }]]],
  ],
  [
    'a rule',
    iptables,
    { chain: 'INPUT' },
    [{ version: 'ipv4', rule: ['-j', 'DROP'], hasRule: false }],
    [['setting iptables:filter', ['', '-A INPUT -j DROP\n']]],
  ],
  [
    'a time zone',
    timezone,
    { name: 'UTC' },
    { status: 'Time zone: Asia/Tokyo' },
    [['setting timezone', [{ name: 'Asia/Tokyo' }, { name: 'UTC' }]]],
  ],
  [
    'a host name',
    hostname,
    { name },
    { nameFile: {}, file: seen('/h'), current: 'old', usesSystemd: true, fqdn: name },
    [['setting hostname', ['hostname = old\n', 'hostname = made-up\n']]],
  ],
  [
    'a locale',
    localeGen,
    { name: ['de'] },
    { file: seen('/l', { text: 'de UTF-8\n' }), generated: new Set(), supported: new Map([['de', 'UTF-8']]) },
    [['setting locales', [{ de: 'absent' }, { de: 'present' }]]],
  ],
  [
    'an alternative',
    alternatives,
    { name, path: '/b' },
    {
      group: {
        current: '/a',
        links: new Map(),
        alternatives: new Map([['/b', { priority: 1, followers: new Map() }]]),
      },
    },
    [['setting alternatives:made-up', [{ selected: '/a' }, { selected: '/b' }]]],
  ],
])('%s', (_, module, args, state, expected) => {
  const plan = planOf(module, args, state);
  expect(summaryOf(plan)).toEqual(expected);
  expect(plan.changes.every(isOperation)).toBe(true);
});

test.each([
  [
    timezone,
    { name: 'UTC' },
    { status: 'Time zone: Asia/Tokyo' },
    { before: { name: 'Asia/Tokyo' }, after: { name: 'UTC' } },
  ],
  [
    knownHosts,
    { name: 'h', key: `h ${ANN}` },
    seen('/k'),
    { before_header: '/dev/null', after_header: '/k', before: '', after: `h ${ANN}\n` },
  ],
])('as in Ansible, a diff is registered without --diff: %#', (module, args, state, diff) => {
  expect(planOf(module, args, state).diff!(false)).toEqual(diff);
});

test('what an earlier task may supply is a problem only for a real run', () => {
  const plan = planOf(user, { name, groups: ['later'] }, account({ user: undefined }));
  expect(plan).toMatchObject({
    problem: { message: 'Group later does not exist' },
    changes: [{ after: { groups: ['later'] } }],
  });
  expect(() => planOf(user, { name, groups: ['later'] }, account())).toThrow('Group later does not exist');
  const files = { keys: ANN, file: seen('/a/keys'), folder: seen('/a', { folder: true }) };
  expect(planOf(authorizedKey, { user: name, path: '/a/keys' }, files).problem?.message).toMatch('no such user');
});

test('systemd is reloaded, the unit unmasked, and only then is it judged to be enabled', () => {
  const masked = { manager: systemd, found: true, activity: 'stopped', enabled: false, masked: true };
  const reload = planOf(service, { name, masked: false, enabled: true, state: 'started', daemon_reload: true }, 'auto');
  expect([summaryOf(reload), reload.result]).toEqual([[['systemd.reload']], { changed: false }]);
  const unmask = following(reload, masked);
  expect(summaryOf(unmask)).toEqual([['service.state service:made-up', [{ masked: true }, { masked: false }]]]);
  const rest = (enabled) => following(unmask, { ...masked, masked: false, enabled }).changes.map(({ after }) => after);
  expect([rest(true), rest(false)]).toEqual([[{ state: 'started' }], [{ enabled: true }, { state: 'started' }]]);
});

test('a mount that fails puts the table back and removes its folder', () => {
  const plan = planOf(
    mount,
    { path: '/m', src: 'a', fstype: 'tmpfs', state: 'mounted' },
    { table: fstab, point: seen('/m') },
  );
  expect(kindsOf(plan)).toEqual(['file.write file:/etc/fstab', 'file.folder file:/m', 'mount.state mount:/m']);
  const undo = plan.rescue!(new Error()).plan(seen('/etc/fstab', { text: 'written\n' }));
  expect(summaryOf(undo)).toEqual([['file.write file:/etc/fstab', ['written\n', '']], ['command file:/m']]);
});

test.each([true, undefined])('a node is awaited and then struck off, as verified: %s', (waited) => {
  const args = { state: 'done', node: 'w', path: '/list', version: '1.34.3', upgrade_nodes: [], wait_timeout: 9 };
  const plan = planOf(upgrade, args, { settings: readSettings(args as never) });
  const strike = following(plan, { file: seen('/list', { text: '# a\nv1.33.0 w Ready\n' }), outputOf: () => waited });
  expect([...kindsOf(plan), ...kindsOf(strike)]).toEqual(['kube.await-node', 'file.write file:/list']);
  expect(strike.result).toMatchObject({ pending: [], verified: waited ?? false });
});

test('reservations that are to go are shown, and odcr_DRYRUN plans no operation', () => {
  const found = [{ group: 'a', count: 2, type: 't3', platform: 'Linux', tenancy: 'default', matchCriteria: 'open' }];
  const state = { capacity: { account: { ownerTags: { guid: 'demo' } }, found } };
  expect(summaryOf(planOf(odcr, {}, state, { variable: () => undefined }))).toEqual([
    ['ec2.capacity global:ec2-capacity:demo', ['a: 2 t3, Linux, default, open\n', '']],
  ]);
  expect(planOf(odcr, {}, state, { variable: () => true }).changes).toEqual([]);
});

test.for([
  ['2.20.3', { groups: ['sudo'], append: true }, 'sudo'],
  ['2.21.0', { groups: ['sudo'], append: true }, 'adm,sudo'],
  ['2.21.0', { groups: ['sudo'] }, 'sudo'],
  ['2.21.0', {}, 'adm'],
] as const)('as %s, a user with %j gives the groups %s', ([release, args, groups]) => {
  const plan = planOf(user, { name, ...args }, account({ memberOf: ['adm'] }), { setting: () => Data.of(release) });
  expect(plan.result).toMatchObject({ groups });
});
