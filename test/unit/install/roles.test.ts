import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { GalaxyServer } from '../../../src/install/galaxy/api.ts';
import { Http } from '../../../src/install/http.ts';
import { Staging } from '../../../src/install/staging.ts';
import { Galaxy, roleArchive, tarball, type Member } from '../../support/galaxy.ts';
import { installer } from './support.ts';

const galaxy = await Galaxy.start();
const needing = (dependencies: string) => roleArchive({ 'meta/main.yml': `dependencies: ${dependencies}` });
for (const version of ['1.1', '1.10', '1.9']) galaxy.addRole('acme.web', version);
galaxy.addRole('acme.app', 'v1', needing('[{role: acme.web, port: 80}, own, ../own, acme.shop.till, acme.app]'));

describe('from Galaxy', () => {
  test.each([
    ['[acme.web]', 'acme.web', '1.10'],
    ['[{name: acme.web, version: 1.10}]', 'acme.web', '1.10'],
    ['["acme.web,1.9,web"]', 'web', '1.9'],
    ['roles: [{src: acme.web, name: vendor/web, version: 1.1}]', 'vendor/web', '1.1'],
    ['\ufeffroles:\r\n  - acme.web\r\ncollections:', 'acme.web', '1.10'],
  ])('%j', async (list, name, version) => {
    const project = installer(galaxy);
    expect(await project.install(list)).toEqual([`${name} ${version}`]);
    expect(project.read(`out/roles/${name}/VERSION`)).toBe(version);
    expect(await project.install(list)).toEqual([`kept ${name} ${version}`]);
    expect(project.list('out/roles')).toEqual([name.split('/')[0]]);
    expect(project.warnings).toEqual([]);
  });

  test('dependencies are followed through cycles, and local names are left alone', async () => {
    expect(await installer(galaxy).install('[acme.app]')).toEqual(['acme.app v1', 'acme.web 1.10']);
    expect(await installer(galaxy).install('[acme.app]', { dependencies: false })).toEqual(['acme.app v1']);
    expect(await installer(galaxy).install('[acme.app, "acme.web,1.9"]')).toEqual(['acme.app v1', 'acme.web 1.9']);
  });

  test('meta/requirements.yml and included lists count too', async () => {
    const project = installer(galaxy, { 'a.tar.gz': roleArchive({ 'meta/requirements.yml': '- src: acme.web' }) });
    project.write({ 'more.yml': `- ${project.path('a.tar.gz')}` });
    expect(await project.install('- include: HERE/more.yml')).toEqual(['a', 'acme.web 1.10']);
  });

  test('only force replaces a role, and then wholly', async () => {
    const project = installer(galaxy);
    await project.install('[acme.app, "acme.web,1.1"]');
    project.write({ 'out/roles/acme.web/stray': '' });
    expect(await project.install('["acme.web,1.9"]')).toEqual(['kept acme.web 1.1']);
    expect(project.warnings).toEqual(['the role acme.web stays at 1.1, although 1.9 is asked for']);
    expect(await project.install('[acme.app]', { force: 'listed' })).toEqual(['acme.app v1', 'kept acme.web 1.1']);
    expect(await project.install('[acme.app]', { force: 'everything' })).toEqual(['acme.app v1', 'acme.web 1.10']);
    expect(project.list('out/roles/acme.web')).toEqual(['VERSION', 'meta']);
  });

  test('force spares a folder that is no role, and what a link leads to', async () => {
    const project = installer(galaxy, { 'out/roles/acme.app/notes': 'mine', 'work/meta/main.yml': '' });
    await expect(project.install('[acme.app]', { force: 'listed' })).rejects.toThrow('has no meta/main.yml');
    fs.symlinkSync(project.path('work'), project.path('out/roles/acme.web'));
    await project.install('[acme.web]', { force: 'listed' });
    expect([project.read('out/roles/acme.app/notes'), project.list('work')]).toEqual(['mine', ['meta']]);
  });

  test("a branch's address is made from the role's repository", async () => {
    const http = new Http(new AbortController().signal);
    const server = new GalaxyServer(new URL(galaxy.url), { verifiesCertificates: true, timeoutSeconds: 200 }, http);
    const role = await server.findRole('acme', 'web');
    await http.close();
    expect(role?.archiveOf(role.branch).href).toBe('https://github.com/acme/web/archive/main.tar.gz');
  });
});

