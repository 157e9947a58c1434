import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CodeCache } from '../../../src/cli/code-cache.ts';
import { linkLibrary } from '../../../src/cli/link-library.ts';
import { playbook, scratchProject } from '../../support/project.ts';
import { SshServer } from '../../support/ssh-server.ts';

async function withCacheOfVersion() {
  const project = scratchProject({ 'site.yml': playbook('- debug: { msg: hello }') });
  const env = { XDG_CACHE_HOME: project.path('cache') };
  (await project.runner(['--version'], { env })).succeeded();
  const folder = project.path('cache/playbook-runner');
  return { play: () => project.play([], { env }), file: path.join(folder, fs.readdirSync(folder)[0]) };
}

test('a run adds its compiled code to that of a much shorter one', async () => {
  const { play, file } = await withCacheOfVersion();
  const saved = fs.statSync(file).size;
  (await play()).succeeded();
  expect(fs.statSync(file).size).toBeGreaterThan(saved + 1e6);
});

test('a linked library is read once, and again when one of its files changes', () => {
  const project = scratchProject({
    'main.cjs': '',
    'node_modules/words/index.js': `exports.word = require('./inner').word; exports.loop = require('./inner').outer;`,
    'node_modules/words/inner.js': `exports.word = 'old'; exports.outer = require('./index.js') // no newline`,
  });
  const load = () => {
    const cache = new CodeCache(project.path('cache'));
    const library = linkLibrary('words', ['words'], project.path('main.cjs'), cache)('words') as Record<
      string,
      unknown
    >;
    cache.save();
    expect(library.loop).toBe(library);
    return library.word;
  };
  expect(load()).toBe('old');
  new CodeCache(project.path('cache')).evaluate('words', () => expect.unreachable('it was linked again'));
  project.write({ 'node_modules/words/inner.js': `exports.word = 'new'; exports.outer = require('./index.js')` });
  expect(load()).toBe('new');
});

test("yaml's debugging variables do not make it print what it parses", async () => {
  const project = scratchProject({ 'site.yml': playbook('- ping:', { vars: { unused: 'kept-quiet' } }) });
  const run = await project.play([], { env: { LOG_TOKENS: '1', LOG_STREAM: '1' } });
  expect(run.succeeded().stdout).not.toContain('kept-quiet');
});

test('a run over SSH loads neither HTTPS nor native code', async () => {
  const server = await SshServer.start();
  onTestFinished(() => server.stop());
  const project = scratchProject({
    inventory: server.inventoryLine(),
    'site.yml': playbook('- ping:'),
    'report.cjs': `process.on('exit', () => console.error(JSON.stringify([...process.moduleLoadList, ...Object.keys(require.cache)])));`,
  });
  const run = await project.play([], { env: { NODE_OPTIONS: `--require ${project.path('report.cjs')}` } });
  expect(server.clients).toEqual([expect.stringMatching(/^ssh2js/)]);
  const loaded = JSON.parse(run.succeeded().stderr) as string[];
  expect(loaded.filter((name) => /^NativeModule https$|\.node$/.test(name))).toEqual([]);
});

test('a cache that was cut short is replaced', async () => {
  const { play, file } = await withCacheOfVersion();
  fs.truncateSync(file, 1000);
  (await play()).succeeded();
  expect(fs.statSync(file).size).toBeGreaterThan(1000);
});

test.each([0.1, 0.5, 0.9])('a cache with 4 KB zeroed at %d of its length is replaced', async (place) => {
  const { play, file } = await withCacheOfVersion();
  const damaged = fs.readFileSync(file);
  const start = Math.floor(damaged.length * place);
  fs.writeFileSync(file, damaged.fill(0, start, start + 4096));
  const bundle = path.resolve('dist/main.cjs');
  expect(new CodeCache(file).evaluate(bundle, () => '"built again"')).toBe('built again');
  (await play()).succeeded();
  expect(fs.readFileSync(file).equals(damaged)).toBe(false);
});
