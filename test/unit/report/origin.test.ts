// Who changed what, when: real runs, and what the history and a later plan say of them.
import fs from 'node:fs';
import { userInfo } from 'node:os';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { ENTRY_SCHEMAS } from '../../../src/report/formats/schemas.ts';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';
import { during, play, result, runEnd, task } from './events.ts';
import { record } from './records.ts';

const inventory = '[a:b] ansible_connection=local\n';
const writing = (content: string) =>
  playbook(
    `- { name: Write, tags: t, copy: { content: "${content}", dest: "{{ playbook_dir }}/out-{{ inventory_hostname }}" } }`,
  );
const plan = (project: ProjectFolder, ...flags: string[]) =>
  project.runner(['plan', 'site.yml', '-i', 'inventory', ...flags]);
const history = async (project: ProjectFolder, ...flags: string[]) =>
  JSON.parse((await project.runner(['history', '--output=json', ...flags])).succeeded().stdout).runs;

async function commit(project: ProjectFolder): Promise<string> {
  const script = 'git init -q && git add . && git -c user.name=n -c user.email=e commit -qm m && git rev-parse HEAD';
  return (await project.run(['sh', '-c', script])).succeeded().stdout.trim();
}

test.concurrent('the history says who ran what from which commit, and tells drift from failure', async () => {
  const project = scratchProject({ inventory, 'site.yml': writing('{{ word }}'), '.gitignore': 'out-*' });
  const head = await commit(project);
  await project.play(['-e', 'word=aardvark', '-l', 'a', '-t', 't'], { env: { SUDO_USER: 'ada' } });
  const report = await project.runner(['report']);
  expect(report.stdout).toMatch(/CHANGES \*+\nall › Write .*\n {2}changed: a\n {4}file \/.*\/out-a\n/);
  expect(report.stderr).toContain(
    `by ada as ${userInfo().username}, in ${project.dir}, commit ${head.slice(0, 7)}, limit a, tags t`,
  );
  project.write({ untracked: '' });
  await plan(project, '-e', 'word=aardvark');
  await project.play(['--check', '--limit', 'b']);

  const runs = await history(project);
  expect(runs).toMatchObject([
    { mode: 'check', result: 'failed' },
    { mode: 'plan', result: 'drift', hosts: 2, changed: 1, git: { commit: head, dirty: true } },
    {
      mode: 'run',
      result: 'ok',
      sudoUser: 'ada',
      project: project.dir,
      limit: 'a',
      tags: ['t'],
      git: { dirty: false },
    },
  ]);
  expect(await history(project, '--host', 'a')).toMatchObject([{ result: 'ok', changed: 0 }, { changed: 1 }]);
  const stored = await project.run(['grep', '-r', 'aardvark', project.home]);
  expect([stored.status, stored.stdout]).toEqual([1, '']);
});

test.concurrent('a saved plan leaves its checkout clean, and is not taken for a playbook or a run', async () => {
  const project = scratchProject({ inventory, 'site.yml': writing('one'), '.gitignore': 'out-*' });
  await commit(project);
  await plan(project, '--out', 'plans/ü.plan');
  const both = await project.run([
    'sh',
    '-c',
    '"$@" 2>&1',
    'sh',
    ...RUNNER,
    'plan',
    'site.yml',
    '-iinventory',
    '--out',
    'a.plan',
  ]);
  expect(both.stdout).toMatch(/Would change: a, b\nSaved.* runner apply a.plan\n$/);
  expect((await project.runner(['play', 'a.plan'])).stderr).toContain('Carry it out with "runner apply"');
  expect((await project.runner(['report', 'a.plan'])).stderr).toContain('a.plan is a saved plan');
  await plan(project);
  project.write({ 'plans/notes': '' });
  await plan(project);
  expect((await history(project, '-n', '2')).map(({ git }: { git: object }) => git)).toMatchObject([
    { dirty: true },
    { dirty: false },
  ]);
});

test.concurrent('a plan that waits only on a query points to --probe', async () => {
  const tasks = `- { command: 'true', register: r, changed_when: false }\n- { command: 'true', when: r.rc == 1 }`;
  const project = scratchProject({ 'site.yml': playbook(tasks) });
  expect((await plan(project)).stdout).toContain('With --probe');
  expect(await plan(project, '--probe')).toMatchObject({ status: 0, stdout: expect.not.stringContaining('--probe') });
});

