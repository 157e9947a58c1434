import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject, type Files } from '../../support/project.ts';
import { isRunning, PATIENTLY } from '../host/support.ts';

const HOLD = 'echo $$ >began; until [ -e go ]; do sleep 0.02; done';
const LATER = '- file: { path: later, state: touch }';

/** Starts a run, and waits until it has made the file `began`. */
async function begin(tasks: string, files: Files = {}) {
  const project = scratchProject({ 'site.yml': playbook(tasks), ...files });
  const args = [...RUNNER.slice(1), 'play', 'site.yml', '-i', 'inventory'];
  const child = spawn(RUNNER[0], args, { cwd: project.dir, env: project.env, detached: true });
  // As a terminal does, to the whole process group.
  const send = (signal: NodeJS.Signals) => process.kill(-child.pid!, signal);
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').then(([status]) => ({ status, output }));
  await expect.poll(() => project.exists('began') && project.read('began'), PATIENTLY).toMatch(/\n/);
  const press = async (signal: NodeJS.Signals, answer: string) => {
    send(signal);
    await expect.poll(() => output, PATIENTLY).toContain(answer);
  };
  return { project, send, ended, press };
}

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)('%s lets a command end, and starts nothing', async (signal) => {
  const { project, ended, press } = await begin(`- shell: ${HOLD}; echo ran >>log\n${LATER}`);
  await press(signal, 'nothing new will start');
  project.write({ go: '' });
  expect(await ended).toMatchObject({ status: 99, output: expect.stringMatching(/changed: \[a\][^]*ok=1 +changed=1/) });
  expect(project.exists('later')).toBe(false);
  (await project.play(['--resume'])).succeeded();
  expect([project.read('log'), project.exists('later')]).toEqual(['ran\n', true]);
});

test('a plan is applied to its end, and later items and waiting hosts are not begun', async () => {
  const module = `import { arg, defineModule, sh } from 'playbook-runner';
    export default defineModule({
      name: 'steps', summary: 'Two changes.', args: { name: arg.string({ required: true, doc: 'A name.' }) },
      read: (args, host) => host.query(sh\`sleep 0.05\`),
      plan: ({ name }) => ({ changes: [
        { subject: name, apply: async (host) => void (await host.run(sh\`${HOLD}\`)) },
        { subject: name, apply: async (host) => void (await host.query(sh\`:\`)) },
        { subject: name, apply: sh\`echo \${name} >>log\` },
      ] }),
    });`;
  const { project, ended, press } = await begin(
    `- { steps: { name: '{{ inventory_hostname }}{{ item }}' }, loop: [1, 2, 3], throttle: 1 }`,
    { 'library/steps.ts': module, inventory: 'a ansible_connection=local\nb ansible_connection=local\n' },
  );
  await press('SIGINT', 'nothing new will start');
  project.write({ go: '' });
  expect(await ended).toMatchObject({ status: 99, output: expect.stringMatching(/a +: ok=1 +changed=1/) });
  expect(project.read('log')).toBe('a1\n');
});

test.each([
  ['pause', '- shell: echo >began\n- pause: { minutes: 60 }'],
  ['wait_for', '- shell: echo >began\n- wait_for: { path: never, timeout: 3600 }'],
  ['a retry delay', '- { shell: echo >began, until: false, delay: 3600 }'],
  ['async polling', `- { shell: 'echo >began; while [ -e began ]; do sleep 1; done', async: 3600 }`],
  ['a read', `- setup: { fact_path: facts, gather_subset: min }`],
])('the first Ctrl-C stops %s at once', async (_, tasks) => {
  const fact = '#!/bin/sh\necho >began; sleep 3600\n';
  const { project, send, ended } = await begin(`${tasks}\n${LATER}`, { 'facts/slow.fact': fact });
  send('SIGINT');
  expect(await ended).toMatchObject({ status: 99, output: expect.stringContaining('PLAY RECAP') });
  expect(project.exists('later')).toBe(false);
});

test('the second Ctrl-C kills the command, which a resume runs again', async () => {
  const { project, ended, press } = await begin(`- shell: ${HOLD}; echo ran >>log`);
  await press('SIGINT', 'nothing new will start');
  // Sooner than this, it would be taken for an echo of the first.
  await sleep(250);
  await press('SIGINT', 'Killing what is running');
  expect(await ended).toMatchObject({ status: 99, output: expect.stringContaining('PLAY RECAP') });
  expect([isRunning(project.read('began')), project.exists('log')]).toEqual([false, false]);
  project.write({ go: '' });
  (await project.play(['--resume'])).succeeded();
  expect(project.read('log')).toBe('ran\n');
});

test('the third exits without waiting for the run', async () => {
  const module = `import { defineModule } from 'playbook-runner';
    import { writeFileSync } from 'node:fs';
    export default defineModule({ name: 'deaf', summary: 'Heeds no signal.', args: {},
      run: () => new Promise((done) => { setTimeout(done, 3_600_000); writeFileSync('began', '\\n'); }),
    });`;
  const { send, ended, press } = await begin('- deaf: {}', { 'library/deaf.ts': module });
  await press('SIGQUIT', 'Killing what is running');
  await sleep(250);
  send('SIGINT');
  expect(await ended).toMatchObject({ status: 99, output: expect.not.stringContaining('PLAY RECAP') });
});

test("an async job's time limit spares its package manager, and ends the rest", async () => {
  const { project, ended } = await begin(`- { shell: './dpkg; : >later', async: 2, poll: 1 }`, {
    dpkg: `#!/bin/sh\n${HOLD}; : >done\n`,
  });
  expect(await ended).toMatchObject({ status: 2, output: expect.stringContaining('did not complete') });
  project.write({ go: '' });
  await expect.poll(() => project.exists('done'), PATIENTLY).toBe(true);
  expect(project.exists('later')).toBe(false);
});

test('the timer of an async job that has been killed signals nobody by its number', async () => {
  const job = '$(cut -d " " -f 5 /proc/$PPID/stat || ps -o pgid= -p $PPID)';
  const { project, ended } = await begin(`- { shell: 'kill -9 ${job}; ${HOLD}; : >done', async: 2, poll: 1 }`);
  expect(await ended).toMatchObject({ status: 2, output: expect.stringContaining('did not complete') });
  await sleep(1500);
  project.write({ go: '' });
  await expect.poll(() => project.exists('done'), PATIENTLY).toBe(true);
});

test('a package manager that a program has started can print after the controller is killed', async () => {
  const { project, send, ended } = await begin('- command: ./installer', {
    installer: '#!/bin/sh\n./dpkg | cat\n',
    dpkg: `#!/bin/sh\n${HOLD}; seq 100000 && seq 100000 >&2 && : >done\n`,
  });
  send('SIGKILL');
  await ended;
  project.write({ go: '' });
  await expect.poll(() => project.exists('done'), PATIENTLY).toBe(true);
});

test('so can one that a task has left running', async () => {
  const { project, ended } = await begin('- command: ./installer', {
    installer: '#!/bin/sh\n./dpkg &\n',
    dpkg: `#!/bin/sh\n${HOLD}; seq 100000 && seq 100000 >&2 && : >done\n`,
  });
  expect(await ended).toMatchObject({ status: 0 });
  project.write({ go: '' });
  await expect.poll(() => project.exists('done'), PATIENTLY).toBe(true);
});
