import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { verifyFiles } from '../../../src/install/collections/manifest.ts';
import { chooseVersions, type Constraint } from '../../../src/install/collections/resolve.ts';
import { compareVersions, VersionRange } from '../../../src/install/versions.ts';
import { collectionArchive, Galaxy } from '../../support/galaxy.ts';
import { installer } from './support.ts';

const galaxy = await Galaxy.start();
for (const version of ['1.0.0', '1.10.0', '2.0.0', '1.9.0', '3.0.0-rc.1']) galaxy.addCollection('acme.base', version);
galaxy.addCollection('acme.shop', '1.0.0', { 'acme.base': '<2.0.0' });
galaxy.addCollection('acme.shop', '2.0.0', { 'acme.base': '>=2.0.0' });
galaxy.addCollection('acme.old', '1.0.0', { 'acme.base': '>=1.0.0,<1.10.0', 'acme.old': '*' });

test('versions are ordered as semver.org lists them', () => {
  const labels = ['alpha', 'alpha.1', 'alpha.beta', 'beta', 'beta.2', 'beta.11', 'rc.1'];
  const ordered = [...labels.map((label) => `1.0.0-${label}`), '1.0.0', '1.2', '1.10.0+build'];
  expect(ordered.toReversed().sort(compareVersions)).toEqual(ordered);
});

