import { expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import type { Run } from '../../support/run.ts';
import { site } from './support.ts';

const WRITE = '- copy: { dest: "{{ w }}/f", content: "{{ text }}" }';

test('a run that fails says how to take it back', async () => {
  const { play } = site(`${WRITE}\n- assert: { that: text == "good" }`);
  expect((await play('-e', 'text=good')).succeeded().stdout).not.toContain('runner undo');
  expect((await play('-e', 'text=bad')).stdout).toMatch(/\nTo take it back: runner undo \d{8}-\S+\n$/);
});

test('undo warns of a later run only if that could not be undone', async () => {
  const { project, play, undo } = site(WRITE);
  for (const text of ['one', 'two']) (await play('-e', `text=${text}`)).succeeded();
  (await undo()).succeeded();
  expect((await undo('--check')).succeeded().stderr).toBe('');
  (await project.play(['-e', 'text=three'])).succeeded();
  expect((await undo('--check')).stderr).toMatch(/warning\[later-run\].* was not undoable/);
});

test("undo's heading has the time at which the run began, as the history gives it", async () => {
  // The first change comes later than the start, and the zone is not UTC.
  const { project } = site(`- { pause: { seconds: 2 } }\n${WRITE}`);
  const runner = (...words: string[]) => project.run(['env', 'TZ=XXX-5:30', ...RUNNER, ...words]);
  (await runner('play', 'site.yml', '-i', 'inventory', '--undoable', '-e', 'text=one')).succeeded();
  const timeIn = ({ stdout }: Run) => Date.parse(/\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?/.exec(stdout)![0]);
  const [heading, history] = [timeIn(await runner('undo', '--check')), timeIn(await runner('history'))];
  // Each reads the clock for itself, so a second may have turned in between.
  expect(Math.abs(heading - history)).toBeLessThanOrEqual(1000);
});
