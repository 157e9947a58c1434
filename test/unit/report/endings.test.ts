// Whatever ends a run, the documents that programs read say so.
import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

const PATIENTLY = { timeout: 60_000, interval: 20 };
const lastEvent = (stdout) => JSON.parse(stdout.trimEnd().split('\n').at(-1));

test.concurrent.each([
  ['a playbook that cannot be loaded', { 'site.yml': '- hosts: all\n  taskz: []\n' }, 4],
  ['a bad setting', { 'ansible.cfg': '[defaults]\nforks = many\n' }, 5],
  ['an ansible.cfg that is no INI file', { 'ansible.cfg': 'forks' }, 4],
])('%s is in each document', async (_, files, status) => {
  const project = scratchProject({ 'site.yml': playbook('- ping:'), 'junit.xml': 'of an earlier run', ...files });
  const run = await project.play(['--output=json', '--junit=junit.xml']);
  const { error, ...rest } = JSON.parse(run.stdout);
  expect([run.status, rest]).toEqual([status, { plays: [], stats: {}, custom_stats: {}, global_custom_stats: {} }]);
  expect(error.path).toMatch(/(site.yml|ansible.cfg):\d$/);
  expect(run.stderr).toContain(`error[${error.code}]: ${error.message}`);
  expect(project.read('junit.xml')).toContain(`<error type="${error.code}"`);
  const events = await project.play(['--output=ndjson']);
  expect(lastEvent(events.stdout)).toMatchObject({ event: 'error', problem: { code: error.code } });
});

test.concurrent('a JUnit file that cannot be written is in the JSON document', async () => {
  const run = await scratchProject({ 'site.yml': playbook('- ping:') }).play(['--output=json', '--junit=site.yml/x']);
  expect([run.status, JSON.parse(run.stdout).error.message]).toEqual([1, expect.stringContaining('site.yml/x')]);
});

test.concurrent('an error in the middle leaves the results and counts so far', async () => {
  const project = scratchProject({ 'site.yml': playbook('- command: "true"\n- meta: end_role') });
  expect(JSON.parse((await project.play(['--output=json'])).stdout)).toMatchObject({
    error: { code: 'misplaced-meta' },
    stats: { a: { ok: 1, changed: 1, failures: 0 } },
  });
});

/** Sends the signals once the file `waiting` exists. */
async function stopped(project: ProjectFolder, format: string, signals: NodeJS.Signals[]) {
  const args = ['play', 'site.yml', '-i', 'inventory', `--output=${format}`, '--junit=junit.xml'];
  const child = spawn(RUNNER[0], [...RUNNER.slice(1), ...args], {
    cwd: project.dir,
    env: project.env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [stdout, status] = [text(child.stdout), new Promise((resolve) => child.on('exit', resolve))];
  await expect.poll(() => project.exists('waiting'), PATIENTLY).toBe(true);
  for (const signal of signals) child.kill(signal);
  expect(await status).toBe(99);
  expect(project.read('junit.xml')).toContain('<error type="interrupted"');
  return stdout;
}

const WAIT = 'touch waiting; while [ -e waiting ]; do sleep 0.1; done';

test.each<NodeJS.Signals[][]>([[['SIGTERM']], [['SIGTERM', 'SIGINT']]])('%j during a task', async (signals) => {
  // More than a pipe holds, so that a document which is not waited for is cut short.
  const tasks = `- debug: { msg: "{{ 'x' * 2000000 }}" }\n- wait_for: { path: never }\n  when: lookup('pipe', 'touch waiting') == ''`;
  const document = JSON.parse(await stopped(scratchProject({ 'site.yml': playbook(tasks) }), 'json', signals));
  expect(document).toMatchObject({ interrupted: true, stats: { a: { ok: 1 } } });
  expect(document.plays[0].tasks[1].unfinished).toEqual(['a']);
});

test('SIGTERM while the inventory is read', async () => {
  const files = { 'site.yml': playbook('- ping:'), inventory: `#!/bin/sh\n${WAIT}\n` };
  expect(JSON.parse(await stopped(scratchProject(files), 'json', ['SIGTERM']))).toMatchObject({ interrupted: true });
  expect(lastEvent(await stopped(scratchProject(files), 'ndjson', ['SIGTERM'])).problem.code).toBe('interrupted');
});
