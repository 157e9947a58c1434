import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serve } from '../../support/serve.ts';
import { ANN, BOB, changes, converges, fails, keeps, playSteps, prints } from '../../unit/modules/system/steps.ts';
import { bootHost, CONTROLLER_ADDRESS, scratchProject, SYSTEM, type LabHost } from '../support/lab.ts';

const HASH = '$6$salt$first.hash';
const OTHER_HASH = '$6$salt$other.hash';

const user = (args) => ({ user: { name: 'ann', ...args } });

/** Debian builds BusyBox without its programs for accounts. */
async function installStandIns(host: LabHost): Promise<void> {
  copyFileSync(new URL('busybox-accounts.sh', import.meta.url), host.path('/bin/accounts'));
  await host.sh(
    'touch /etc/shadow; cd /bin; chmod +x accounts; for name in adduser deluser addgroup delgroup chpasswd; do ln -s accounts $name; done',
  );
}

function serveKeys(): Promise<string> {
  return serve(
    ({ url }, response) => response.writeHead(url === '/keys' ? 200 : 404).end(`${BOB} bob\n`),
    CONTROLLER_ADDRESS,
  );
}

test.each(['no-python', 'busybox'] as const)('accounts and their keys on the %s image', async (image) => {
  const host = await bootHost({ image, packages: image === 'busybox' ? [] : ['curl'] });
  if (image === 'busybox') await installStandIns(host);
  const site = await serveKeys();
  const run = await playSteps(scratchProject({ inventory: host.inventoryLine() }), [
    converges({ group: { name: 'staff1', gid: 2000 } }, { gid: 2000 }),
    converges({ group: { name: 'staff2', system: true } }, { gid: expect.any(Number) }),
    converges({ group: { name: 'staff2', gid: 2002 } }),
    fails({ group: { name: 'staff2', gid: 2000 } }, /already exists/),
    converges(
      user({ uid: 1500, group: 'staff1', groups: 'staff2', home: '/srv/a/ann', password: HASH, expires: 1900000000 }),
      {
        uid: 1500,
        group: 2000,
        home: '/srv/a/ann',
      },
    ),
    prints('grep ^ann: /etc/shadow | cut -d : -f 2,8 | tr . _', '$6$salt$first_hash:21990'),
    converges(user({ groups: ['deploy'], append: true, comment: "Ann O'Neil", shell: '/bin/false' })),
    prints('id -G ann | tr " " "\\n" | sort | xargs', '1000 2000 2002'),
    converges(
      user({
        groups: '',
        password_lock: true,
        expires: -1,
        password_expire_max: 90,
        password_expire_account_disable: 5,
      }),
    ),
    keeps(user({ password: OTHER_HASH, update_password: 'on_create' })),
    prints('id -G ann; grep ^ann: /etc/shadow | cut -d : -f 2,5,7,8 | tr . _', '2000\n!$6$salt$first_hash:90:5:'),
    converges(user({ password: OTHER_HASH, password_lock: true })),
    converges(user({ password_lock: false })),
    converges(user({ home: '/home/moved', move_home: true, uid: 1501 })),
    prints(
      'grep ^ann: /etc/passwd; ls /srv/a; stat -c %u /home/moved',
      "ann:x:1501:2000:Ann O'Neil:/home/moved:/bin/false\n1501",
    ),
    converges(user({ home: '/opt/new/ann' })),
    converges({ authorized_key: { user: 'ann', key: `${ANN} ann` } }, { keyfile: '/opt/new/ann/.ssh/authorized_keys' }),
    converges({ authorized_key: { user: 'ann', key: `${site}/keys` } }),
    fails({ authorized_key: { user: 'ann', key: `${site}/missing` } }, /Error getting key/),
    prints(
      'cd /opt/new/ann; stat -c %u:%g:%a .ssh .ssh/*; cat .ssh/*',
      `1501:2000:700\n1501:2000:600\n${ANN} ann\n${BOB} bob`,
    ),
    keeps(
      { getent: { database: 'group', key: 'staff1' } },
      { ansible_facts: { getent_group: { staff1: ['x', '2000', expect.any(String)] } } },
    ),
    fails(user({ groups: ['missing'] }), /Group missing does not exist/),
    fails(user({ uid: 1000 }), /already exists/),
    fails(user({ password: 'one\nline too many' }), /line break/),
    converges(user({ state: 'absent', remove: true })),
    converges({ group: { name: 'staff2', state: 'absent' } }),
    prints('ls /opt/new; grep -c -e ^ann: -e ^staff2: /etc/passwd /etc/group || :', '/etc/passwd:0\n/etc/group:0'),
  ]);
  expect(run.stdout + run.stderr).not.toMatch(/(first|other)\.hash/);
});

