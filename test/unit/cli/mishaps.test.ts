// Full disks, closed pipes and missing folders.
import fs from 'node:fs';
import { test } from 'vitest';
import { roleArchive } from '../../support/galaxy.ts';
import { playbook, scratchProject } from '../../support/project.ts';
import { inShell } from './support.ts';

const LONG = 'x'.repeat(3000);
const NO_ROOM = 'ulimit -f 1; export RUNNER_JOURNAL=false;';
const PLAY = 'runner play site.yml -i inventory';

test.concurrent.for([
  'schema',
  'vault encrypt long --output - --vault-id pw',
  'inventory -i inventory --list',
  'play site.yml -i inventory --list-tasks',
  'play site.yml -i inventory --output json',
])('%s fails when only part of its output fits', async (command, { expect }) => {
  const project = scratchProject({
    'site.yml': playbook(`- { name: ${LONG}, ping: }`),
    inventory: `a ansible_connection=local long=${LONG}`,
    long: LONG,
    pw: 'password',
  });
  const { status, stderr } = await inShell(project, `${NO_ROOM} runner ${command} > out`);
  expect([status, stderr]).toEqual([1, 'error[output-lost]: cannot write the output: EFBIG: file too large, write\n']);
});

test.concurrent.for([
  ['> out', 'ping', 1],
  ['> out', 'fail', 2],
  ['--junit out', 'ping', 1],
  ['--junit out', 'fail', 2],
] as const)('with no room for %s, a run that ends in %s exits with %i', async ([sink, last, code], { expect }) => {
  const project = scratchProject({
    'site.yml': playbook(`- { name: ${LONG}, command: sleep 0.05 }\n- command: touch reached\n- ${last}:`),
  });
  const { status, stderr } = await inShell(project, `${NO_ROOM} ${PLAY} ${sink}`);
  expect([status, project.exists('reached'), stderr]).toEqual([code, true, expect.stringContaining('EFBIG')]);
});

test.concurrent('a warning that cannot be written does not end a command', async ({ expect }) => {
  const { status, stdout } = await inShell(scratchProject(), 'ulimit -f 0; runner inventory --graph 2> errors');
  expect([status, stdout]).toEqual([0, expect.stringContaining('@all:')]);
});

test.concurrent('a role of which only a part fits is not installed', async ({ expect }) => {
  const project = scratchProject({ 'web.tar.gz': roleArchive({ 'files/page': LONG }) });
  const { status, stderr } = await inShell(project, `${NO_ROOM} runner install --role web.tar.gz -p roles`);
  expect([status, project.exists('roles')]).toEqual([1, false]);
  expect(stderr).toMatch(/there is no room for all of ".*files\/page"/);
});

test.concurrent('an init that ran out of room can be repeated', async ({ expect }) => {
  const project = scratchProject({ 'new/': '' });
  expect((await inShell(project, 'cd new; ulimit -f 0; runner init')).stderr).toContain('error[file-unwritable]');
  expect((await inShell(project, 'cd new; runner init')).status).toBe(0);
});

test.concurrent('a current folder that was removed is named as the cause', async ({ expect }) => {
  const { status, stderr } = await inShell(scratchProject(), `mkdir gone; cd gone; rmdir ../gone; ${PLAY}`);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error\[missing-folder\]: the current folder is gone/)]);
});

test.concurrent('a resume warns that a later run left no record', async ({ expect }) => {
  const project = scratchProject({ 'site.yml': playbook('- command: "false"') });
  await inShell(project, `export RUNNER_STATE_DIR=state; ${PLAY}; ulimit -f 0; ${PLAY}`);
  expect(fs.readdirSync(project.path('state/runs'))).toHaveLength(2);
  const { stderr } = await inShell(project, `RUNNER_STATE_DIR=state ${PLAY} --resume`);
  expect(stderr).toContain('warning[resume-overtaken]: 1 later run ');
});

test.concurrent('with an empty HOME, the history is not sought in the project', async ({ expect }) => {
  const id = '20260101-000000-00000000';
  const project = scratchProject({ [`.local/state/runner/runs/${id}/`]: '' });
  expect((await inShell(project, 'HOME= runner history')).stdout).not.toContain(id);
});

test.concurrent('events of two runs that were appended to one file make no report', async ({ expect }) => {
  const project = scratchProject({ 'site.yml': playbook('- ping:') });
  const line = `${PLAY} --output ndjson > one; cat one one > both; runner report both`;
  const { status, stderr } = await inShell(project, line);
  expect([status, stderr]).toEqual([1, expect.stringContaining('it holds 2 runs')]);
});
