import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { RunEvent } from '../../../src/engine/events.ts';
import { historyText } from '../../../src/report/history/list.ts';
import { findRecord, readRecord } from '../../../src/report/history/read.ts';
import { listRuns, runFolder } from '../../../src/report/history/runs.ts';
import { selectRuns } from '../../../src/report/history/slices.ts';
import { summaryOf } from '../../../src/report/history/summary.ts';
import { reportText } from '../../../src/report/history/text.ts';
import { Timelines } from '../../../src/report/history/timelines.ts';
import { NO_COLOURS } from '../../../src/report/terminal/palette.ts';
import { scratchProject } from '../../support/project.ts';
import { dict, during, item, maskerOf, play, result, runEnd, task } from './events.ts';
import { record, settingsOf } from './records.ts';

const open = async ({ file }: { file: string }) => new Timelines(await readRecord(file));
const textOf = (...runs: Timelines[]) => reportText(summaryOf(runs), NO_COLOURS);
const failing = (host: string, msg = 'no'): RunEvent[] => [
  play('p', [host]),
  ...during(result(task('t'), host, 'failed', { result: dict({ msg }) })),
  runEnd({ [host]: { failed: 1 } }),
];

describe('a record', () => {
  test('is private', () => {
    const project = scratchProject();
    const { file, folder } = record(project, []);
    expect([file, folder, `${folder}/..`].map((name) => project.mode(name))).toEqual(['0600', '0700', '0700']);
  });

  test('keeps only the results that are worth reading, and both ends of a long one', () => {
    const t = task('t');
    const diffs = [{ subject: 'f', before: '', after: 'line\n'.repeat(100_000), note: undefined }];
    const events = during(
      item(t, 'a', 'ok', { label: 'QUIET' }),
      result(t, 'a', 'changed', { result: dict({ stdout: 'QUIET' }), diffs }),
      result(t, 'b', 'failed', { result: dict({ stdout: `FIRST${'x'.repeat(1e6)}LAST`, stdout_lines: ['QUIET'] }) }),
    );
    const text = fs.readFileSync(record(scratchProject(), events).file, 'utf8');
    expect(text).not.toContain('QUIET');
    expect(text).toMatch(/FIRSTx+\\n\[967241 characters left out\]\\nx+LAST/);
    expect(text.length).toBeLessThan(80_000);
  });

  test('has no passwords from the command line', () => {
    const project = scratchProject();
    const commandLine =
      'play -e p=1 -ep=2 --extra-vars=p=3 -ve p=4 --extra p=5 --arg=ls -e {p:6} -a cHc= -e @vars.yml -l hunter22 --ask-pass'.split(
        ' ',
      );
    record(project, [], { commandLine, masker: maskerOf('hunter22') });
    expect(listRuns(settingsOf(project))[0]?.start?.commandLine?.join(' ').replaceAll('********', '*')).toBe(
      'play -e p=* -ep=* --extra-vars=p=* -ve p=* --extra p=* --arg=* -e * -a * -e @vars.yml -l * --ask-pass',
    );
  });

  test('that cannot be written costs one warning', () => {
    const project = scratchProject({ file: '' });
    const { warnings } = record(project, failing('a'), { settings: settingsOf(project, project.path('file')) });
    expect(warnings).toMatchObject([{ code: 'history-unwritable' }]);
  });

  test('can be read wherever a crash cuts it', async () => {
    const { file } = record(scratchProject(), failing('a', 'né'));
    const whole = fs.readFileSync(file);
    const seen = new Set<string>();
    for (let length = whole.indexOf('\n'); length <= whole.length; length += 7) {
      fs.writeFileSync(file, whole.subarray(0, length));
      seen.add(/no result: a|failed: a/.exec(textOf(await open({ file })))?.[0] ?? 'nothing');
    }
    expect([...seen]).toEqual(['nothing', 'no result: a', 'failed: a']);
  });

  test.each([
    ['garbage\n{}\n', /:2 cannot be read.*not JSON/],
    ['[1]\n', /:2 cannot be read.*not an event/],
    ['{"v":1,"time":1,"event":"result"}\n', /:2 cannot be read.*required property/],
    ['{"v":2,"event":"result"}\n', /:2 is of version 2/],
  ])('that goes on with %j is refused', async (more, message) => {
    const { file } = record(scratchProject(), []);
    fs.appendFileSync(file, more);
    await expect(readRecord(file)).rejects.toThrow(message);
  });

  test('may have events of a later release, CRLF and a BOM, but no escape reaches the terminal from it', async () => {
    const { file } = record(scratchProject(), failing('a'));
    const text = fs.readFileSync(file, 'utf8').replaceAll('"a"', '"a\\u001b[2J"').replaceAll('\n', '\r\n');
    fs.writeFileSync(file, `\ufeff${text}{"v":1,"time":1,"event":"new"}\n`);
    expect(textOf(await open({ file }))).toContain('failed: a\\x1b[2J\n');
  });
});