test('through sudo: keys, crontabs, and no secret in a command line', async () => {
  const host = await bootHost({ image: 'no-python', packages: ['cron'] });
  await host.sh(`for name in useradd usermod chpasswd ssh-keygen; do
    printf '#!/bin/sh\\necho "$0 $*" >>/var/log/calls; exec %s "$@"\\n' "$(command -v $name)" >/usr/local/sbin/$name
    chmod +x /usr/local/sbin/$name
  done
  echo 'Defaults secure_path="/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"' >/etc/sudoers.d/path`);
  const key = { generate_ssh_key: true, ssh_key_type: 'ed25519' };
  const job = { name: 'report', user: 'ann', job: 'echo "é" 100\\%' };
  await playSteps(
    scratchProject({ inventory: host.inventoryLine('deploy') }),
    [
      converges(user({ ...key, password: HASH, ssh_key_passphrase: 'open sesame' }), {
        ssh_key_file: '/home/ann/.ssh/id_ed25519',
        ssh_public_key: expect.stringMatching(/^ssh-ed25519 \S+ ansible-generated on host\d+$/),
        ssh_fingerprint: expect.stringMatching(/^256 SHA256:/),
      }),
      fails(user({ ...key, force: true, ssh_key_file: '.ssh/id_ed25519', ssh_key_type: 'other' }), /unknown key type/),
      prints(
        'cd ~ann/.ssh; stat -c %U:%a . *; /usr/bin/ssh-keygen -y -P "" -f id_ed25519 || echo locked',
        'ann:700\nann:600\nann:644\nlocked',
      ),
      keeps(user({ password_lock: false })),
      // Later releases of shadow refuse a name that is a number.
      ...(SYSTEM === 'bookworm'
        ? [
            converges({ group: { name: '1000' } }, { gid: 1002 }),
            converges(user({ name: '0', create_home: false })),
            fails({ authorized_key: { user: '0', key: ANN } }, /Failed to create directory/),
          ]
        : []),
      converges(user({ name: 'bob', password: '', local: true })),
      converges(user({ name: 'bob', password: '*LK*' })),
      converges(user({ name: 'bob', password: '!' })),
      keeps(user({ name: 'bob', password_lock: false })),
      fails({ ...user({ password_lock: true }), become: false }, /not readable/),
      converges({ cron: { ...job, hour: 3 } }, { jobs: ['report'] }),
      changes({ cron: { ...job, special_time: 'daily', backup: true }, register: 'saved' }),
      fails({ cron: { ...job, minute: 99 } }, /bad minute/),
      prints(
        'crontab -l -u ann; tail -n 1 {{ saved.backup_file }}',
        `#Ansible: report\n@daily ${job.job}\n* 3 * * * ${job.job}`,
      ),
      converges({ cron: { name: 'own', job: 'true' }, become: false }),
      converges({ cron: { name: 'own', user: 'deploy', state: 'absent' }, become: false }),
    ],
    { become: true },
  );
  expect(await host.sh("/usr/bin/ssh-keygen -y -P 'open sesame' -f ~ann/.ssh/id_ed25519")).toMatch(/^ssh-ed25519 /);
  const calls = await host.sh('cat /var/log/calls');
  expect(calls).toMatch(/useradd[^]*chpasswd -e[^]*ssh-keygen -t/);
  expect(calls).not.toMatch(/first\.hash|sesame/);
});
