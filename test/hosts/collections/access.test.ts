import { expect, test } from 'vitest';
import { bootHost } from '../../system/support/lab.ts';
import { compareWithCollection, runSteps, type Step } from './compare.ts';

test('acl does what the module of ansible.posix does', async () => {
  const step = (name: string, path: string, args: object, converges = true): Step => ({
    name,
    task: { 'ansible.posix.acl': { path: `/srv/${path}`, state: 'present', ...args } },
    fields: ['msg', 'acl'],
    converges,
  });
  const refused = (name: string, path: string, args: object): Step => ({
    ...step(name, path, args, false),
    fields: [],
  });
  const { runner } = await compareWithCollection({
    packages: ['acl'],
    setup: `cd /srv; mkdir -p t/tree/sub t/shared t/cis; cd t; touch a b c d 'e $(id)' tree/file tree/sub/tool; chmod 755 tree/sub/tool
      ln -s d link; setfacl -m u:deploy:rw,g:adm:r c; echo 'domain users:x:4000:' >>/etc/group`,
    steps: [
      step('user', 't/a', { etype: 'user', entity: 'deploy', permissions: 'rw' }),
      step('by number', 't/a', { etype: 'group', entity: '4', permissions: 5 }),
      step('query', 't/a', { state: 'query' }),
      step('no mask', 't/b', { entry: 'u:deploy:rwx', recalculate_mask: 'no_mask' }),
      step('mask', 't/b', { etype: 'mask', permissions: 'rx' }),
      step('remove', 't/c', { etype: 'user', entity: 'deploy', state: 'absent' }),
      step('remove by entry', 't/c', { entry: 'group:adm', state: 'absent' }),
      step('link', 't/link', { entry: 'other::-' }),
      step('spaces', 't/e $(id)', { etype: 'group', entity: 'domain users', permissions: 'r' }),
      step('tree', 't/tree', { entry: 'group:adm:rwX', recursive: true }),
      step('default', 't/shared', { entry: 'default:user:deploy:rwx' }),
      step('query default', 't/shared', { state: 'query', default: true }),
      step('default group', 't/cis', { default: true, etype: 'group', permissions: 'rx' }),
      step('default other', 't/cis', { default: true, etype: 'other', permissions: 0 }),
      {
        ...step('check', 't/d', {}, false),
        task: { acl: { path: '/srv/t/d', entry: 'u:deploy:r', state: 'present' }, check_mode: true },
      },
      refused('no file', 't/none', { entry: 'u:deploy:r' }),
      refused('no user', 't/a', { entry: 'u:none:r' }),
      refused('default of a file', 't/a', { entry: 'd:u:deploy:r' }),
      refused('bad letters', 't/a', { entry: 'u:deploy:q' }),
    ],
    state: 'find /srv/t -type l -o -print0 | sort -z | xargs -0 getfacl -p',
  });
  expect(runner.user).toMatchObject({
    status: 'changed',
    result: { acl: expect.arrayContaining(['user:deploy:rw-']) },
  });
});

