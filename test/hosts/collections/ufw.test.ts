// ufw's rules, in a container's own network namespace. test/hosts/machine has it filter real connections.
import { expect, test } from 'vitest';
import { expectRoundTrip } from '../../system/plan/round-trip.ts';
import { bootHost, type LabHost } from '../../system/support/lab.ts';
import { compareWithCollection, type Step } from './compare.ts';

const TUPLES = "grep -h '^### tuple' /etc/ufw/user.rules /etc/ufw/user6.rules; true";
const STATE = `ufw status verbose; cat /etc/default/ufw /etc/ufw/ufw.conf; ${TUPLES}`;

/** The kernel is shared, so ufw gets no parameters to set and no modules to load. */
async function boot(): Promise<LabHost> {
  const host = await bootHost({ packages: ['ufw'] });
  await host.sh(`sed -i '/^IPT_SYSCTL=/d; s/^IPT_MODULES=.*/IPT_MODULES=""/' /etc/default/ufw
    printf '%s\\n' '[My App]' title=a description=b 'ports=7000/tcp|7001:7003/udp' >/etc/ufw/applications.d/mine`);
  return host;
}

const step = (name: string, args: object, converges = true): Step => ({
  name,
  task: { 'community.general.ufw': args },
  fields: ['msg'],
  converges,
});
const refused = (name: string, args: object): Step => ({ ...step(name, args, false), fields: [] });

test('ufw does what the module of community.general does', async () => {
  const { runner } = await compareWithCollection({
    boot,
    steps: [
      step('profile', { rule: 'allow', name: 'OpenSSH' }),
      step('enable', { state: 'enabled', policy: 'reject' }),
      step('outgoing', { default: 'allow', direction: 'outgoing' }),
      step('logging', { logging: 'medium' }),
      step('logging on', { logging: 'on' }),
      step('ports', { rule: 'allow', port: '443,80', proto: 'tcp', comment: 'the "web"' }),
      step('service', { rule: 'allow', port: 'smtp' }, false),
      step('other action', { rule: 'limit', port: 'smtp', log: true }),
      step('network', {
        rule: 'deny',
        src: '10.9.8.7/255.255.0.0',
        direction: 'in',
        interface: 'eth9',
        from_port: '',
        to_port: '',
      }),
      step('route', { rule: 'allow', route: true, interface_in: 'eth8', interface_out: 'eth9', to_ip: '10.1.0.0/24' }),
      step('two ports', { rule: 'allow', name: 'my app' }),
      step('first', { rule: 'deny', from_ip: '10.5.5.5', insert: 1 }),
      step('before the last', { rule: 'deny', from_ip: '10.5.5.6', insert: 0, insert_relative_to: 'last-ipv4' }, false),
      step('first IPv6', { rule: 'deny', from_ip: 'fd00::6', insert: 0, insert_relative_to: 'first-ipv6' }),
      // From here on, the collection's module would count this among the IPv4 rules, and so fail at "before the last".
      step('limit IPv6', { rule: 'limit', from_ip: 'FD00:0::1', port: 2222, proto: 'tcp' }),
      step('inserting a rival', { rule: 'reject', from_ip: '10.5.5.5', insert: 2 }),
      step('out', { rule: 'allow', direction: 'out', port: 53, comment: 'names' }, false),
      step('delete with another comment', { rule: 'allow', direction: 'out', port: 53, comment: 'x', delete: true }),
      step('delete', { rule: 'allow', direction: 'out', port: 53, delete: true }),
      step('mail', { rule: 'allow', name: 'IMAPS', src: '10.2.0.0/16' }, false),
      step('delete profile', { rule: 'allow', name: 'IMAPS', src: '10.2.0.0/16', delete: true }),
      step('delete no profile', { rule: 'allow', name: 'Gone', delete: true }),
      step('reload', { state: 'reloaded' }, false),
      refused('bad port', { rule: 'allow', port: 70000 }),
      refused('range needs a protocol', { rule: 'allow', port: '1:5' }),
      refused('no profile', { rule: 'allow', name: 'Gone' }),
      refused('bad direction', { default: 'deny', direction: 'in' }),
    ],
    state: `${STATE}; iptables -S | grep -v limit | sort; ip6tables -S ufw6-user-input`,
  });
  expect(runner.ports).toMatchObject({ status: 'changed', result: { msg: expect.stringContaining('80,443/tcp') } });
  expect(runner['inserting a rival']!.status).toBe('ok');
});

test('ufw is foreseen and undone', async () => {
  const host = await boot();
  await host.sh('ufw allow 22/tcp; ufw allow 99');
  const diffs = await expectRoundTrip(host, {
    state: STATE,
    tasks: [
      [{ ufw: { rule: 'allow', port: 22, proto: 'tcp' } }, 'ok'],
      [{ ufw: { rule: 'allow', port: 80, src: '10.0.0.1/8', comment: '$HOME' } }, 'changed'],
      [{ ufw: { rule: 'allow', port: 80, src: '10.0.0.0/8', comment: '$HOME' } }, 'ok'],
      [{ ufw: { state: 'enabled', policy: 'reject' } }, 'changed'],
      [{ ufw: { state: 'enabled', policy: 'reject' } }, 'ok'],
      [{ ufw: { rule: 'allow', port: 99, delete: true } }, 'changed'],
      [{ ufw: { state: 'reset', rule: 'allow', port: 22, proto: 'tcp' } }, 'changed'],
      [{ ufw: { rule: 'allow', port: 80, src: '10.0.0.0/8', delete: true } }, 'ok'],
      [{ ufw: { state: 'disabled' } }, 'ok'],
      [
        { copy: { src: '/etc/ufw/applications.d/mine', remote_src: true, dest: '/etc/ufw/applications.d/same' } },
        'changed',
      ],
      [{ ufw: { rule: 'allow', name: 'My App' } }, 'changed', 'unknown'],
    ],
  });
  expect(diffs[1]).toContain('+allow in from 10.0.0.0/8 to 0.0.0.0/0 port 80 # $HOME\n');
});

test('a policy that was only written to its file is put into force, and a missing ufw is unknown', async () => {
  const host = await boot();
  await host.sh(
    `ufw allow 22; ufw default allow; ufw --force enable; sed -i '/^DEFAULT_INPUT/s/ACCEPT/DROP/' /etc/default/ufw`,
  );
  await expectRoundTrip(host, { tasks: [[{ ufw: { policy: 'deny' } }, 'changed']] });
  expect(await host.sh('iptables -S INPUT')).toContain('-P INPUT DROP');
  await host.sh('ufw disable; dpkg --purge ufw');
  await expectRoundTrip(host, {
    tasks: [
      [{ apt: { name: 'ufw' } }, 'changed'],
      [{ ufw: { rule: 'allow', port: 22 } }, 'changed', 'unknown'],
    ],
  });
});
