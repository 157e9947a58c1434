import { readFileSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { stateOf, thisProcess } from '../../../../src/cli/journal/owner.ts';
import { RUNNER } from '../../../support/process.ts';
import { playbook, scratchProject } from '../../../support/project.ts';
import { failAndFix, journalsOf, logOf, playWithPid, TWO_HOSTS } from './support.ts';

const SITE = playbook(`
  - shell: echo first >> log
  - command: test -e fixed
  - { shell: echo danger >> log, tags: danger }
  - { shell: "echo {{ v | default('default') }} >> log", tags: last }
`);

describe.concurrent('a resume continues one run', () => {
  test.for([
    [['-e', 'v=1'], [], 'it had -e v'],
    [['-e', 'v=1'], ['-e', 'v=2'], 'it had another value for -e v'],
    [[], ['-e', 'v=2'], 'it had no -e v'],
    [['--skip-tags', 'danger'], [], 'it had --skip-tags danger'],
    [[], ['--tags', 'last'], 'it had no --tags'],
    [['--limit', 'a'], [], 'it had --limit a'],
    [[], ['--become'], 'it had no --become'],
    [['--start-at-task', 'command'], [], 'it had --start-at-task command'],
  ] as const)('so %j is not resumed with %j', async ([first, second, difference]) => {
    const project = scratchProject({ 'site.yml': SITE });
    await failAndFix(project, [...first]);
    const before = logOf(project);
    const refused = await project.play([...second, '--resume']);
    expect([refused.status, logOf(project)]).toEqual([1, before]);
    expect(refused.stderr).toContain(difference);
    (await project.play([...first, '--resume', '-v', '--diff', '--forks', '2'])).succeeded();
  });

  test('the unfinished one, with a run of some tags in between', async () => {
    const project = scratchProject({ 'site.yml': SITE });
    await failAndFix(project);
    (await project.play(['--tags', 'danger'])).succeeded();
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('first danger danger default');
  });

  test.for([[['-e', 'v=2']], [['--limit', 'a']]])(
    'and not after a run with %j has changed its host',
    async ([flags]) => {
      const project = scratchProject({ 'site.yml': SITE });
      await failAndFix(project);
      (await project.play(flags)).succeeded();
      const before = logOf(project);
      const refused = await project.play(['--resume']);
      expect([refused.status, logOf(project)]).toEqual([2, before]);
      expect(refused.stderr).toContain('a later run of the same playbooks');
    },
  );

  test('only once it is dead, and a second deploy says that it is not', async () => {
    const tasks = '- shell: echo run >> log; mkdir started || exit 0; until [ -e go ]; do sleep 0.05; done';
    const project = scratchProject({ 'site.yml': playbook(tasks) });
    const first = project.play();
    while (!project.exists('started')) await sleep(20);
    const [refused, second] = [await project.play(['--resume']), await project.play()];
    project.write({ go: '' });
    (await first).succeeded();
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('error[still-running]')]);
    expect(second.succeeded().stderr).toMatch(/warning\[concurrent-run\].* still going on a,/);
    expect(logOf(project)).toBe('run run');
  });

  test('after the command that a killed run left behind has ended', async () => {
    const command =
      'mkdir once && { sleep 1; kill -9 $(cat pid); until [ -e go ]; do sleep 0.05; done; echo old >> log; exit; }; echo new >> log';
    const project = scratchProject({ 'site.yml': playbook(`- shell: "exec >/dev/null 2>&1; ${command}"`) });
    await playWithPid(project);
    const script = '"$@" | { grep -m1 "^Waiting for process"; touch go; cat >/dev/null; }';
    const resumed = await project.run([
      'sh',
      '-c',
      script,
      'sh',
      ...RUNNER,
      'play',
      'site.yml',
      '-i',
      'inventory',
      '--resume',
    ]);
    expect([resumed.stdout, logOf(project)]).toEqual([expect.stringContaining('left running'), 'old new']);
  });

  test('a process is told from a later one with its number, and from one that a restart ended', () => {
    const own = thisProcess();
    const elsewhere = { ...own, machine: 'another', boot: 'another' };
    expect([
      stateOf(own, 0),
      stateOf({ ...own, started: '1' }, Date.now()),
      stateOf({ ...own, boot: 'earlier' }, 0),
      stateOf(elsewhere, Date.now()),
      stateOf(elsewhere, 0),
    ]).toEqual(['running', 'dead', 'restarted', 'running', 'dead']);
  });
});

