// semanage works on a policy that is not loaded, and a container is many times as fast as the virtual machine.
import { expect, test } from 'vitest';
import { expectRoundTrip } from '../../system/plan/round-trip.ts';
import { bootHost } from '../../system/support/lab.ts';
import { compareWithCollection, type Step } from './compare.ts';

const packages = ['selinux-policy-default', 'policycoreutils-python-utils'];
const STATE =
  'cd /etc/selinux/default/contexts/files; cat file_contexts.local file_contexts.subs 2>/dev/null | grep ^/ | sort';
const task = (args: object) => ({ 'community.general.sefcontext': { ...args, ignore_selinux_state: true } });

test('sefcontext is foreseen and undone', async () => {
  await expectRoundTrip(await bootHost({ packages }), {
    state: STATE,
    tasks: [
      [task({ target: '/srv/a\\.b', setype: 'etc_t' }), 'changed'],
      [task({ target: '/srv/a\\.b', setype: 'etc_t' }), 'ok'],
      [task({ target: '/srv/a\\.b', state: 'absent' }), 'changed'],
      [task({ target: '/srv/c', substitute: '/home' }), 'changed'],
    ],
  });
});

test('sefcontext does what the module of community.general does', async () => {
  const fields = ['target', 'ftype', 'setype', 'substitute', 'seuser', 'serange', 'state'];
  const step = (name: string, args: object, converges = true): Step => ({ name, task: task(args), fields, converges });
  const target = '/srv/a\\.b(/.*)?';
  const { runner } = await compareWithCollection({
    packages,
    steps: [
      step('add', { target, setype: 'etc_t', ftype: 'd', seuser: 'user_u' }, false),
      step('modify', { target, setype: 'var_t', ftype: 'd' }),
      step("override the policy's", { target: '/opt/.*', setype: 'var_t' }, false),
      step('remove', { target: '/opt/.*', state: 'absent' }, false),
      { ...step("remove the policy's", { target: '/opt/.*', state: 'absent' }, false), fields: [] },
      step('substitute', { target: '/srv/c', substitute: '/home' }, false),
      step('another', { target: '/srv/c', substitute: '/var' }),
      {
        name: 'disabled',
        task: { seboolean: { name: 'allow_execheap', state: true } },
        fields: ['msg'],
        converges: false,
      },
      {
        name: 'at the next boot',
        task: { selinux: { state: 'enforcing', policy: 'default' } },
        fields: ['msg', 'reboot_required'],
      },
    ],
    state: `${STATE}; cat /etc/selinux/config`,
  });
  expect(runner.modify).toMatchObject({ status: 'changed', result: { seuser: 'user_u' } });
});
