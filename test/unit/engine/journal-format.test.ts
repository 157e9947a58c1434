import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseJournal } from '../../../src/engine/journal/format.ts';
import { scratchProject } from '../../support/project.ts';

const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');

/** A project whose last run left this journal. Its header names the project's folder, so that comes from a real run. */
async function stoppedWith(entries: string) {
  const project = scratchProject({ 'site.yml': fixture('journal-v1.yml') });
  const options = { env: { RUNNER_STATE_DIR: project.path('state') } };
  await project.play([], options);
  const path = project.path(`state/runs/${readdirSync(project.path('state/runs'))[0]}/journal.ndjson`);
  const { command } = JSON.parse(readFileSync(path, 'utf8').split('\n')[0]!);
  writeFileSync(path, entries.replace(/(?<="command":")[^"]+/, command));
  project.write({ log: '', fixed: '' });
  return { project, run: await project.play(['--resume'], options) };
}

test.concurrent.each([
  ['whole', ''],
  ['with a torn last line', '{"host":"a","op":"do'],
])('a journal of version 1 still resumes: %s', async (_, ending) => {
  const { project, run } = await stoppedWith(fixture('journal-v1.ndjson') + ending);
  run.succeeded();
  expect(project.read('log')).toBe('item2\ntoken 779674301\nrestart\n');
});

test.concurrent.each([
  ['"journal":1', '"journal":2', 'newer release'],
  ['"op":"done"', '"op":done', 'line 3 of'],
])('a journal with %s as %s is refused, and nothing runs', async (sound, broken, message) => {
  const { project, run } = await stoppedWith(fixture('journal-v1.ndjson').replace(sound, broken));
  expect([run.status, project.read('log')]).toEqual([1, '']);
  expect(run.stderr).toContain(message);
});

test.each([
  ['"journal":1', '"journal":"one"', 1],
  [/\n.*/, '\nnull', 2],
  ['"op":"done"', '"op":"dome"', 3],
  ['"step":', '"stop":', 3],
  ['"host":"a"', '"host":7', 2],
])('a line that is still JSON with %s as %s is found to be damaged', (sound, broken, line) => {
  const text = fixture('journal-v1.ndjson').replace(sound, broken);
  expect(() => parseJournal(text, 'the file')).toThrow(`line ${line} of the file is damaged`);
});