test('acl foresees what setfacl does, for any series of edits', async () => {
  const host = await bootHost({ packages: ['acl'] });
  let seed = 1;
  const pick = <T>(...choices: T[]): T => choices[(seed = (seed * 48271) % 2147483647) % choices.length]!;
  const steps = Array.from({ length: 240 }, (_, index): Step => {
    const [name, removes] = [`${Math.floor(index / 12)}/${pick('', '', 'file')}`, pick(false, false, true)];
    const who = removes ? pick('u:deploy', 'g:adm') : pick('u:deploy', 'g:adm', 'u:', 'g:', 'm:', 'o:');
    const entry = `${name.endsWith('/') ? pick('', 'd:') : ''}${who}${removes ? '' : `:${pick('r', 'rX', 'rwx', '0', '6')}`}`;
    const [mask, option] = pick(['default', ''], ['default', ''], ['mask', '--mask'], ['no_mask', '-n']);
    const twin = `/srv/twin/${name}`;
    return {
      name: `${index} ${name} ${entry} ${mask}`,
      task: { acl: { path: `/srv/own/${name}`, entry, state: removes ? 'absent' : 'present', recalculate_mask: mask } },
      state: `old=$(getfacl -cp ${twin}); setfacl ${option} ${removes ? '-x' : '-m'} ${entry} ${twin}
        [ "$old" = "$(getfacl -cp ${twin})" ] && printf ok || printf changed`,
    };
  });
  await host.sh('cd /srv; for n in $(seq 0 19); do mkdir -p own/$n twin/$n; touch own/$n/file twin/$n/file; done');
  const outcomes = Object.entries(await runSteps('runner', host, steps));
  expect(outcomes.filter(([, { status, state }]) => status !== state)).toEqual([]);
  expect(new Set(outcomes.map(([, { status }]) => status))).toEqual(new Set(['ok', 'changed']));
  await host.stop();
});

test('capabilities and pam_limits do what the modules of community.general do', async () => {
  const capability = (name: string, file: string, capability: string, state = 'present', converges = true): Step => ({
    name,
    task: { 'community.general.capabilities': { path: `/srv/${file}`, capability, state } },
    fields: converges ? ['state', 'msg'] : [],
    converges,
  });
  const limit = (name: string, line: string, args: object = {}, converges = true): Step => {
    const [domain, limit_type, limit_item, value] = line.split(' ');
    const task = { 'community.general.pam_limits': { domain, limit_type, limit_item, value, ...args } };
    return { name, task, fields: converges ? ['msg'] : [], converges };
  };
  const { runner } = await compareWithCollection({
    packages: ['libcap2-bin'],
    setup: `cd /srv; for name in a b c d; do cp /bin/true $name; done; ln -s a link
      setcap cap_chown,cap_kill=ep b; setcap cap_chown=ep c; setcap cap_kill=p d
      printf '%s\\n' 'ann  soft nofile 100' 'bob hard nofile 900' 'cy - nproc unlimited' 'di - nice 5' >>/etc/security/limits.conf`,
    steps: [
      capability('first', 'a', 'cap_net_raw=ep'),
      capability('second', 'a', 'CAP_NET_BIND_SERVICE=ep'),
      capability('one of two', 'b', 'cap_kill', 'absent'),
      capability('last', 'c', 'cap_chown=ep', 'absent'),
      capability('other flags', 'd', 'cap_kill=ip'),
      capability('no flags', 'a', 'cap_kill', 'present', false),
      capability('no such', 'a', 'cap_none=ep', 'present', false),
      capability('no file', 'none', 'cap_kill=ep', 'present', false),
      capability('link', 'link', 'cap_kill=ep', 'present', false),
      limit('new', '* hard core 0'),
      limit('raise', 'ann soft nofile 200', { comment: 'for the shop' }),
      limit('greater stays', 'bob hard nofile 500', { use_max: true }),
      limit('less wins', 'cy - nproc 50', { use_min: true, comment: 'fewer' }),
      limit('nice', 'di - nice -5', { use_min: true, comment: 'sooner' }),
      limit('own file', '@web - memlock unlimited', { dest: '/etc/security/limits.d/web.conf' }),
      limit('bad value', 'ann soft nofile many', {}, false),
      limit('bad nice', 'ann soft nice 30', {}, false),
      limit('both', 'ann soft nofile 1', { use_min: true, use_max: true }, false),
      limit('no folder', 'ann soft nofile 1', { dest: '/none/limits.conf' }, false),
    ],
    state:
      'getcap -v /srv/[a-d]; cd /etc/security; cat limits.conf limits.d/*; stat -c "%n %a %U" limits.conf limits.d/*',
  });
  expect([runner.first!.status, runner['greater stays']!.status]).toEqual(['changed', 'ok']);
});
