// All that reaches the kernel here stays in a host's own network, mount and name namespaces.
import { beforeAll, describe, expect, test } from 'vitest';
import { changes, converges, fails, keeps, playSteps, prints, type Step } from '../../unit/modules/system/steps.ts';
import { bootHost, scratchProject, type LabHost } from '../support/lab.ts';

const play = (host: LabHost, steps: Step[]) => playSteps(scratchProject({ inventory: host.inventoryLine() }), steps);

const tmpfs = (args) => ({ mount: { path: '/mnt/a/b c', src: 'tmpfs', fstype: 'tmpfs', state: 'mounted', ...args } });

function mountSteps(): Step[] {
  return [
    converges(tmpfs({ opts: 'size=1m' })),
    converges(tmpfs({ opts: 'size=2m' })),
    changes(tmpfs({ opts: 'ro', state: 'remounted' })),
    prints('grep /mnt/a /proc/mounts', /^tmpfs \/mnt\/a\/b\\040c tmpfs ro,.*size=2048k/),
    fails(tmpfs({ path: '/mnt/bad/x', opts: 'no-such-option' }), /Error mounting/),
    prints('grep /mnt /etc/fstab; ls /mnt', 'tmpfs /mnt/a/b\\040c tmpfs size=2m 0 0\na'),
    converges(tmpfs({ state: 'absent' })),
    changes(tmpfs({ path: '/mnt/e', state: 'ephemeral' })),
    changes(tmpfs({ path: '/mnt/e', state: 'ephemeral', opts: 'size=1m' })),
    fails(tmpfs({ path: '/mnt/e', state: 'ephemeral', src: 'other' }), /Another source/),
    converges({ mount: { path: '/mnt/e/', state: 'unmounted' } }),
    converges(tmpfs({ path: '/mnt/e', src: '/var', fstype: 'none', opts: 'bind' })),
    converges({ mount: { path: '/mnt/e', state: 'absent' } }),
    prints('cat /etc/fstab /proc/mounts | grep -c " /mnt/"; find /mnt', '0\n/mnt\n/mnt/a'),
  ];
}

