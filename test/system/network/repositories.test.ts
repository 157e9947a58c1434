import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { startWebServer } from '../../support/web-server.ts';
import { bootHost, CONTROLLER_ADDRESS as address, scratchProject } from '../support/lab.ts';
import { prepares, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { resultsOf } from '../../unit/plan/support.ts';
import { makeCertificate, makeKey, playRows } from './support.ts';

/** Check mode predicts a change and makes none, so the first run makes it, and the second has nothing to do. */
function converges(name: string, task: object, result?: object): Row[] {
  return [
    [`${name}: check`, { ...task, check_mode: true }, 'changed'],
    [`${name}: first`, task, 'changed', result],
    [`${name}: second`, task, 'ok'],
  ];
}

/** Has another process hold a lock for two seconds. */
function locks(file: string, call: string): Row {
  const hold = `open(F, ">>", "${file}"); ${call} or die; print "held\\n"; close STDOUT; sleep 2`;
  return prints(`lock ${file}`, `(perl -e '${hold}' 2>/dev/null &) | head -n 1`, 'held');
}

test("apt's sources, keys and answers, without Python, gpg or curl", async () => {
  const [host, key, old, tls] = await Promise.all([
    bootHost({ image: 'no-python' }),
    makeKey(),
    makeKey(true),
    makeCertificate('api.launchpad.net'),
  ]);
  const site = await startWebServer({ address, files: { '/key': key.armored, '/page': '<html>' } });
  // The host finds these stand-ins under the names of Launchpad and its keyserver.
  const launchpad = createTlsServer(tls, (_, response) =>
    response.end(`{"signing_key_fingerprint": "${key.fingerprint}"}`),
  );
  const keyserver = createServer((_, response) => response.end(old.armored + key.armored));
  await Promise.all([
    once(launchpad.listen(443, address), 'listening'),
    once(keyserver.listen(80, address), 'listening'),
  ]);
  onTestFinished(() => [site, launchpad, keyserver].forEach((server) => server.close()));
  fs.appendFileSync(host.path('/etc/hosts'), `${address} api.launchpad.net keyserver.ubuntu.com\n`);
  const repo = 'deb [trusted=yes] file:/srv/repo ./';
  const url = `${site.url}/key`;
  const stanza = { name: 'My Repo', uris: site.url, suites: 'a', enabled: false, signed_by: url };
  const question = { name: 'demo', question: 'demo/secret', vtype: 'password', value: 'hunter2!' };
  const run = await playRows(host, [
    prepares('no sources', 'rm /etc/apt/sources.list /etc/apt/trusted.gpg.d/*'),
    ...converges(
      'source',
      { apt_repository: { repo } },
      { sources_added: ['/etc/apt/sources.list.d/file_srv_repo.list'] },
    ),
    prints('refreshed', 'apt-cache pkgnames hello', 'hello'),
    [
      'broken source',
      { apt_repository: { repo: 'deb file:/none ./', update_cache_retries: 1 } },
      'failed',
      says('Failed to update'),
    ],
    ['no source', { apt_repository: { repo: 'junk' } }, 'failed', says('Invalid repository string')],
    ...converges('source gone', { apt_repository: { repo, state: 'absent', update_cache: false } }),
    ...converges('key', { apt_key: { url } }, { after: [key.fingerprint.slice(-16)] }),
    ['other id', { apt_key: { url, id: old.fingerprint } }, 'failed', says('does not have the id')],
    ['no key', { apt_key: { url: `${site.url}/page` } }, 'failed', says('Not a public key')],
    ['expired key', { apt_key: { data: old.armored, keyring: '/root/old.asc' } }, 'changed', { after: [] }],
    ...converges('key gone', { apt_key: { id: key.fingerprint.slice(-8), state: 'absent' } }),
    ...converges('ppa', {
      apt_repository: { repo: 'ppa:ann/shop', codename: 'noble', validate_certs: false, update_cache: false },
    }),
    [
      'ppa key alone',
      { apt_key: { id: old.fingerprint, state: 'absent' } },
      'ok',
      { before: [key.fingerprint.slice(-16)] },
    ],
    ...converges('stanza', { deb822_repository: stanza }, { key_filename: '/etc/apt/keyrings/my-repo.asc' }),
    [
      'stanza without a key',
      { deb822_repository: { ...stanza, signed_by: `${site.url}/none` } },
      'failed',
      says('404'),
    ],
    prepares('a newer name', 'touch /etc/apt/sources.list.d/Big_Shop.sources'),
    ...converges(
      'stanza as 2.21 names it',
      { deb822_repository: { name: 'Big_Shop', uris: site.url, suites: 'a', include: ['x', 'y'] } },
      { dest: '/etc/apt/sources.list.d/Big_Shop.sources', repo: expect.stringMatching(/^Include: x y$/m) },
    ),
    ...converges('that stanza gone', { deb822_repository: { name: 'Big_Shop', state: 'absent' } }),
    ...converges('stanza gone', { deb822_repository: { name: 'My Repo', state: 'absent' } }),
    prints(
      'left',
      'cd /etc/apt; ls keyrings; cat sources.list.d/*',
      'deb https://ppa.launchpadcontent.net/ann/shop/ubuntu noble main',
    ),
    locks('/var/cache/debconf/config.dat', 'flock(F, 2)'),
    ...converges('password', { debconf: question }),
    ...converges('choices', {
      debconf: { ...question, question: 'demo/some', vtype: 'multiselect', value: ['b', 'a'] },
    }),
    prints('in their order', 'debconf-show demo | grep some', '* demo/some: b, a'),
    ['no value', { debconf: { name: 'demo', question: 'demo/some' } }, 'failed'],
    locks('/var/lib/dpkg/lock', 'fcntl(F, 6, my $lock = pack("s x62", 1))'),
    ...converges('hold', { dpkg_selections: { name: 'bash', selection: 'hold' } }, { before: 'install' }),
    [
      'no package',
      { dpkg_selections: { name: 'nothing', selection: 'hold' } },
      'failed',
      says('Failed to find package'),
    ],
  ]);
  expect(run.stdout).not.toContain('hunter2');
});

test('yum_repository and rpm_key', async () => {
  const [host, key] = await Promise.all([bootHost({ packages: ['rpm'] }), makeKey()]);
  fs.writeFileSync(host.path('/root/key'), key.armored);
  const kept = '# mine\n[other]\nname=Other';
  fs.writeFileSync(host.path('/srv/shop.repo'), kept);
  const repo = {
    name: 'shop',
    description: 'Shop',
    reposdir: '/srv',
    baseurl: ['file:///a', 'file:///b'],
    gpgcheck: true,
  };
  const run = await playRows(host, [
    ...converges('section', { yum_repository: repo }),
    prints(
      'file',
      'cat /srv/shop.repo',
      `${kept}\n[shop]\nbaseurl = file:///a\n\tfile:///b\ngpgcheck = 1\nname = Shop`,
    ),
    ['no folder', { yum_repository: { ...repo, reposdir: '/none' } }, 'failed', says('does not exist')],
    ...converges('section gone', { yum_repository: { name: 'shop', reposdir: '/srv', state: 'absent' } }),
    prints('rest', 'cat /srv/shop.repo', kept),
    [
      'other fingerprint',
      { rpm_key: { key: '/root/key', fingerprint: 'AB'.repeat(20) } },
      'failed',
      says('does not match'),
    ],
    ...converges('key', { rpm_key: { key: '/root/key', fingerprint: key.fingerprint } }),
    // rpm 6 gives the whole fingerprint.
    prints('known to rpm', "rpm -qa --qf '%{VERSION}' | tail -c 8", key.fingerprint.slice(-8).toLowerCase()),
    ...converges('key gone', { rpm_key: { key: key.fingerprint.slice(-8), state: 'absent' } }),
  ]);
  expect(run.status).toBe(0);
});

test('pip', async () => {
  const host = await bootHost({ packages: ['python3-venv'] });
  const environment = { PIP_NO_INDEX: '1', PIP_FIND_LINKS: '/usr/share/python-wheels', PIP_NO_COMPILE: '1' };
  const pip = (args: object) => ({
    pip: { virtualenv: '/srv/venv', virtualenv_command: 'python3 -m venv', ...args },
    environment,
  });
  const run = await playRows(host, [
    ...converges('environment', pip({ name: 'setuptools>1,<999' })),
    ['predicted', { ...pip({ name: 'setuptools>1' }), check_mode: true }, 'ok'],
    ...converges('removal', pip({ name: 'setuptools', state: 'absent' })),
    prepares('list', 'echo setuptools >/srv/requirements.txt'),
    ['requirements', pip({ requirements: 'requirements.txt', chdir: '/srv' }), 'changed'],
    ['unknown', pip({ name: 'nothing' }), 'failed', says('No matching distribution')],
  ]);
  expect(run.status).toBe(0);

  const planned: Row[] = [
    ['there', pip({ name: 'setuptools>1' }), 'ok'],
    ['missing', pip({ name: 'wheel' }), 'changed'],
    ['again', pip({ name: 'wheel' }), 'ok'],
    ['new', pip({ name: 'wheel', virtualenv: '/srv/other' }), 'changed'],
    ['a dependency, perhaps', pip({ name: 'six' }), 'changed'],
  ];
  const project = scratchProject({ inventory: host.inventoryLine('root', 'a'), 'site.yml': tablePlaybook(planned) });
  await host.sh('touch /run/before');
  const { statuses } = await resultsOf(project);
  expect(Object.values(statuses)).toEqual(['ok', 'changed', 'ok', 'changed', 'unknown']);
  expect(await host.sh('find /srv/venv /usr/lib/python3* -newer /run/before')).toBe('');
});