describe.concurrent("the journal's file", () => {
  test('is there only while its run can be resumed', async () => {
    const project = scratchProject({ inventory: TWO_HOSTS, 'site.yml': SITE });
    await project.play();
    await project.play();
    expect(journalsOf(project).map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);
    project.write({ fixed: '' });
    (await project.play(['--check', '--resume'])).succeeded();
    expect(journalsOf(project)).toHaveLength(1);
    (await project.play(['--resume'])).succeeded();
    expect(journalsOf(project)).toEqual([]);
    expect((await project.play(['--resume'])).stderr).toContain('error[no-journal]');
  });

  test('goes after a week', async () => {
    const project = scratchProject({ 'site.yml': SITE, 'other.yml': playbook('- debug:') });
    await failAndFix(project);
    const past = new Date(Date.now() - 7.1 * 24 * 3600 * 1000);
    utimesSync(journalsOf(project)[0]!, past, past);
    (await project.runner(['play', 'other.yml', '-i', 'inventory'])).succeeded();
    expect(journalsOf(project)).toEqual([]);
  });

  test('opens only with its key, which tasks never see', async () => {
    const project = scratchProject({
      'site.yml': playbook('- shell: echo "key=$RUNNER_JOURNAL_KEY" >> log; test -e fixed'),
    });
    const env = { RUNNER_JOURNAL_KEY: 'f'.repeat(64) };
    expect((await project.play([], { env })).status).toBe(2);
    expect(project.exists(join(project.home, '.config/runner/journal.key'))).toBe(false);
    project.write({ fixed: '' });
    expect((await project.play(['--resume'])).stderr).toContain('sealed with another key');
    expect(project.mode(join(project.home, '.config/runner/journal.key'))).toBe('0600');
    expect((await project.play([], { env: { RUNNER_JOURNAL_KEY: 'short' } })).stderr).toContain('bad-journal-key');
    (await project.play(['--resume'], { env })).succeeded();
    expect(logOf(project)).toBe('key= key=');
  });

  test('cut in its last line, has the step tried again', async () => {
    const project = scratchProject({ 'site.yml': SITE });
    await failAndFix(project);
    const [path = ''] = journalsOf(project);
    truncateSync(path, statSync(path).size - 5);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('first danger default');
  });

  test.for([
    ['a changed line', (lines: string[]) => lines.with(3, `AAAA${lines[3]!.slice(4)}`), 'line 4 of'],
    ['a missing line', (lines: string[]) => lines.toSpliced(2, 1), 'line 3 of'],
    [
      'a later version',
      (lines: string[]) => lines.with(0, lines[0]!.replace('"journal":2', '"journal":3')),
      'newer release',
    ],
  ] as const)('with %s is refused, and nothing runs', async ([, damage, message]) => {
    const project = scratchProject({ 'site.yml': SITE });
    await failAndFix(project);
    const [path = ''] = journalsOf(project);
    writeFileSync(path, damage(readFileSync(path, 'utf8').split('\n')).join('\n'));
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project), refused.stderr]).toEqual([1, 'first', expect.stringContaining(message)]);
  });

  test('that cannot be written is a warning, and none is written if the setting says so', async () => {
    const project = scratchProject({ 'site.yml': SITE, blocked: '' });
    expect((await project.play([], { env: { RUNNER_JOURNAL: 'false' } })).status).toBe(2);
    expect(journalsOf(project)).toEqual([]);
    project.write({ fixed: '' });
    const unwritable = await project.play([], { env: { RUNNER_STATE_DIR: project.path('blocked/state') } });
    expect(unwritable.succeeded().stderr).toContain('warning[journal-unwritable]');
  });
});