test('old runs are pruned, but not recent ones nor anything else', () => {
  const project = scratchProject();
  const settings = settingsOf(project);
  const ids = Array.from({ length: 104 }, (_, n) => `20200101-000000-${String(n).padStart(3, '0')}00000`);
  for (const id of [...ids, 'notes']) {
    const file = `${runFolder(settings, id)}/events.ndjson`;
    project.write({ [file]: '' });
    if (id !== ids[0]) fs.utimesSync(file, 0, 0);
  }
  record(project, []);
  expect([...ids, 'notes'].filter((id) => !project.exists(runFolder(settings, id)))).toEqual(ids.slice(1, 5));
});

test('runs are listed newest first with how they ended, and found by the start of an id', () => {
  const project = scratchProject();
  const settings = settingsOf(project);
  const id = (n: number) => `20260101-00000${n}-00000000`;
  record(project, [{ ...runEnd({ a: { failed: 1 }, b: { changed: 2 } }), exitCode: 2 } as RunEvent], { id: id(1) });
  record(project, [{ type: 'error', problem: { code: 'c', message: 'm' } }], { id: id(2) });
  record(project, [play('p', [])], { id: id(3) });
  const { file } = record(project, [], { id: id(4) });
  fs.writeFileSync(file, 'garbage');
  const rows = historyText(listRuns(settings), NO_COLOURS).trim().split('\n');
  expect(rows.map((row) => row.split(/ {2,}/).toSpliced(7, 2).slice(3).join(' '))).toEqual([
    'RESULT HOSTS CHANGED FAILED COMMAND',
    'unreadable - - -',
    'unfinished - - - play site.yml',
    'error - - - play site.yml',
    'failed 2 1 1 play site.yml',
  ]);
  expect([findRecord(settings, undefined), findRecord(settings, '20260101-000004')]).toEqual([file, file]);
  expect(() => findRecord(settings, '2026')).toThrow('4 runs');
  expect(() => findRecord(settings, '1999')).toThrow('neither');
});

describe('slices', () => {
  const project = scratchProject();
  const slice = (index: number, count: number, events = failing(`h${index}`)) =>
    open(record(project, events, { slice: { index, count, rollout: 'r' } }));

  test('that are missing are named', async () => {
    expect(selectRuns([await slice(2, 4), await slice(3, 4)])).toMatchObject({
      complete: false,
      caveats: [{ message: 'this report is missing 2 slices: 1/4, 4/4' }],
    });
  });

  test('make no whole report while one has not ended', async () => {
    expect(selectRuns([await slice(1, 2), await slice(2, 2)]).complete).toBe(true);
    expect(selectRuns([await slice(1, 2), await slice(2, 2, [play('p', ['h2'])])])).toMatchObject({
      complete: false,
      caveats: [{ code: 'run-unfinished' }],
    });
  });

  test('that ran twice count once, as they last ran', async () => {
    const [first, again] = [await slice(1, 1), await slice(1, 1, [runEnd({ h1: { ok: 1 } })])];
    first.start = { ...first.start!, time: 0 };
    expect(selectRuns([again, first])).toMatchObject({ runs: [again], caveats: [{ code: 'slice-repeated' }] });
  });

  test('of different runs are refused', async () => {
    const [one, other, whole] = [await slice(1, 2), await slice(2, 3), await open(record(project, []))];
    expect(() => selectRuns([one, other])).toThrow('of 2 and 3 slices');
    expect(() => selectRuns([one, whole])).toThrow('not a slice');
  });
});