test('the resolver finds an answer exactly when there is one', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const range = fc.constantFrom('*', '1', '2', '3', '<3', '>1', '!=2').map((text) => new VersionRange(text));
  const needs = fc.array(fc.tuple(fc.constantFrom(...names), range), { maxLength: 2 }).map((pairs) => new Map(pairs));
  const property = fc.asyncProperty(fc.array(needs, { minLength: 12, maxLength: 12 }), needs, async (table, listed) => {
    const needsOf = (name: string, version: string) => table[names.indexOf(name) * 3 + Number(version) - 1]!;
    const works = (picks: Map<string, string>) =>
      [listed, ...Array.from(picks, (pick) => needsOf(...pick))].every((ranges) =>
        [...ranges].every(([name, wanted]) => picks.has(name) && wanted.allows(picks.get(name)!)),
      );
    const everyChoice = Array.from(
      { length: 256 },
      (_, code) =>
        new Map(
          names
            .map((name, index) => [name, String((code >> (2 * index)) & 3)] as const)
            .filter(([, version]) => version !== '0'),
        ),
    );
    async function* offer(name: string, asked: readonly Constraint[]) {
      for (const version of ['3', '2', '1']) {
        if (asked.every((need) => need.range.allows(version)))
          yield { name, version, dependencies: async () => needsOf(name, version) };
      }
    }
    const found = await chooseVersions(
      Array.from(listed, ([name, wanted]) => ({ name, range: wanted })),
      offer,
      () => '',
    ).catch(() => undefined);
    expect(found && works(new Map(found.map(({ name, version }) => [name, version])))).toBe(
      everyChoice.some(works) || undefined,
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

describe('from Galaxy', () => {
  test.each([
    ['acme.base', ['acme.base 2.0.0']],
    ['{name: acme.base, version: ">=1.0.0, <2.0.0, !=1.10.0"}', ['acme.base 1.9.0']],
    ['"acme.base:==3.0.0-rc.1"', ['acme.base 3.0.0-rc.1']],
    ['{name: acme.base, version: 1.10}', ['acme.base 1.10.0']],
    ['acme.shop', ['acme.shop 2.0.0', 'acme.base 2.0.0']],
    ['acme.shop, acme.old', ['acme.shop 1.0.0', 'acme.old 1.0.0', 'acme.base 1.9.0']],
    ['acme.base, "acme.shop:1.0.0"', ['acme.base 1.10.0', 'acme.shop 1.0.0']],
  ])('%s', async (list, chosen) => {
    expect(await installer(galaxy).install(`collections: [${list}]`)).toEqual(chosen);
  });

  test('what is installed stays, with no request, until it does not fit or is upgraded or forced', async () => {
    const project = installer(galaxy);
    const install = (list: string, options = {}) => project.install(`collections: [${list}]`, options);
    await install('"acme.shop:1.0.0", "acme.base:1.0.0"');
    const requests = galaxy.requests.length;
    expect(await install('acme.shop')).toEqual(['kept acme.shop 1.0.0', 'kept acme.base 1.0.0']);
    expect(galaxy.requests).toHaveLength(requests);
    expect(await install('"acme.shop:1.0.0"', { force: 'listed' })).toEqual([
      'acme.shop 1.0.0',
      'kept acme.base 1.0.0',
    ]);
    expect(await install('"acme.shop:1.0.0"', { upgrade: true })).toEqual(['kept acme.shop 1.0.0', 'acme.base 1.10.0']);
    expect(await install('"acme.shop:>1.0.0"', { dependencies: false })).toEqual(['acme.shop 2.0.0']);
    expect(await install('acme.shop')).toEqual(['kept acme.shop 2.0.0', 'acme.base 2.0.0']);
    expect(project.list('out/ansible_collections')).toEqual(['acme', 'acme.base-2.0.0.info', 'acme.shop-2.0.0.info']);
  });

  test('a checkout in its place is used if it fits, and is replaced only by force', async () => {
    const project = installer(galaxy, {
      'out/ansible_collections/acme/base/galaxy.yml': '{namespace: acme, name: base, version: 1.0.0}',
    });
    expect(await project.install('collections: [acme.base]')).toEqual(['kept acme.base 1.0.0']);
    await expect(project.install('collections: ["acme.base:2.0.0"]')).rejects.toThrow('is a checkout');
    expect(await project.install('collections: [acme.base]', { force: 'listed' })).toEqual(['acme.base 2.0.0']);
  });

  galaxy.addCollection('bad.sum', '1.0.0', {}, undefined, { artifact: { sha256: '0'.repeat(64) } });
  galaxy.addCollection('bad.file', '1.0.0', {}, collectionArchive('bad.file', '1.0.0', {}, { a: 'one' }, { a: 'two' }));
  galaxy.addCollection('bad.other', '1.0.0', {}, collectionArchive('acme.base', '1.0.0'));
  galaxy.addCollection('bad.name', '1.0.0', {}, collectionArchive('/tmp.x', '1.0.0'));
  galaxy.addCollection('bad.need', '1.0.0', { '../../x.y': '*' });
  galaxy.addCollection('bad.version', '1.0.0/../../x');
  galaxy.addCollection('bad.url', '1.0.0', {}, undefined, { download_url: 'file:///none' });
  galaxy.addCollection('bad.reply', '1.0.0', {}, undefined, { artifact: null });

  test.each([
    [
      '"acme.shop:2.0.0", acme.old',
      'no version of acme.base fits >=2.0.0 (for acme.shop 2.0.0) and >=1.0.0,<1.10.0 (for acme.old 1.0.0)',
    ],
    ['acme.none', 'no version of acme.none fits * (as listed)'],
    ['"acme.base:>2.0.0"', 'no version of acme.base fits'],
    ['{name: acme.base, version: ~1.0}', 'is not a range of versions'],
    ['{name: acme.base, signatures: [x]}', 'cannot verify signatures'],
    ['{name: acme.base, type: svn}', 'there is no type "svn"'],
    ['acme', "is not a collection's name"],
    ['acme.base, bad.sum', 'does not match the checksum'],
    ['bad.file', '"a" does not match its checksum'],
    ['bad.other', 'its archive holds acme.base 1.0.0'],
    ['bad.name', `"/tmp.x" is not a collection's name`],
    ['bad.need', "has no collection's name"],
    ['bad.version', 'no version of bad.version'],
    ['bad.url', 'is not an http or https URL'],
    ['bad.reply', 'has no text at "artifact.sha256"'],
  ])('%s is an error, and nothing is installed', async (list, message) => {
    const project = installer(galaxy);
    await expect(project.install(`collections: [${list}]`)).rejects.toThrow(message);
    expect(project.exists('out')).toBe(false);
  });
});

test('from an archive, by path or URL, without the files that it does not list', async () => {
  const archive = collectionArchive('own.kit', '0.1.0', { 'acme.shop': '*' }, { listed: '' }, { unlisted: '' });
  const project = installer(galaxy, { 'kit.tar.gz': archive });
  const list = `collections: [HERE/kit.tar.gz, {name: "${galaxy.url}/download/acme-base-1.0.0.tar.gz", type: url}]`;
  expect(await project.install(list)).toEqual(['own.kit 0.1.0', 'acme.base 1.0.0', 'acme.shop 1.0.0']);
  expect(project.list('out/ansible_collections/own/kit')).toEqual(['FILES.json', 'MANIFEST.json', 'listed']);
});

test('from git and folders, built as galaxy.yml says', async () => {
  const project = installer(galaxy, {
    'repo/all/one/galaxy.yml':
      '{namespace: own, name: one, version: 1.0.0, build_ignore: ["*.log"], dependencies: {own.two: "*"}}',
    'repo/all/one/plugins/a.py': '',
    'repo/all/one/plugins/a.log': '',
    'repo/all/two/galaxy.yml': '{namespace: own, name: two, version: 1.0.0}',
  });
  fs.symlinkSync('a.py', project.path('repo/all/one/plugins/b.py'));
  await project.commit('repo', 'v1');
  project.write({ 'repo/all/two/galaxy.yml': '{namespace: own, name: two, version: 2.0.0}' });
  await project.commit('repo', 'v2');
  const install = (entry: string) => project.install(`collections: [${entry}]`);

  expect(await install('"git+file://HERE/repo#/all/,v1"')).toEqual(['own.one 1.0.0', 'own.two 1.0.0']);
  expect(project.list('out/ansible_collections/own/one/plugins')).toEqual(['a.py', 'b.py']);
  verifyFiles(project.path('out/ansible_collections/own/one'), 'own.one');
  expect(project.list('out/ansible_collections/own/one')).toEqual(['FILES.json', 'MANIFEST.json', 'plugins']);
  expect(await install('{name: own.two, source: "HERE/repo#all/two", type: git, version: v2}')).toEqual([
    'own.two 2.0.0',
  ]);
  expect(await install('{source: HERE/repo/all, type: subdirs}')).toEqual(['own.one 1.0.0', 'own.two 2.0.0']);

  project.write({
    'three/galaxy.yml': `{namespace: own, name: three, dependencies: {"git+file://${project.dir}/repo#all/two": v1}}`,
  });
  expect(await install('HERE/three')).toEqual(['own.three *', 'own.two 1.0.0']);
  fs.symlinkSync('../inventory', project.path('three/out'));
  await expect(install('HERE/three')).rejects.toThrow('"out" is not a file, a folder or a link to one inside it');
  await expect(install('"git+file://HERE/repo#../.."')).rejects.toThrow('the repository has no folder');
});

test('a folder can be installed into a collections folder inside itself', async () => {
  const project = installer(galaxy, { 'galaxy.yml': '{namespace: own, name: self, version: 1.0.0}' });
  await project.install('collections: [HERE]');
  expect(project.list('out/ansible_collections/own/self/out')).toEqual([]);
});

test.each([
  ['>=2.9.10', false],
  ['>=2.12.0.dev0,<99', false],
  ['~=2.9', false],
  ['>=99.1', true],
  ['==2.9.*', true],
  ['~=2.9.10', true],
])('a collection that requires ansible-core %s is installed, with a warning: %s', async (range, warns) => {
  const project = installer(galaxy);
  const files = { 'meta/runtime.yml': `requires_ansible: '${range}'` };
  fs.writeFileSync(project.path('kit.tar.gz'), collectionArchive('acme.kit', '1.0.0', {}, files));
  expect(await project.install('collections: [HERE/kit.tar.gz]')).toEqual(['acme.kit 1.0.0']);
  expect(project.warnings).toEqual(warns ? [expect.stringContaining(`requires ansible-core ${range}, and`)] : []);
});
