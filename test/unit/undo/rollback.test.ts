import { once } from 'node:events';
import { expect, test } from 'vitest';
import { site } from './support.ts';

const TWO = { inventory: 'a ansible_connection=local\nb ansible_connection=local' };
const QUICK = { env: { RUNNER_ROLLBACK_SECONDS: '3' } };
const WRITE = `- copy: { content: new, dest: '{{ w }}/{{ inventory_hostname }}' }`;

test('only the host that fails is put back, and it takes no further part', async () => {
  const { project, undo } = site(`${WRITE}\n- fail:\n  when: inventory_hostname == 'b'`, TWO);
  const run = await project.play(['--rollback']);
  expect(run.status).toBe(2);
  expect(run.stdout).toMatch(/TASK \[Roll back\].*\nchanged: \[b\][^]*removed .*work\/b/);
  expect([project.exists('work/a'), project.exists('work/b')]).toEqual([true, false]);
  (await undo()).succeeded();
  expect(project.exists('work/a')).toBe(false);
});

test('a run that lasts longer than the timer stays', async () => {
  const { project, stored } = site(`${WRITE}\n- { command: sleep 6, changed_when: false }`);
  (await project.play(['--rollback'], QUICK)).succeeded();
  expect(project.read('work/a')).toBe('new');
  expect(stored().filter((name) => /armed|expired|timer$/.test(name))).toEqual([]);
});

async function stoppedMidway(signal: NodeJS.Signals) {
  const made = site(`${WRITE}\n- { pause: { seconds: 60 } }`);
  const child = made.project.start(['play', 'site.yml', '-i', 'inventory', '--rollback'], QUICK);
  await expect.poll(() => made.project.exists('work/a'), { timeout: 60_000 }).toBe(true);
  child.kill(signal);
  await once(child, 'exit');
  return made;
}

test('the host undoes the run by itself when the controller dies', async () => {
  const { project, undo, stored } = await stoppedMidway('SIGKILL');
  await expect.poll(() => project.exists('work/a'), { timeout: 60_000 }).toBe(false);
  expect((await undo()).succeeded().stdout).toContain('it is as before the run');
  expect(stored()).toEqual([]);
});

test('Ctrl-C undoes it at once', async () => {
  const { project, stored } = await stoppedMidway('SIGINT');
  expect([project.exists('work/a'), stored()]).toEqual([false, []]);
});