test('from git, by tag, commit or HEAD', async () => {
  const project = installer(galaxy, {
    'web.git/meta/main.yml': '',
    'web.git/VERSION': 'one',
    'web.git/private': '',
    'web.git/.gitattributes': 'private export-ignore',
  });
  const first = await project.commit('web.git', 'v1');
  project.write({ 'web.git/VERSION': 'two' });
  await project.commit('web.git', 'v2');
  await project.install(`
    - git+file://HERE/web.git
    - git+file://HERE/web.git,v1,tagged
    - { src: HERE/web.git, scm: git, version: "${first}", name: pinned }
  `);
  expect(['web', 'tagged', 'pinned'].map((name) => project.read(`out/roles/${name}/VERSION`))).toEqual([
    'two',
    'one',
    'one',
  ]);
  expect(project.list('out/roles/web')).toEqual(['.gitattributes', 'VERSION', 'meta']);
  await expect(project.install('- git+file://HERE/web.git,v9,x')).rejects.toThrow('could not find "v9"');
  await expect(project.install('- git+file://HERE/web.git,--detach,x')).rejects.toThrow('not a branch, tag or commit');
  await expect(project.install('- git+file://HERE/none.git')).rejects.toThrow('could not clone');
});

describe('from an archive', () => {
  const link = (path: string, linkpath: string): Member => ({ path, linkpath, type: 'SymbolicLink' });

  test('links inside it are kept, and modes are made plain', async () => {
    const archive = roleArchive({ 'tests/inner/meta/main.yml': '', 'files/a': 'text' }, [
      link('top/tests/self', '..'),
      link('top/meta/.galaxy_install_info', '../files/a'),
      { path: 'top/files/hard', linkpath: 'top/files/a', type: 'Link' },
      { path: 'top/files/tool', mode: 0o6777 },
      { path: 'top/closed', type: 'Directory', mode: 0o500 },
    ]);
    galaxy.routes.set('/any/links.tar.gz', archive);
    const project = installer(galaxy, { 'local.tgz': archive });
    expect(await project.install(`["${galaxy.url}/any/links.tar.gz?v=1", "file://HERE/local.tgz"]`)).toEqual([
      'links',
      'local',
    ]);
    expect(project.read('out/roles/links/tests/self/files/hard')).toBe('text');
    expect(['files/tool', 'closed'].map((name) => project.mode(`out/roles/local/${name}`))).toEqual(['0755', '0755']);
  });

  const whole = roleArchive({ big: Array.from({ length: 5000 }, (_, index) => index * 7919).join() });

  test.each<[string, (here: string) => Member[] | Buffer, string]>([
    ['a member with ..', () => [{ path: 'top/../../../../../escaped' }], 'outside its folder'],
    ['an absolute member', (here) => [{ path: `${here}/escaped` }], 'outside its folder'],
    ['an absolute link', (here) => [link('top/out', here)], 'leads outside'],
    ['a link that climbs out', () => [link('top/meta/out', '../../..')], 'leads outside'],
    ['a link that climbs out and back', () => [link('top/back', '../top/meta')], 'leads outside'],
    [
      'a link placed through a link',
      () => [link('top/meta/up', '..'), link('top/meta/up/out', '../x')],
      'leads outside',
    ],
    ['a file behind a link', (here) => [link('top/out', here), { path: 'top/out/escaped' }], 'leads outside'],
    ['a hard link', (here) => [{ path: 'top/h', linkpath: `${here}/inventory`, type: 'Link' }], 'leads outside'],
    ['a pipe', () => [{ path: 'top/pipe', type: 'FIFO' }], 'is a FIFO'],
    ['no role', () => tarball([{ path: 'README' }]), 'it has no meta/main.yml'],
    ['a page', () => Buffer.from('<html>'.repeat(200)), 'not a whole .tar'],
    ['half an archive', () => whole.subarray(0, whole.length / 2), 'not a whole .tar'],
  ])('%s is refused, and nothing is installed', async (_, make, message) => {
    const project = installer(galaxy);
    const made = make(project.dir);
    project.write({ 'bad.tar.gz': Array.isArray(made) ? roleArchive({}, made) : made });
    await expect(project.install('[acme.web, HERE/bad.tar.gz]')).rejects.toThrow(message);
    expect(project.list('.')).toEqual(['ansible.cfg', 'bad.tar.gz', 'inventory', 'requirements.yml']);
  });

  test('a link cannot climb out from behind another', async () => {
    const project = installer(galaxy, {
      'a.tar.gz': roleArchive({}, [link('top/here', '.'), link('top/up', 'here/..')]),
    });
    await project.install('[HERE/a.tar.gz]');
    expect(fs.realpathSync.native(project.path('out/roles/a/up'))).toBe(project.path('out/roles/a'));
  });
});

