import { expect, test } from 'vitest';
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
