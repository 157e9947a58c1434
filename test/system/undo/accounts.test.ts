import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';

const KEY = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBERERERERERERERERERERERERERERERERERERERERER';

const snapshot = (host: LabHost) =>
  host.sh(`cd /etc; set -- $(ls passwd shadow group gshadow subuid subgid 2>/dev/null); cat "$@"; stat -c '%n %a %u %g' "$@"
    find /home /srv /var/mail -path /srv/repo -prune -o -exec stat -c '%n %f %u %g' {} + | sort
    find /home /var/mail -type f -exec sha1sum {} + | sort`);

const site = (host: LabHost, tasks: string) =>
  scratchProject({ inventory: host.inventoryLine(), 'site.yml': playbook(tasks) });

const CHANGES = `
      - group: { name: team, gid: 2000 }
      - group: { name: renumbered, gid: 2500 }
      - group: { name: dropped, state: absent }
      - user: { name: ann, uid: 1500, group: team, groups: [crew], home: /srv/a/ann, password: $6$a$new }
      - user: { name: ann, shell: /bin/false, password_lock: true }
      - authorized_key: { user: ann, key: ${KEY} }
      - user: { name: bob, uid: 1601, home: /srv/bob, move_home: true, comment: "B O'B", groups: [team], expires: 1900000000 }
      - user: { name: bob, password: $6$b$new, password_expire_max: 5 }
      - user: { name: cat, state: absent, remove: true }`;

test('accounts go back, and those that are in use stay and are named', async () => {
  const host = await bootHost({ image: 'no-python' });
  await host.sh(`groupadd crew; groupadd -g 2101 renumbered; groupadd dropped
    for name in bob cat dan; do useradd -m -G crew -p "old-$name" $name; done; useradd -M -g renumbered eve
    echo mine >/home/cat/notes; echo letter >/var/mail/cat; chown cat /home/cat/notes /var/mail/cat`);
  const before = await snapshot(host);
  const project = site(
    host,
    `${CHANGES}
      - user: { name: dan, group: team, generate_ssh_key: true, ssh_key_type: ed25519 }
      - user: { name: eve }
      - copy: { content: hello, dest: /srv/a/ann/greeting }
        become: true
        become_user: ann
      - user: { name: "{{ item }}", groups: [crew], password: $6$c$new, generate_ssh_key: true, ssh_key_type: ed25519 }
        loop: [writer, busy, owner]`,
  );
  (await project.play(['--undoable'])).succeeded();
  (await project.runner(['undo', '--check'])).succeeded();

  await host.sh(`echo work >/home/writer/work; install -d -o owner /srv/data; chsh -s /bin/dash dan
    systemd-run --unit busy --uid busy sleep infinity`);
  const first = await project.runner(['undo']);
  expect(first.status, first.stdout).toBe(2);
  for (const line of [
    'user writer home /home/writer: it holds other data, such as /home/writer/work',
    'user busy account: the user has running processes',
    'does not get /srv/data',
    'user dan account: it has changed since the run',
    'group team: it is the primary group of dan',
  ])
    expect(first.stdout).toContain(line);
  expect(first.stdout).not.toMatch(/\$6|old-/);
  expect(await host.sh('cat ~writer/work; id -nG writer; id -nG busy; grep ^writer /etc/shadow | cut -d : -f 2')).toBe(
    'work\nwriter\nbusy crew\n!\n',
  );

  await host.sh('rm -r /home/writer/work /srv/data; chsh -s /bin/sh dan; systemctl stop busy');
  (await project.runner(['undo'])).succeeded();
  expect(await snapshot(host)).toBe(before);
});

test('accounts go back with only BusyBox, and a uid that has been given away is not taken back', async () => {
  const host = await bootHost({ image: 'busybox' });
  copyFileSync(new URL('../system-modules/busybox-accounts.sh', import.meta.url), host.path('/bin/accounts'));
  await host.sh(`mkdir -p /srv /var/mail; touch /etc/shadow; cd /bin; chmod +x accounts
    for name in adduser deluser addgroup delgroup chpasswd; do ln -s accounts $name; done
    printf '%s\\n' crew:x:2100:bob,deploy renumbered:x:2101: dropped:x:2103: >>/etc/group
    ./adduser -u 1600 -G crew -h /home/bob bob; ./adduser -u 1700 -G crew -h /home/cat cat; echo mine >/home/cat/notes`);
  const before = await snapshot(host);
  const project = site(host, CHANGES);
  (await project.play(['--undoable'])).succeeded();
  await host.sh('echo new:x:1700:2100::/:/bin/sh >>/etc/passwd');
  expect((await project.runner(['undo'])).stdout).toContain('user cat account: its uid has been given to new');
  await host.sh('[ ! -e /home/cat ] && sed -i /^new:/d /etc/passwd');
  (await project.runner(['undo'])).succeeded();
  expect(await snapshot(host)).toBe(before);
});
