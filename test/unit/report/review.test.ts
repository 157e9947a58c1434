// A plan's review, from events.
import { describe, expect, test } from 'vitest';
import type { Diff, PredictionInfo, RunEvent, Status, TaskInfo } from '../../../src/engine/events.ts';
import { PlanCollector } from '../../../src/report/plan/collector.ts';
import { reviewMarkdown } from '../../../src/report/review/markdown.ts';
import { reviewPage } from '../../../src/report/review/page.ts';
import { reviewText } from '../../../src/report/review/terminal.ts';
import { NO_COLOURS } from '../../../src/report/terminal/palette.ts';
import { dict, item, maskerOf, play, printed, result, runEnd, span, task } from './events.ts';
import { RUN_START } from './records.ts';

const SURE = { doubt: undefined, inexact: undefined, mayChange: true, changes: [], command: undefined };
const hostsUpTo = (count: number) => Array.from({ length: count }, (_, n) => `web${n + 1}`);

function planned(t: TaskInfo, host: string, status: Status, more: Partial<PredictionInfo>) {
  return result(t, host, status, { prediction: { ...SURE, ...more } });
}

function change(path: string, before: Diff['before'], after: Diff['after'], kind = 'file.write') {
  return { kind, resource: `file:${path}`, diffs: [{ subject: path, before, after, note: undefined }] };
}

function writes(t: TaskInfo, host: string, ...changes: PredictionInfo['changes']) {
  return planned(t, host, 'changed', { changes });
}

function forms(hosts: string[], events: RunEvent[], { full = false, masker = maskerOf(), end = [runEnd({})] } = {}) {
  const collector = new PlanCollector(full);
  printed(() => collector, [RUN_START, play('p', hosts), ...events, ...end], masker);
  const review = collector.review([], []);
  return {
    text: reviewText(review, NO_COLOURS, full),
    markdown: reviewMarkdown(review, full),
    page: reviewPage(review),
  };
}

describe('hosts', () => {
  const t = task('Edit');

  test('with the same change share an entry, so that 1,000 take no more lines than 5', () => {
    const lengthFor = (hosts: string[]) => {
      const { text } = forms(
        hosts,
        hosts.map((host) => writes(t, host, change('/f', 'a\n', 'b\n'))),
      );
      expect(text).toContain(`file /f  on web[1:${hosts.length}] (${hosts.length} hosts)\n`);
      return text.split('\n').length;
    };
    expect(lengthFor(hostsUpTo(1000))).toBe(lengthFor(hostsUpTo(5)));
  });

  test('whose unchanged lines differ share one too, unless all is asked for', () => {
    const hosts = ['a', 'b'];
    const events = hosts.map((host, n) => writes(t, host, change('/f', `id ${n}\nold\n`, `id ${n}\nnew\n`)));
    expect(forms(hosts, events).text).toContain('file /f  on a, b\n    the unchanged lines are those of a\n');
    expect(forms(hosts, events, { full: true }).text).toMatch(/on a\n[^]*id 0[^]*on b\n[^]*id 1/);
  });

  test('that differ in more than their names stay apart, the commonest first', () => {
    const after = { web1: 'web10', web2: 'web2', web3: 'web3' };
    const events = Object.entries(after).map(([host, name]) => writes(t, host, change('/f', '', `${name}\n`)));
    expect(forms(Object.keys(after), events).text).toMatch(/on web2, web3\n[^]*\+<host>\n.*on web1\n[^]*\+web10\n/);
  });

  test('whose changes come from different tasks are all shown', () => {
    const hosts = hostsUpTo(6);
    const own = (host: string) => task('Install', { at: span('t', 't', `${host}0.yml`) });
    const events = hosts.map((host, n) => writes(own(host), host, change('/f', '', `id ${n}\n`)));
    expect(forms(hosts, events).text.match(/\+id/g)).toHaveLength(6);
  });

  test('that all differ are counted after the first three', () => {
    const hosts = hostsUpTo(300);
    const { text, page } = forms(
      hosts,
      hosts.map((host, n) => writes(t, host, change('/f', '', `id ${n}\n`))),
    );
    expect(text.match(/\+id/g)).toHaveLength(3);
    expect(text).toContain('(297 hosts)\n    297 other versions, not shown');
    expect(page.match(/\+id/g)).toHaveLength(300);
  });
});

test("a resource has each task's change, with properties on one line and a removal named", () => {
  const { text } = forms(
    ['a'],
    [
      writes(task('One'), 'a', change('/f', '', 'x\n')),
      writes(task('Other'), 'a', change('/g', 'x\n', '', 'file.remove')),
      writes(task('Two'), 'a', change('/f', dict({ path: '/f', mode: '0644' }), dict({ path: '/f', mode: '0600' }))),
    ],
  );
  expect(text).toMatch(
    /file \/f {2}on a\n {4}One\n.*\n {6}\+x\n {4}Two\n {6}mode: 0644 → 0600\n {2}file \/g.*\n.*\n {6}removed\n/,
  );
  expect(text).toContain('2 resources to change.');
});

test('a long diff and a tree are cut, with a way to see all', () => {
  const files = Array.from({ length: 500 }, (_, n) => change(`/tree/${n}`, '', 'line\n'.repeat(100)));
  const events = [writes(task('Copy'), 'a', ...files)];
  const { text } = forms(['a'], events);
  expect(text.split('\n').length).toBeLessThan(80);
  for (const part of [
    '… 89 more lines (89 added, 0 removed)',
    'and 499 more resources',
    '--full',
    '500 resources to change',
  ])
    expect(text).toContain(part);
  expect(forms(['a'], events, { full: true }).text.match(/\+line/g)).toHaveLength(50_000);
});

