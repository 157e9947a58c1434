import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

async function withCacheOfVersion() {
  const project = scratchProject({ 'site.yml': playbook('- debug: { msg: hello }') });
  const env = { XDG_CACHE_HOME: project.path('cache') };
  (await project.runner(['--version'], { env })).succeeded();
  const folder = project.path('cache/playbook-runner');
  return { play: () => project.play([], { env }), file: path.join(folder, fs.readdirSync(folder)[0]) };
}

test('a run adds its compiled code to that of a much shorter one', async () => {
  const { play, file } = await withCacheOfVersion();
  const saved = fs.readFileSync(file, 'latin1');
  fs.writeFileSync(file, saved.replace(/ \d+\n/, ' 1\n'), 'latin1');
  (await play()).succeeded();
  expect(fs.statSync(file).size).toBeGreaterThan(saved.length * 1.5);
});

test('a cache that was cut short is replaced', async () => {
  const { play, file } = await withCacheOfVersion();
  fs.truncateSync(file, 1000);
  (await play()).succeeded();
  expect(fs.statSync(file).size).toBeGreaterThan(1000);
});
