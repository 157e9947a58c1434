// pacman and zypper, as Debian builds them, with small repositories on the host.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { expectRoundTrip } from '../../system/plan/round-trip.ts';
import { bootHost, type LabHost } from '../../system/support/lab.ts';
import { tiny, TinyRepository } from '../../system/support/tiny-packages.ts';
import { compareWithCollection, type Step } from '../collections/compare.ts';

/** `publish NAME VERSION [FIELD...]` builds a package, and `index` makes the repository of the newest. */
const PACMAN_TOOLS = `mkdir -p /srv/arch && cd /srv/arch
publish() {
  mkdir -p work/etc && echo "$2" >"work/etc/$1.conf"
  { printf '%s\\n' "pkgname = $1" "pkgver = $2" 'arch = any' "backup = etc/$1.conf" "\${@:3}"; } >work/.PKGINFO
  tar -C work -cf "$1-$2-any.pkg.tar" .PKGINFO etc && rm -r work && mkdir -p "db/$1-$2" && rm -rf $(ls -d db/"$1"-[0-9]* | grep -vx "db/$1-$2")
  printf '%s\\n\\n' "%FILENAME%
$1-$2-any.pkg.tar" "%NAME%
$1" "%VERSION%
$2" "%CSIZE%
$(stat -c %s "$1-$2-any.pkg.tar")" >"db/$1-$2/desc"
  for field in "\${@:3}"; do
    case $field in depend*) echo %DEPENDS% ;; group*) echo %GROUPS% ;; *) echo %PROVIDES% ;; esac; printf '%s\\n\\n' "\${field#* = }"
  done >>"db/$1-$2/desc"
}
index() { (cd db && tar -czf ../tiny.db *); touch -d "$1" tiny.db; }`;

/** The collection's module fails unless some package is installed as a dependency. */
async function bootPacman(): Promise<LabHost> {
  const host = await bootHost({ packages: ['pacman-package-manager'] });
  await host.sh(`set -e; ${PACMAN_TOOLS}
    printf '%s\\n' '[options]' 'SigLevel = Never' '[tiny]' 'Server = file:///srv/arch' >/etc/pacman.conf
    publish kept 1-1; publish base 1-1; publish lib 1-1; publish app 1-1 'depend = lib'; publish one 1-1 'group = both'; publish two 1-1 'group = both'
    publish mailer 1-1 'provides = mta'; publish old 1-1; publish spare 1-1; index '1 hour ago'
    pacman -Sy --noconfirm base old; pacman -S --noconfirm --asdeps kept; publish base 2-1; publish old 2-1; index now; publish loose 1-1`);
  return host;
}

const PACMAN_STATE = 'pacman -Qe; echo; pacman -Qd; ls /etc/*.conf*';

test('pacman does what the module of community.general does', async () => {
  const step = (name: string, args: object, converges = true, fields = ['packages', 'msg']): Step => ({
    name,
    task: { 'community.general.pacman': args },
    fields,
    converges,
  });
  const { runner } = await compareWithCollection({
    boot: bootPacman,
    steps: [
      step('stale', { name: 'old', state: 'latest' }),
      step('refresh', { update_cache: true }, true, ['cache_updated']),
      { ...step('check', {}, false, ['packages']), task: { pacman: { name: 'app' }, check_mode: true } },
      step('install', { name: ['app', 'base'] }, false),
      step('group', { name: 'both' }),
      step('provided', { name: 'mta' }),
      step('file', { name: '/srv/arch/loose-1-1-any.pkg.tar' }),
      step('latest', { name: 'tiny/old', state: 'latest', update_cache: true }, true, ['packages', 'cache_updated']),
      step('upgrade', { upgrade: true }, true, ['msg']),
      step('needed', { name: 'lib', state: 'absent' }, false, []),
      {
        ...step('with what it needed', { name: ['app', 'none'], state: 'absent', extra_args: '--recursive' }),
      },
      {
        name: 'package',
        task: { package: { name: 'spare', use: 'pacman' } },
        fields: ['packages'],
        converges: false,
        state: 'echo edited >>/etc/spare.conf',
      },
      step('nosave', { name: 'spare', state: 'removed', remove_nosave: true }),
      step('no such', { name: 'none' }, false, []),
    ],
    state: PACMAN_STATE,
  });
  expect(runner.install).toMatchObject({ status: 'changed', result: { packages: ['app', 'lib'] } });
});

