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

test.each([0.1, 0.5, 0.9])('a cache with 4 KB zeroed at %d of its length is replaced', async (place) => {
  const { play, file } = await withCacheOfVersion();
  const saved = fs.readFileSync(file, 'latin1');
  // A run this long would keep its code in place, were the damage not noticed.
  const damaged = Buffer.from(saved.replace(/ \d+\n/, ' 999999\n'), 'latin1');
  const start = Math.floor(damaged.length * place);
  fs.writeFileSync(file, damaged.fill(0, start, start + 4096));
  (await play()).succeeded();
  expect(fs.readFileSync(file).equals(damaged)).toBe(false);
});