describe('on Debian without Python', () => {
  let host: LabHost;
  beforeAll(async () => {
    host = await bootHost({ image: 'no-python', packages: ['locales', 'iptables', 'tzdata'] });
  });

  test('mount', async () => {
    await play(host, mountSteps());
    expect(await host.sh('ls /mnt')).toBe('a\n');
  });

  test('locale_gen', async () => {
    const before = await host.sh('cat /etc/locale.gen');
    await play(host, [
      converges({ locale_gen: { name: ['de_DE'] } }, { mechanism: 'glibc' }),
      keeps({ locale_gen: { name: 'C.UTF-8' } }),
      keeps({ locale_gen: { name: 'C.UTF-8', state: 'absent' } }),
      prints('grep ^de /etc/locale.gen; locale -a | grep -x de_DE', 'de_DE ISO-8859-1\nde_DE'),
      converges({ locale_gen: { name: ['de_DE', 'fr_FR'], state: 'absent' } }),
      fails({ locale_gen: { name: 'xx_XX' } }, /not available/),
    ]);
    expect(await host.sh('cat /etc/locale.gen')).toBe(before);
  });

  test('hostname and timezone', async () => {
    await host.sh(
      'echo 127.0.1.1 web1.example.test web1 >>/etc/hosts; mkdir /etc/sysconfig /etc/conf.d; echo A=1 >/etc/sysconfig/network',
    );
    await play(host, [
      converges({ hostname: { name: 'web1' } }),
      keeps(
        { debug: { msg: '{{ ansible_fqdn }} {{ ansible_facts.domain }}' } },
        { msg: 'web1.example.test example.test' },
      ),
      ...['redhat', 'openrc', 'sles'].map((use) => converges({ hostname: { name: 'web1', use } })),
      prints('cd /etc; cat sysconfig/network conf.d/hostname HOSTNAME', 'A=1\nHOSTNAME=web1\nhostname="web1"\nweb1'),
      fails({ hostname: { name: 'x'.repeat(65) } }, /longer than 64/),
      fails({ hostname: { name: 'web1', use: 'solaris' } }, /solaris is not supported/),
      converges({ timezone: { name: 'Europe/Berlin' } }),
      fails({ timezone: { name: 'Europe' } }, /not available/),
    ]);
    expect(await host.sh('hostname; cat /etc/hostname; date -d @0 +%Z')).toBe('web1\nweb1\nCET\n');
  });

  test('timezone without timedatectl, with a stand-in for hwclock', async () => {
    await host.sh(`mkdir -p /stand-in /etc/sysconfig; cd /stand-in; echo 'exit 1' >timedatectl
      echo '[ "$2" != --localtime ] || echo LOCAL >/etc/adjtime' >hwclock; chmod +x *; echo 'ZONE="UTC"' >/etc/sysconfig/clock`);
    const environment = { PATH: '/stand-in:/usr/bin:/bin' };
    await play(host, [converges({ timezone: { name: 'Asia/Tokyo', hwclock: 'local' }, environment })]);
    expect(await host.sh('cat /etc/adjtime /etc/sysconfig/clock; date +%Z')).toBe('LOCAL\nZONE="Asia/Tokyo"\nJST\n');
  });

  test('alternatives', async () => {
    const tool = (args) => ({ alternatives: { name: 'tool', ...args } });
    const subcommands = [{ name: 'helper', link: '/usr/local/bin/helper', path: '/bin/ls' }];
    await play(host, [
      converges(tool({ path: '/bin/true', link: '/usr/local/bin/tool' })),
      converges(tool({ path: '/bin/false', priority: 70, state: 'present', subcommands })),
      prints('readlink /etc/alternatives/tool', '/bin/true'),
      converges(tool({ path: '/bin/false', state: 'auto' })),
      converges(tool({ path: '/bin/true', state: 'absent' })),
      fails(tool({ path: '/bin/missing' }), /does not exist/),
    ]);
    expect(await host.sh('cd /etc/alternatives; readlink tool helper')).toBe('/bin/false\n/bin/ls\n');
  });

  test('iptables', async () => {
    const rule = (args) => ({ iptables: { chain: 'WEB', ...args } });
    const web = {
      protocol: 'tcp',
      source: '!10.1.0.0/16',
      destination_ports: [80, 443],
      ctstate: 'NEW',
      comment: "it's web",
      jump: 'ACCEPT',
    };
    await play(host, [
      fails(rule(web), /No chain/),
      converges(rule({ chain_management: true, ip_version: 'both' })),
      converges(rule(web)),
      converges(rule({ fragment: '!', set_counters: '3 400', jump: 'RETURN', action: 'insert' })),
      prints(
        'iptables -S WEB; iptables -v -S WEB 1',
        /^-N WEB\n-A WEB ! -f -j RETURN\n-A WEB ! -s 10.1.0.0\/16 -p tcp .*80,443 .*NEW .*s web" -j ACCEPT\n.*-c 3 400/,
      ),
      converges(rule({ ...web, state: 'absent' })),
      converges(rule({ chain: 'FORWARD', policy: 'DROP' })),
      changes(rule({ flush: true })),
      converges(rule({ chain_management: true, state: 'absent', ip_version: 'both' })),
    ]);
    expect(await host.sh('iptables -S')).toBe('-P INPUT ACCEPT\n-P FORWARD DROP\n-P OUTPUT ACCEPT\n');
  });

  test("modprobe's files, with a stand-in that says the module is loaded", async () => {
    await host.sh(`printf '#!/bin/sh\\necho made_up 1 0\\n' >/usr/local/sbin/lsmod; chmod +x /usr/local/sbin/lsmod
      mkdir -p /etc/modprobe.d; cd /etc/modprobe.d; echo 'options made_up a=0' >old.conf; echo 'alias x made-up' >made-up.conf`);
    const show = 'cd /etc; cat modules-load.d/made-up.conf modprobe.d/made-up.conf modprobe.d/old.conf';
    await play(host, [
      converges({ modprobe: { name: 'made-up', params: 'a=1 b="x y"', persistent: 'present' } }),
      prints(show, 'made-up\nalias x made-up\noptions made-up a=1\noptions made-up b="x y"\n#options made_up a=0'),
      converges({ modprobe: { name: 'made-up', persistent: 'absent' } }),
    ]);
    expect(await host.sh(`${show} | grep -v '^#'`)).toBe('alias x made-up\n');
  });
});

test('with only BusyBox', async () => {
  const host = await bootHost({ image: 'busybox' });
  await host.sh(`mkdir -p /usr/share/zoneinfo/Far /var/spool/cron/crontabs /mnt; echo zone >/usr/share/zoneinfo/Far/Away
    echo UTC >/etc/timezone`);
  await play(host, [
    ...mountSteps(),
    converges({ hostname: { name: 'small' } }),
    converges({ timezone: { name: 'Far/Away' } }),
    converges({ cron: { name: 'tick', job: 'true', user: 'deploy' } }),
  ]);
  expect(await host.sh('hostname; cat /etc/hostname /etc/timezone /etc/localtime; crontab -l -u deploy')).toBe(
    'small\nsmall\nFar/Away\nzone\n#Ansible: tick\n* * * * * true\n',
  );
});
