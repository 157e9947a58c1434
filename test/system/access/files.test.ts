import { expect, test } from 'vitest';
import { expectRoundTrip } from '../plan/round-trip.ts';
import { bootHost } from '../support/lab.ts';

const acl = (path: string, rest: object) => ({ acl: { path, state: 'present', ...rest } });
const capability = (path: string, capability: string, state = 'present') => ({
  capabilities: { path, capability, state },
});
const limit = (value: number) => ({ pam_limits: { domain: 'ann', limit_type: 'soft', limit_item: 'nofile', value } });

test('ACLs, capabilities and limits are foreseen, made and undone without Python', async () => {
  const host = await bootHost({ image: 'no-python', packages: ['acl', 'libcap2-bin'] });
  await host.sh(`mkdir -m 2750 /srv/tree; cd /srv/tree; touch plain "$(printf 'odd\\t\\\\ \\n$(id)')"
    cp /bin/true /srv/old; cp /bin/true /srv/bare; setcap cap_chown=ep /srv/old`);
  const diffs = await expectRoundTrip(host, {
    state: 'getfacl -Rp /srv/tree; ls /srv; getcap -v /srv/old /srv/bare; cat /etc/security/limits.conf',
    tasks: [
      [acl('/srv/tree', { entry: 'user:deploy:rwX', recursive: true }), 'changed'],
      [acl('/srv/tree/plain', { entry: 'user:deploy:rw' }), 'ok'],
      [{ file: { path: '/srv/tree', mode: '2770' } }, 'ok'],
      [acl('/srv/tree', { entry: 'default:group:deploy:rx' }), 'changed'],
      [acl('/srv/tree', { entry: 'user:nobody-at-all:r' }), 'failed'],
      [{ user: { name: 'ann', create_home: false } }, 'changed'],
      [{ file: { path: '/srv/new', state: 'directory', mode: '0700' } }, 'changed'],
      [acl('/srv/new', { entry: 'user:ann:rx' }), 'changed'],
      [acl('/srv/new', { entry: 'user:ann:5' }), 'ok'],
      [{ copy: { content: 'a', dest: '/srv/tree/heir', mode: '0640' } }, 'changed'],
      [acl('/srv/tree/heir', { entry: 'group:deploy', state: 'absent' }), 'changed', 'unknown'],
      [capability('/srv/old', 'cap_kill+ep'), 'changed'],
      [capability('/srv/old', 'cap_kill=pe'), 'ok'],
      [capability('/srv/old', 'cap_chown', 'absent'), 'changed'],
      [capability('/srv/bare', 'cap_kill+p'), 'changed'],
      [{ copy: { content: 'a', dest: '/srv/tool' } }, 'changed'],
      [capability('/srv/tool', 'cap_net_raw+ep'), 'changed'],
      [limit(4096), 'changed'],
      [limit(4096), 'ok'],
    ],
  });
  expect(diffs[7]).toContain('+user:ann:r-x\n group::---\n+mask::r-x\n');
});