test.concurrent('a plan says whether the host or the project has moved, only where that is known', async () => {
  const project = scratchProject({ inventory, 'site.yml': writing('one'), '.gitignore': 'out-*' });
  const findings = async (...flags: string[]) => (await plan(project, ...flags)).stdout.match(/^[ab, ]+: .*/gm) ?? [];
  const first = (await commit(project)).slice(0, 7);
  expect(await findings()).toEqual([]);
  await project.play();
  project.write({ 'out-b': 'edited' });
  expect(await findings()).toEqual([expect.stringMatching(/^b: the same clean .* was applied .* on every run\.$/)]);
  project.write({ 'out-b': 'one' });
  expect((await plan(project)).status).toBe(0);
  project.write({ 'out-b': 'edited' });
  expect(await findings()).toEqual([expect.stringMatching(/^b: .* found nothing to change .* the host has moved/)]);
  expect([await findings('-e', 'x=1'), await findings('-t', 't')]).toEqual([[], []]);
  project.write({ 'site.yml': writing('two') });
  expect(await findings()).toEqual([expect.stringMatching(/^a, b: the project has uncommitted changes/)]);
  await commit(project);
  expect(await findings()).toEqual([expect.stringContaining(`a, b: the project has moved from commit ${first}`)]);
});

test.concurrent("a run needs no git, and is listed in other projects' histories only with --all", async () => {
  const project = scratchProject({ 'site.yml': playbook('- debug:'), 'bin/': '' });
  await commit(project);
  const run = await project.play([], { env: { PATH: project.path('bin') } });
  expect([run.status, run.stderr]).toEqual([0, '']);
  const other = scratchProject();
  other.env.RUNNER_STATE_DIR = `${project.home}/.local/state/runner`;
  expect((await other.runner(['history'])).stderr).toContain('--all lists');
  const [listed] = await history(other, '--all');
  expect([listed.project, listed.git]).toEqual([project.dir, undefined]);
});

test.concurrent('programs get an unknown task with its reason, and the history gets no text of a plan', async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - { name: ask, command: 'echo {{ word }}', register: answer }
      - { name: use, copy: { content: '{{ answer.stdout }}', dest: out } }
    `),
  });
  const lines = (await plan(project, '--output=ndjson', '-e', 'word=aardvark')).stdout.trim().split('\n');
  const events = lines.map((line) => JSON.parse(line));
  const ajv = new Ajv();
  for (const event of events) expect(ajv.validate(ENTRY_SCHEMAS.get(event.event)!, event)).toBe(true);
  const reason = 'it needs the result of "ask"';
  expect(events.filter(({ event }) => event === 'result')).toMatchObject([
    { status: 'changed', command: 'echo aardvark' },
    { status: 'unknown', unknown: { reason, waitsOn: 'ask' }, mayChange: true },
  ]);
  const { plays } = JSON.parse((await plan(project, '--output=json', '-e', 'word=aardvark')).stdout);
  expect(plays[0].tasks[1].hosts.a.unknown).toEqual({ reason, waits_on: 'ask', may_change: true });
  expect((await project.run(['grep', '-r', 'aardvark', project.home])).status).toBe(1);
});

test.concurrent('a report marks what the applied plan called unknown', async () => {
  const project = scratchProject();
  const t = task('t');
  const results = during(result(t, 'a', 'changed', { unplanned: true }), result(t, 'b', 'changed'));
  record(project, [play('p', ['a', 'b']), ...results, runEnd({ a: { changed: 1 }, b: { changed: 1 } })]);
  expect((await project.runner(['report'])).stdout).toMatch(/UNKNOWN IN THE PLAN \*+\np › t\n {2}changed: a\n/);
});

test.concurrent('the history of release 0.1.0 still opens', async () => {
  const project = scratchProject();
  const sample = fileURLToPath(new URL('fixtures/runs-0.1.0', import.meta.url));
  fs.cpSync(sample, `${project.home}/.local/state/runner/runs`, { recursive: true });
  expect(await history(project, '--all')).toMatchObject([
    { mode: 'run', result: 'failed', folder: '/srv/project' },
    { mode: 'check', result: 'drift', exitCode: 3 },
  ]);
  expect(await history(project, '--all', '--host=web1')).toMatchObject([{ result: 'ok' }, { result: 'drift' }]);
  expect((await project.runner(['report'])).succeeded().stdout).toMatch(/changed: web1, web2\n[^]*failed: web2\n/);
});

test.concurrent("a plan shows a command's words as they would be split, and masks a secret among them", async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - command: psql -c "select 1"
      - command: { argv: [rm, my file, "--key={{ token }}"] }
    `),
    'vault.yml': `token: it's hunter22`,
    password: 'open sesame',
  });
  (await project.runner(['vault', 'encrypt', 'vault.yml', '--vault-password-file=password'])).succeeded();
  const { stdout } = await plan(project, '-e@vault.yml', '--vault-password-file=password');
  expect(stdout.match(/\$ .*/g)).toEqual(['$ psql -c "select 1"', "$ 'rm' 'my file' '--key=********'"]);
});