test('unknown tasks stand under the first task that they depend on, and the assumption is stated once', () => {
  const waiting = (name: string, on: string, more = {}) =>
    planned(task(name), 'a', 'unknown', { doubt: { reason: `it needs "${on}"`, task: on }, ...more });
  const { text } = forms(
    ['a'],
    [
      planned(task('First'), 'a', 'changed', { command: 'one' }),
      planned(task('Second'), 'a', 'changed', { command: 'two' }),
      waiting('Maybe', 'First', { changes: [change('/f', '', 'x\n')] }),
      waiting('Then', 'Maybe'),
      waiting('Print', 'Second', { mayChange: false }),
    ],
  );
  expect(text.match(/^Not previewed.*/gm)).toEqual(['Not previewed until "First" has run']);
  expect(text).toMatch(/Maybe {2}on a\n.*\n {4}file \/f\n.*\n {6}\+x\n {2}Then {2}on a\n {4}it needs "Maybe"/);
  expect(text.match(/assumes that it touched nothing/g)).toHaveLength(1);
  expect(text).toContain('unable to change anything: 1 task.');
  expect(text).toContain('2 commands to run, 2 tasks not previewed.\nWould change: a\n');
});

test('a failure has its file and line, and one that is ignored does not count', () => {
  const [bad, excused] = [task('Bad', { at: span('a\nb', 'b') }), task('Excused')];
  const said = { result: dict({ msg: 'no' }) };
  const { text } = forms(
    ['a', 'b'],
    [
      item(excused, 'b', 'failed', said),
      result(excused, 'b', 'failed', { looped: true, ignored: true }),
      result(bad, 'a', 'failed', said),
    ],
  );
  expect(text).toContain('Failures\n  Bad (site.yml:2)  on a\n      no\n');
  expect(text).toContain('ignored or rescued\n  Excused  on b\n    item x\n');
  expect(text).toContain('1 task would fail.\nWould fail: a\nUnchanged: b\n');
});

test('a plan that was cut short never says that there is nothing to change', () => {
  expect(forms(['a'], []).text).toContain('Nothing to change.\nUnchanged: a');
  const interrupted = { ...runEnd({}), interrupted: true } as RunEvent;
  for (const end of [[], [interrupted], [{ type: 'error', problem: { code: 'c', message: 'm' } } as const]]) {
    const { text } = forms(['a'], [], { end });
    expect(text).toContain('This plan is not complete');
    expect(text).not.toMatch(/Nothing to change|Unchanged/);
  }
});

function everywhere(text: string, masker = maskerOf()) {
  const doubt = { reason: text, task: text };
  return forms(
    ['a'],
    [
      writes(
        task(text),
        'a',
        change(text, 'old\n', text),
        change('/g', dict({ k: 'old' }), dict({ k: text, [text]: 1 })),
      ),
      planned(task('Run'), 'a', 'changed', { command: text, inexact: doubt }),
      planned(task('Wait'), 'a', 'unknown', { doubt }),
      result(task('Fail'), 'a', 'failed', { result: dict({ msg: text }) }),
    ],
    { masker, end: [{ type: 'error', problem: { code: 'c', message: text } }] },
  );
}

test('no form has a secret, the value that it replaces, or an escape', () => {
  for (const form of Object.values(everywhere('hunter22\x1b[2J', maskerOf('hunter22')))) {
    expect(form).toContain('********');
    for (const part of ['hunter22', '\x1b', '-old', 'old →']) expect(form).not.toContain(part);
  }
});

describe('Markdown', () => {
  /** What is left outside fences and code spans, by CommonMark's rules. */
  const outsideCode = (markdown: string) =>
    markdown.replace(/^(`{3,})\w*\n[^]*?^ {0,3}\1`* *$/gm, '').replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');

  test.each(['\n```\n<img src=x> @all\n````\n', '` <img src=x> `` @all', '`', 'x\r```\r<img>', '[x](//x) \\` <img>'])(
    'keeps %j in code, and the page keeps it as text',
    (text) => {
      const { markdown, page } = everywhere(text);
      expect(outsideCode(markdown)).not.toMatch(/[<@`[\r]/);
      expect(page).not.toContain('<img');
    },
  );

  test('fits a comment, and keeps each section and the totals', () => {
    const events = Array.from({ length: 3000 }, (_, n) => writes(task(`T${n}`), 'a', change(`/é/${n}`, '', 'x\n')));
    const { markdown } = forms(['a'], [...events, planned(task('Last'), 'a', 'changed', { command: 'reboot' })]);
    expect(Buffer.byteLength(markdown)).toBeLessThan(60_001);
    expect(markdown).toMatch(/\$ reboot[^]*Too long for a comment[^]*3000 resources to change, 1 command to run/);
  });
});

test("a loop's edits of one file stand under one caption", () => {
  const harden = task('Harden');
  const edits = [change('/etc/a', 'a\n', 'a\nb\n'), change('/etc/a', 'a\nb\n', 'a\nb\nc\n')];
  const { text: terminal, markdown } = forms(
    ['web1'],
    edits.map((edit) => writes(harden, 'web1', edit)),
  );
  for (const text of [terminal, markdown]) expect(text.match(/Harden|\+[bc]$/gm)).toEqual(['Harden', '+b', '+c']);
});