galaxy.addRole('acme.climbs', '1', needing('[{src: acme.web, name: ../escaped}]'));
galaxy.addRole('acme.nests', '1', needing('[{src: acme.web, name: other/tasks}]'));

test.each([
  ['[acme.none]', 'there is no role acme.none on http://127.0.0.1'],
  ['["acme.web,7"]', 'has no version 7'],
  ['[acme.climbs]', '"../escaped" cannot be the name'],
  ['[acme.nests]', '"other/tasks" cannot be the name'],
  ['[{src: acme.web, name: /abs}]', '"/abs" cannot be the name'],
  ['[web]', 'is not a Galaxy role'],
  ['[HERE/none.tar.gz]', 'there is no archive'],
  ['[{version: 1}]', 'neither "src" nor "name"'],
  ['[{src: x, scm: hg}]', 'cannot come from "hg"'],
  ['[{include: HERE/requirements.yml}]', 'includes itself'],
  ['role: []', 'neither "roles" nor "collections"'],
  ['roles: acme.web', 'must be a list'],
  ['', 'lists nothing'],
])('%j is an error', async (list, message) => {
  const project = installer(galaxy);
  await expect(project.install(list)).rejects.toThrow(message);
  expect(project.exists('out')).toBe(false);
});

test('a misspelt key draws a warning', async () => {
  const project = installer(galaxy);
  await project.install('[{name: acme.web, verison: 1.1}]');
  expect(project.warnings).toEqual(['"verison" means nothing here']);
});

test('a move that fails undoes those before it', () => {
  const project = installer(galaxy, { 'out/a/old': '', 'out/file': '' });
  const [staging, root] = [new Staging(() => {}), project.path('out')];
  for (const name of ['a', 'new/b', 'file/c']) staging.scheduleMove(root, name, staging.folder(root));
  expect(() => staging.commit()).toThrow('ENOTDIR');
  staging.cleanUp();
  expect([project.list('out'), project.list('out/a')]).toEqual([['a', 'file'], ['old']]);
});

test('what a killed install left is cleared once it is a day old', async () => {
  const project = installer(galaxy, { 'out/roles/.runner-install-old/': '', 'out/roles/.runner-install-new/': '' });
  fs.utimesSync(project.path('out/roles/.runner-install-old'), 0, 0);
  await project.install('[acme.web]');
  expect(project.list('out/roles')).toEqual(['.runner-install-new', 'acme.web']);
});

test('what cannot be cleared away costs a warning, and not the install', async () => {
  const project = installer(galaxy);
  const { rmSync } = fs;
  vi.spyOn(fs, 'rmSync').mockImplementation((path, options) => {
    if (/runner-install-\w+$/.test(String(path))) throw new Error('EACCES');
    rmSync(path, options);
  });
  syncBuiltinESMExports();
  onTestFinished(() => (vi.restoreAllMocks(), syncBuiltinESMExports()));
  expect(await project.install('[acme.web]')).toEqual(['acme.web 1.10']);
  expect(project.warnings).toEqual([expect.stringMatching(/^cannot remove .*runner-install-\w+: EACCES/)]);
});
