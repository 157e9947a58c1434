import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';
import { writeTree } from '../support/tiny-packages.ts';

/** The kernel belongs to the whole machine, so these keep its state in /kernel. */
const STAND_INS = {
  '/usr/sbin/sysctl': `#!/bin/sh
cd /kernel
case $1:$2 in
  -e:-n) cat "$4" ;;
  -e:--) shift 2; for name; do echo "$name = $(cat "$name")"; done ;;
  -w:--) echo "\${3#*=}" >"\${3%%=*}" ;;
  -p:*) while IFS== read -r name value; do echo "$value" >"$name"; done <"$2" ;;
esac`,
  '/usr/sbin/lsmod': '#!/bin/sh\necho Module; ls /kernel/modules | sed "s/$/ 1 0/"',
  '/usr/sbin/modprobe':
    '#!/bin/sh\ncd /kernel/modules; case $1 in -r) rm "$2" ;; top) touch top base ;; *) touch "$1" ;; esac',
  '/usr/sbin/rmmod': '#!/bin/sh\ncd /kernel/modules; [ "$1" != base ] || [ ! -e top ] || exit; rm "$1"',
  '/kernel/made.range': '1 2\n',
  '/kernel/made.other': '\n',
  '/kernel/modules/old': '',
  '/etc/made.conf': 'made.other=5\n',
};

test('settings go back, and later changes stay', async () => {
  const host = await bootHost({ image: 'no-python', packages: ['cron', 'iptables', 'locales', 'tzdata'] });
  await host.sh('cd /usr/sbin; rm -f sysctl lsmod modprobe rmmod');
  writeTree(host.root, STAND_INS);
  await host.sh(`echo '@daily true' | crontab -u deploy -
    update-alternatives --install /usr/local/bin/tool tool /bin/true 10 --slave /usr/local/bin/helper helper /bin/ls
    iptables -N OLD; iptables -N EMPTY
    for port in 1 2 2 3; do iptables -A OLD -p tcp --dport $port -m comment --comment "it's \\"$port\\"" -j ACCEPT; done
    mkdir -p /mnt/options /mnt/bound /srv/source; mount -t tmpfs -o size=1m none /mnt/options
    echo '/srv/source /mnt/bound none bind 0 0' >>/etc/fstab; mount /mnt/bound`);
  const snapshot = () =>
    host.sh(`hostname; timedatectl show -p Timezone; locale -a; crontab -l; crontab -u deploy -l; iptables -S
      update-alternatives --query tool; grep -r '' /kernel | sort; ls /kernel/modules /mnt /usr/local/bin /etc/alternatives
      grep ' /mnt/' /proc/mounts | sort; cd /etc; cat hostname machine-info timezone locale.gen fstab made.conf; true`);
  const before = await snapshot();
  const project = scratchProject({
    inventory: host.inventoryLine(),
    'site.yml': playbook(`
      - cron: { name: new, job: "true" }
      - cron: { name: more, job: "false", user: deploy }
      - hostname: { name: Web1 }
      - timezone: { name: Europe/Berlin }
      - locale_gen: { name: de_DE }
      - alternatives: { name: tool, path: /bin/false }
      - alternatives: { name: other, path: /bin/false, link: /usr/local/bin/other }
      - sysctl: { name: made.range, value: 3 4, sysctl_file: /etc/made.conf, sysctl_set: true }
      - modprobe: { name: top }
      - modprobe: { name: old, state: absent }
      - iptables: { chain: OLD, protocol: tcp, destination_port: 3, comment: 'it''s "3"', jump: ACCEPT, state: absent }
      - iptables: { chain: OLD, flush: true }
      - iptables: { chain: EMPTY, chain_management: true, state: absent }
      - iptables: { chain: NEW, chain_management: true, jump: RETURN }
      - iptables: { chain: FORWARD, jump: NEW }
      - iptables: { chain: FORWARD, policy: DROP }
      - mount: { path: /mnt/new one, src: none, fstype: tmpfs, state: mounted }
      - mount: { path: /mnt/options, opts: "noexec,size=2m", state: remounted }
      - mount: { path: /mnt/bound, state: absent }`),
  });
  (await project.play(['--undoable'])).succeeded();
  await host.sh(`echo data >'/mnt/new one/data'; iptables -A FORWARD -j RETURN
    crontab -l >/tmp/table; (cat /tmp/table; echo '@daily later') | crontab -`);
  const first = await project.runner(['undo']);
  expect(first.stdout).toContain('crontab of root: it has changed since the run');
  expect(first.stdout).toContain('mount /mnt/new one: it holds data that would be lost');

  await host.sh(
    `rm '/mnt/new one/data' && iptables -D FORWARD -j RETURN && crontab -l | grep later && crontab /tmp/table`,
  );
  const second = await project.runner(['undo']);
  expect(await snapshot()).toBe(before);
  second.succeeded();
});

test('mounts and the name go back with only BusyBox', async () => {
  const host = await bootHost({ image: 'busybox' });
  await host.sh('mkdir -p /mnt/options; mount -t tmpfs -o size=1m none /mnt/options; touch /etc/fstab');
  const snapshot = () => host.sh("hostname; ls /mnt; cat /etc/fstab /etc/hostname; grep ' /mnt/' /proc/mounts");
  const before = await snapshot();
  const project = scratchProject({
    inventory: host.inventoryLine(),
    'site.yml': playbook(`
      - hostname: { name: web1 }
      - mount: { path: /mnt/new, src: none, fstype: tmpfs, state: mounted }
      - copy: { content: hello, dest: /mnt/new/file }
      - mount: { path: /mnt/options, opts: "noexec,size=2m", state: remounted }`),
  });
  (await project.play(['--undoable'])).succeeded();
  (await project.runner(['undo'])).succeeded();
  expect(await snapshot()).toBe(before);
});