test('pacman is foreseen, and new packages are undone', async () => {
  const host = await bootPacman();
  await expectRoundTrip(host, {
    state: PACMAN_STATE,
    tasks: [
      [{ pacman: { name: 'none' } }, 'failed'],
      [{ pacman: { name: 'lib' } }, 'changed'],
      [{ package: { name: 'app' }, vars: { ansible_package_use: 'pacman' } }, 'changed'],
      [{ pacman: { name: ['app', 'lib', 'base'] } }, 'ok'],
    ],
  });
  await expectRoundTrip(host, {
    tasks: [
      [{ pacman: { name: 'old', state: 'latest', update_cache: true } }, 'changed', 'unknown'],
      [{ pacman: { name: 'spare' } }, 'changed'],
      [{ file: { path: '/etc/spare.conf', state: 'absent' } }, 'changed', 'unknown'],
      [{ pacman: { name: 'spare', state: 'absent' } }, 'changed', 'unknown'],
      [{ pacman: { upgrade: true } }, 'changed', 'unknown'],
    ],
  });
});

const repository = new TinyRepository([
  ...tiny('pinned', '1.0-1', '2.0-1', '3.0-1'),
  ...tiny('old', '1.0-1', '2.0-1'),
  ...tiny('base', '1.0-1', '2.0-1'),
  ...['lib', 'extra', 'loose', 'spare'].flatMap((name) => tiny(name, '1.0-1')),
  { name: 'app', version: '1.0-1', depends: ['lib'], recommends: ['extra'] },
  { name: 'mailer', version: '1.0-1', provides: ['mta'] },
]);

async function bootZypper(): Promise<LabHost> {
  const host = await bootHost({ packages: ['zypper', 'rpm'] });
  fs.cpSync(await repository.rpms(), host.path('/srv/rpms'), { recursive: true });
  // Newer releases of libzypp insist on a package called glibc.
  await host.sh('rm -rf /etc/zypp/systemCheck* /usr/etc/zypp/systemCheck*');
  await host.sh('zypper -n addrepo -G /srv/rpms tiny && zypper -n install old=1.0 base=1.0');
  return host;
}

const ZYPPER_STATE = 'rpm -qa | sort';

test('zypper does what the module of community.general does', async () => {
  const step = (name: string, args: object, converges = true): Step => ({
    name,
    task: { 'community.general.zypper': args },
    fields: ['rc', 'name', 'state', 'update_cache'],
    converges,
  });
  const { runner } = await compareWithCollection({
    boot: bootZypper,
    steps: [
      { ...step('check', {}, false), task: { zypper: { name: 'app' }, check_mode: true } },
      { ...step('install', { name: ['app', 'old'], update_cache: true }, false), state: ZYPPER_STATE },
      step('provided', { name: 'mta' }),
      step('file', { name: '/srv/rpms/loose-1.0-1.noarch.rpm', disable_gpg_check: true }),
      step('latest', { name: 'old', state: 'latest' }),
      step('all', { name: '*', state: 'latest' }, false),
      step('range', { name: 'pinned>=2.0' }, false),
      step('downgrade', { name: 'pinned=1.0' }),
      { name: 'package', task: { package: { name: 'spare', use: 'zypper' } }, converges: false },
      step('swap', { name: ['-spare', '+extra'] }),
      step('remove', { name: ['app', 'none'], state: 'absent', clean_deps: true }),
      { ...step('no such', { name: 'none' }, false), fields: ['rc', 'msg'] },
      { ...step('bad upgrade', { name: 'old', state: 'dist-upgrade' }, false), fields: [] },
    ],
    state: ZYPPER_STATE,
  });
  expect(runner.install).toMatchObject({
    status: 'changed',
    state: expect.stringMatching(/^app-1.0-1[^]*\nlib-1.0-1/),
  });
});

test('zypper is foreseen, and new packages are undone', async () => {
  const host = await bootZypper();
  await expectRoundTrip(host, {
    state: ZYPPER_STATE,
    tasks: [
      [{ zypper: { name: 'lib' } }, 'changed'],
      [{ package: { name: 'app' }, vars: { ansible_package_use: 'zypper' } }, 'changed'],
      [{ zypper: { name: ['app', 'lib', 'old'] } }, 'ok'],
    ],
  });
  await expectRoundTrip(host, {
    tasks: [
      [{ zypper: { name: 'old', state: 'latest', update_cache: true } }, 'changed'],
      [{ zypper: { name: 'old', state: 'latest' } }, 'ok', 'unknown'],
      [{ zypper: { name: 'base', state: 'absent' } }, 'changed'],
      [{ zypper: { name: 'base' } }, 'changed'],
      [{ zypper: { name: '*', state: 'dist-upgrade' } }, 'ok', 'unknown'],
      [{ zypper: { name: 'none' } }, 'failed', 'unknown'],
    ],
  });
});
