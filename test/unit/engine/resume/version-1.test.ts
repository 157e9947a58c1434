import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { digest } from '../../../../src/engine/journal/stamps.ts';
import { scratchProject } from '../../../support/project.ts';
import { journalsOf, logOf } from './support.ts';

const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
const JOURNAL = fixture('journal-v1.ndjson');

/** A project whose last run left this journal. Its header has a digest of the project's paths. */
function stoppedWith(entries: string, { site = 'journal-v1.yml', flags = [] as string[] } = {}) {
  const project = scratchProject({ 'site.yml': fixture(site), fixed: '' });
  const command = digest(JSON.stringify([[project.path('site.yml')], [project.path('inventory'), null, null]]));
  const folder = join(project.home, '.local/state/runner/runs/20261225-144748-000abcde');
  const commandLine = ['play', 'site.yml', '-i', 'inventory', ...flags];
  const start = { v: 1, time: Date.now(), event: 'run-start', playbooks: ['site.yml'], check: false, commandLine };
  const path = join(folder, 'journal.ndjson');
  project.write({
    [path]: entries.replace(/(?<="command":")[^"]+/, command),
    [join(folder, 'events.ndjson')]: `${JSON.stringify(start)}\n`,
  });
  return { project, path };
}

describe.concurrent('a journal of version 1', () => {
  test.for([
    ['whole', JOURNAL],
    ['with a torn last line', `${JOURNAL}{"host":"a","op":"do`],
  ])('is sealed by the next run of any playbook, and still resumes: %s', async ([, entries]) => {
    const { project, path } = stoppedWith(entries!);
    project.write({ 'other.yml': '- { hosts: all, gather_facts: false }' });
    (await project.runner(['play', 'other.yml', '-i', 'inventory'])).succeeded();
    expect(project.exists(path)).toBe(false);
    expect(journalsOf(project).map((sealed) => readFileSync(sealed, 'utf8').includes('token'))).toEqual([false]);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('item2 token 779674301 restart');
  });

  test('resumes past the secrets that it left out', async () => {
    const { project } = stoppedWith(fixture('journal-v1-no-log.ndjson'), { site: 'journal-v1-no-log.yml' });
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('last restart');
  });

  test('is neither sealed nor resumed while its run has it open', async () => {
    const { project, path } = stoppedWith(JOURNAL);
    const descriptor = openSync(path, 'a');
    const refused = await project.play(['--resume']).finally(() => closeSync(descriptor));
    expect([refused.status, logOf(project), project.exists(path)]).toEqual([1, '', true]);
    expect(refused.stderr).toContain(`is still going, as process ${process.pid}`);
    (await project.play(['--resume'])).succeeded();
  });

  test('tells a run from the top that handlers are due', async () => {
    const { project } = stoppedWith(fixture('journal-v1-no-log.ndjson'), { site: 'journal-v1-no-log.yml' });
    expect((await project.play(['--check', '--start-over'])).stdout).toContain('handlers that are due on a');
    expect((await project.play()).succeeded().stderr).toContain('warning[handlers-due]');
  });

  test('is removed if its run had ended well', async () => {
    const { project, path } = stoppedWith(`${JOURNAL}{"op":"finish"}\n`);
    expect((await project.play(['--resume'])).stderr).toContain('error[no-journal]');
    expect([project.exists(path), journalsOf(project)]).toEqual([false, []]);
  });

  test('is resumed only with the flags that the history has for it', async () => {
    const { project } = stoppedWith(JOURNAL, { flags: ['--skip-tags', 'danger', '-e', 'v=********'] });
    expect((await project.play(['--resume'])).stderr).toContain('--extra-vars v, --skip-tags danger');
    (await project.play(['-ev=1', '--skip-tags=danger', '--resume'])).succeeded();
  });

  test('is refused where steps ran after the failure', async () => {
    const cleanUp = JOURNAL.split('\n').at(-3)!.replace('"task":"', '"task":"other');
    const { project } = stoppedWith(JOURNAL.replace('{"host":"a","op":"rewind"', `${cleanUp}\n$&`));
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project)]).toEqual([2, '']);
    expect(refused.stderr).toContain('steps ran after a failure');
  });

  test.for([
    ['"journal":1', '"journal":"one"', 1],
    ['"op":"done"', '"op":done', 3],
    ['"op":"done"', '"op":"dome"', 3],
    ['"step":', '"stop":', 3],
    ['"host":"a"', '"host":7', 2],
  ] as const)('with %s as %s is found to be damaged, and nothing runs', async ([sound, broken, line]) => {
    const { project } = stoppedWith(JOURNAL.replace(sound, broken));
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project), refused.stderr]).toEqual([
      1,
      '',
      expect.stringContaining(`line ${line} of`),
    ]);
  });
});
