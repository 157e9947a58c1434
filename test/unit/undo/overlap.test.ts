// What a host is doing outlives a controller that is killed. An undo that follows at once must wait for it.
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { site } from './support.ts';

/** Both the change and its inverse stop at a gate, until the file `NAME.open` exists. */
const GATED = `
  import { arg, defineModule, sh } from 'playbook-runner';
  export default defineModule({
    name: 'gated',
    summary: 'Write a file slowly.',
    args: { top: arg.path({ required: true, doc: 'The project.' }) },
    read: () => undefined,
    plan({ top }) {
      const gate = (name: string) =>
        sh\`cd \${top}; echo >>\${name}.reached; while [ -e site.yml ] && [ ! -e \${name}.open ]; do sleep 0.05; done\`;
      const state = sh\`[ ! -e \${top}/work/slow ] || printf 'file\\tpresent\\n'\`;
      const undo = [{ subject: 'slow', state, restore: sh\`\${gate('undo')}; rm work/slow\` }];
      return { changes: [{ subject: 'slow', apply: sh\`\${gate('run')}; : >work/slow\`, undo }] };
    },
  });`;

const TASKS = `
  - copy: { content: new, dest: '{{ w }}/f' }
  - gated: { top: '{{ playbook_dir }}' }
`;

const PATIENT = { timeout: 60_000, interval: 20 };

function prepared() {
  const made = site(TASKS, { 'library/gated.ts': GATED, 'work/f': 'old' });
  const { project, stored } = made;
  async function killAt(gate: string, args: string[]): Promise<void> {
    const runner = project.start(args);
    await vi.waitUntil(() => project.exists(`${gate}.reached`), PATIENT);
    runner.kill('SIGKILL');
    await once(runner, 'exit');
  }
  return { ...made, killAt, before: made.state(), isLocked: () => stored().some((path) => path.endsWith('/lock')) };
}

test('an undo waits for the one that was killed, and finishes its work', async () => {
  const { project, play, state, killAt, before } = prepared();
  project.write({ 'run.open': '' });
  (await play()).succeeded();
  await killAt('undo', ['undo']);

  const second = project.start(['undo'], { stdio: 'pipe' });
  const [printed, ended] = [text(second.stdout!), once(second, 'exit')];
  expect(String(await once(second.stderr!, 'data'))).toMatch(/^Waiting .* for a, which is locked by .*runner undo/);
  project.write({ 'undo.open': '' });
  expect(await printed).toContain('1 of 1 host is wholly back');
  expect(await ended).toEqual([0, null]);
  expect(state()).toEqual(before);
  expect(project.read('undo.reached')).toBe('\n');
});

test('an undo waits for the change that a killed run was making', async () => {
  const { project, undo, state, killAt, before, isLocked } = prepared();
  project.write({ 'undo.open': '' });
  await killAt('run', ['play', 'site.yml', '-i', 'inventory', '--undoable']);

  const undoing = undo();
  await vi.waitUntil(isLocked, PATIENT);
  project.write({ 'run.open': '' });
  expect((await undoing).succeeded().stdout).toContain('removed slow file');
  expect(state()).toEqual(before);
});
