// What only the newer releases have: apt 3, sudo-rs, uutils and OpenSSH 10, and pacman and zypper.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { prepares, prints, says, type Row } from '../../support/task-table.ts';
import { playRows } from '../../system/network/support.ts';
import { bootHost, playbook, scratchProject, type LabHost } from '../../system/support/lab.ts';
import { writeTree } from '../../system/support/tiny-packages.ts';

let host: LabHost;

beforeAll(async () => {
  host = await bootHost({ packages: ['attr', 'pacman-package-manager', 'zypper'] });
});

test('the image has them', async () => {
  expect(await host.sh('apt-get --version; sudo --version 2>&1; readlink /usr/bin/cp; sshd -V 2>&1')).toMatch(
    /^apt 3[^]*^sudo-rs [^]*cargo.*\nOpenSSH_1\d/m,
  );
});

test('apt accepts a repository that is signed with a key from apt_key', async () => {
  const signer = scratchProject({ 'repository/Packages': '' });
  const gpg = `gpg --homedir ${signer.dir} -q --batch`;
  const sign = `cd repository; ${gpg} --passphrase '' --quick-gen-key test@example.com ed25519 sign never &&
    printf 'Date: %s\\nSHA256:\\n %s 0 Packages\\n' "$(date -Ru)" "$(sha256sum <Packages | cut -c -64)" | ${gpg} --clearsign >InRelease &&
    ${gpg} -a --export >key; gpgconf --homedir ${signer.dir} --kill all`;
  await signer.run(['sh', '-c', sign]);
  fs.cpSync(signer.path('repository'), host.path('/srv/signed'), { recursive: true });
  const key = { file: '/srv/signed/key' };
  const refresh = { apt: { update_cache: true, update_cache_retries: 1 } };
  await playRows(host, [
    prepares('source', 'echo deb file:/srv/signed ./ >/etc/apt/sources.list.d/signed.list'),
    ['where apt does not look', { apt_key: { ...key, keyring: '/etc/apt/trusted.gpg' } }, 'failed', says('not read')],
    ['refused', refresh, 'failed'],
    ['key', { apt_key: key }, 'changed'],
    ['key again', { apt_key: key }, 'ok'],
    prints('accepted', 'apt-get -qq --error-on=any update 2>/dev/null && echo yes', 'yes'),
    ['no key', { apt_key: { ...key, state: 'absent' } }, 'changed'],
    prints('refused again', 'apt-get -qq --error-on=any update 2>/dev/null || echo no', 'no'),
  ]);
});

test('sudo-rs takes a password, and its refusals are explained', async () => {
  await host.sh(`useradd -m -s /bin/sh ann && echo ann:sesame | chpasswd && cp -a ~deploy/.ssh ~ann && chown -R ann ~ann
    echo 'ann ALL=(ALL) ALL' >/etc/sudoers.d/ann`);
  const project = scratchProject({
    inventory: `a ansible_host=${host.address} ansible_user=ann`,
    'site.yml': playbook('- { name: who, command: id -un }', { become: true }),
  });
  const resultWith = async (...args: string[]) => (await project.play(['-v', ...args])).task('who').result;
  expect(await resultWith('-e', 'ansible_become_password=sesame')).toMatchObject({ stdout: 'root' });
  expect(await resultWith('-e', 'ansible_become_password=other')).toMatchObject(says('Incorrect sudo password'));
  expect(await resultWith()).toMatchObject(says('Missing sudo password'));
});

test('uutils keeps access lists and extended attributes, and no file passes for absent', async () => {
  await host.sh(`mkdir /srv/x; mount -t tmpfs none /srv/x; cd /srv/x; mkdir odd; echo old | tee kept shut
    setfacl -m u:deploy:rw kept shut; setfattr -n trusted.note -v 1 kept shut; echo old >"odd/$(printf 'a\\377')"`);
  const rows: Row[] = [
    ['kept', { lineinfile: { path: '/srv/x/kept', line: 'new' } }, 'changed'],
    ['shut', { copy: { dest: '/srv/x/shut', content: 'new', mode: '0600' } }, 'changed'],
    prints('list', 'getfacl -c /srv/x/kept | grep deploy', 'user:deploy:rw-'),
    prints(
      'rest',
      'cd /srv/x; getfattr --only-values -n trusted.note kept shut; stat -c " %a" shut; ls -A',
      '11 600\nkept\nodd\nshut',
    ),
    [
      'odd name',
      {
        find: { paths: '/srv/x/odd' },
        register: 'found',
        failed_when: "found.matched | default(0) != 1 and 'not UTF-8' not in found.msg",
      },
      'ok',
    ],
  ];
  await playRows(host, rows);
});

test("package_facts reads pacman's database, and facts name zypper", async () => {
  writeTree(host.root, {
    '/srv/pkg/.PKGINFO': 'pkgname = demo\npkgver = 1.0-1\npkgdesc = A test package\narch = any\n',
  });
  await playRows(host, [
    ['empty', { package_facts: {} }, 'ok'],
    prepares(
      'install',
      'cd /srv/pkg && tar -cf ../demo.pkg.tar .PKGINFO && echo SigLevel = Never >>/etc/pacman.conf && pacman -U --noconfirm ../demo.pkg.tar',
    ),
    [
      'facts',
      { package_facts: { manager: 'pacman' } },
      'ok',
      { ansible_facts: { packages: { demo: [{ version: '1.0-1', source: 'pacman' }] } } },
    ],
    prepares(
      'be SUSE',
      `rm /etc/debian_version; printf 'NAME="openSUSE Leap"\\nID=opensuse-leap\\nID_LIKE=suse\\nVERSION_ID=15.6\\n' >/usr/lib/os-release; mv /usr/bin/apt-get /usr/bin/pacman /root`,
    ),
    ['manager', { setup: { filter: 'ansible_pkg_mgr' } }, 'ok', { ansible_facts: { ansible_pkg_mgr: 'zypper' } }],
  ]);
});
