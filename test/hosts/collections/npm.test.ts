// The hosts get this machine's Node and npm, and a registry that the test serves.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { outputOf } from '../../support/process.ts';
import { serve } from '../../support/serve.ts';
import { expectRoundTrip } from '../../system/plan/round-trip.ts';
import { bootHost, CONTROLLER_ADDRESS, scratchProject, type LabHost } from '../../system/support/lab.ts';
import { compareWithCollection, type Step } from './compare.ts';

const VERSIONS = { tool: ['1.0.0', '2.0.0'], '@acme/cli': ['1.0.0'], lib: ['1.0.0', '1.1.0'], dev: ['1.0.0'] };
const STATE = `find /usr/local/npm/lib/node_modules /srv/*/node_modules -name package.json | sort | xargs -r grep -H version
  ls /usr/local/npm/bin 2>/dev/null; cat /srv/*/package.json; true`;

let registry: string;

beforeAll(async () => {
  const folder = scratchProject();
  const answers = new Map<string, string | Buffer>();
  registry = await serve((request, response) => {
    const answer = answers.get(decodeURIComponent(request.url!));
    response.writeHead(answer ? 200 : 404).end(answer ?? '{}');
  }, CONTROLLER_ADDRESS);
  for (const [name, versions] of Object.entries(VERSIONS)) {
    const manifests = {};
    for (const version of versions) {
      const manifest = { name, version, bin: { [path.basename(name)]: 'run' } };
      folder.write({ 'package/package.json': JSON.stringify(manifest), 'package/run': '#!/bin/sh\n' });
      await outputOf(['tar', '-czf', 'packed.tgz', 'package'], { cwd: folder.dir });
      answers.set(`/${name}/${version}.tgz`, fs.readFileSync(folder.path('packed.tgz')));
      manifests[version] = { ...manifest, dist: { tarball: `${registry}/${name}/${version}.tgz` } };
    }
    answers.set(`/${name}`, JSON.stringify({ name, versions: manifests, 'dist-tags': { latest: versions.at(-1) } }));
  }
});

async function boot(): Promise<LabHost> {
  const host = await bootHost();
  const npm = path.resolve(process.execPath, '../../lib/node_modules/npm');
  await outputOf(['cp', '-a', npm, host.path('/opt/npm')]);
  fs.copyFileSync(process.execPath, host.path('/usr/bin/node'));
  const project = JSON.stringify({ dependencies: { lib: '1.0.0' }, devDependencies: { dev: '1.0.0' } });
  await host.sh(`ln -s /opt/npm/bin/npm-cli.js /usr/bin/npm; mkdir /usr/local/npm
    printf '%s\\n' prefix=/usr/local/npm registry=${registry} audit=false fund=false update-notifier=false >/root/.npmrc
    for name in whole lean; do mkdir /srv/$name; echo '${project}' >/srv/$name/package.json; done`);
  return host;
}

const step = (name: string, args: object, converges = true): Step => ({
  name,
  task: { 'community.general.npm': args },
  converges,
});

test('npm does what the module of community.general does', async () => {
  const { runner } = await compareWithCollection({
    boot,
    steps: [
      step('version', { name: 'tool', version: '1.0.0', global: true }, false),
      step('any version', { name: 'tool', global: true }),
      { ...step('latest', { name: 'tool', state: 'latest', global: true }), state: STATE },
      step('scoped', { name: '@acme/cli', global: true, registry, ignore_scripts: true, no_bin_links: true }),
      step('passing', { name: 'lib', global: true }, false),
      step('remove', { name: 'lib', global: true, state: 'absent' }),
      step('project', { path: '/srv/whole' }),
      step('production', { path: '/srv/lean', production: true }, false),
      step('new folder', { name: 'lib', version: '1.1.0', path: '/srv/new', executable: '/usr/bin/npm' }),
      step('ci', { path: '/srv/whole', ci: true }, false),
      step('no such', { name: 'none', global: true }, false),
      step('no path', { name: 'lib' }, false),
    ],
    state: STATE,
  });
  expect(runner.latest).toMatchObject({
    status: 'changed',
    state: expect.stringContaining('"tool","version":"2.0.0"'),
  });
});

test('npm is foreseen, and new global packages are undone', async () => {
  const host = await boot();
  await expectRoundTrip(host, {
    state: STATE,
    tasks: [
      [{ npm: { name: 'tool', version: '1.0.0', global: true } }, 'changed'],
      [{ npm: { name: 'tool', global: true } }, 'ok'],
      [{ npm: { name: '@acme/cli', global: true } }, 'changed'],
      [{ npm: { name: 'lib', global: true, state: 'absent' } }, 'ok'],
      [{ stat: { path: '/usr/local/npm/bin/tool' } }, 'ok', 'unknown'],
    ],
  });
  await expectRoundTrip(host, {
    tasks: [
      [{ npm: { name: 'lib', version: '^1.0.0', global: true } }, 'changed'],
      [{ npm: { name: 'lib', version: '^1.0.0', global: true } }, 'ok', 'unknown'],
      [{ npm: { path: '/srv/lean', production: true } }, 'changed'],
      [{ npm: { path: '/srv/lean', production: true } }, 'ok', 'unknown'],
      [{ copy: { content: '{"dependencies": {"tool": "1.0.0"}}', dest: '/srv/whole/package.json' } }, 'changed'],
      [{ npm: { path: '/srv/whole' } }, 'changed', 'unknown'],
    ],
  });
});
