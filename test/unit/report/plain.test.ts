// The expected lines are what ansible-core 2.20 prints for the same results.
import { describe, expect, test } from 'vitest';
import type { Diff, RunEvent } from '../../../src/engine/events.ts';
import type { Display } from '../../../src/report/display.ts';
import { AdHocPrinter } from '../../../src/report/plain/ad-hoc.ts';
import { PlaybookPrinter } from '../../../src/report/plain/playbook.ts';
import { Encrypted, Template } from '../../../src/values/markers.ts';
import { Dict, tuple } from '../../../src/values/value.ts';
import { dict, DISPLAY, during, item, play, printed, result, runEnd, task } from './events.ts';

const plain = (events: RunEvent[], display: Partial<Display> = {}) =>
  printed((screen) => new PlaybookPrinter(screen, { ...DISPLAY, ...display }), events);
const belowBanner = (events: RunEvent[], display?: Partial<Display>) => plain(events, display).replace(/^\n.*\n/, '');
const outline = (text: string) => text.replace(/ \*+$/gm, '').split('\n').filter(Boolean);

const t = task('t');
const debug = task('d', { action: 'ansible.builtin.debug', printsAs: 'message' });
const failure = dict({ rc: 1, failed: true, msg: 'hé', changed: false, invocation: {}, exception: 'x' });

test('banners fill 80 columns', () => {
  const events = [play('nothing', []), ...during(result(task('日本', { handler: true }), 'a', 'ok'))];
  expect(plain([...events, play('x'.repeat(90), ['a']), play('', ['a'])]).split('\n')).toEqual([
    '',
    `PLAY [nothing] ${'*'.repeat(65)}`,
    'skipping: no hosts matched',
    '',
    `RUNNING HANDLER [日本] ${'*'.repeat(57)}`,
    'ok: [a]',
    '',
    `PLAY [${'x'.repeat(90)}] ***`,
    '',
    `PLAY ${'*'.repeat(75)}`,
    '',
  ]);
});

test.each([
  ['changed: [a -> b]\n', [result(t, 'a', 'changed', { delegate: 'b' })]],
  ['ok: [a]\n', [result(t, 'a', 'ok', { delegate: 'a' })]],
  ['skipping: [a]\n', [result(t, 'a', 'skipped', { delegate: 'b' })]],
  ['', [result(t, 'a', 'ok', { silent: true })]],
  ['ok: [a] => {\n    "msg": "x\\ny"\n}\n', [result(debug, 'a', 'ok', { shown: dict({ msg: 'x\ny' }) })]],
  [
    'fatal: [a]: FAILED! => {"changed": false, "msg": "hé", "rc": 1}\n...ignoring\n',
    [result(t, 'a', 'failed', { result: failure, ignored: true })],
  ],
  [
    'fatal: [a]: UNREACHABLE! => {"unreachable": true}\n',
    [result(t, 'a', 'unreachable', { result: dict({ unreachable: true }) })],
  ],
  [
    `changed: [a] => (item={'k': [1]})\nskipping: [a] => (item=x) \nfailed: [a -> b] (item=True) => {"rc": 1}\n...ignoring\n`,
    [
      item(t, 'a', 'changed', { label: dict({ k: [1] }) }),
      item(t, 'a', 'skipped', {}),
      item(t, 'a', 'failed', { label: true, delegate: 'b', result: dict({ rc: 1 }) }),
      result(t, 'a', 'failed', { looped: true, ignored: true }),
    ],
  ],
  [
    'skipping: [a] => (item=x) \nskipping: [a]\n',
    [item(t, 'a', 'skipped', {}), result(t, 'a', 'skipped', { looped: true })],
  ],
  ['fatal: [a]: FAILED! => {"msg": "hé"}\n', [result(debug, 'a', 'failed', { result: failure, looped: true })]],
  [
    'FAILED - RETRYING: [a]: t (2 retries left).\n',
    [{ type: 'retry', task: t, host: 'a', delegate: undefined, retriesLeft: 2 } as const],
  ],
  [
    'FAILED - RETRYING: [a -> b]: t (1 retries left).\n',
    [{ type: 'retry', task: t, host: 'a', delegate: 'b', retriesLeft: 1 } as const],
  ],
])('%j', (expected, events) => {
  expect(belowBanner(during(...events))).toBe(expected);
});

test('includes name their hosts and item', () => {
  const included = { type: 'included', source: '/p/inc.yml', hosts: ['a', 'b'] } as const;
  expect(plain([included, { ...included, label: 'x' }])).toBe(
    'included: /p/inc.yml for a, b\nincluded: /p/inc.yml for a, b => (item=x)\n',
  );
});

test('-v adds results, and -vvv spreads them out', () => {
  const events = during(result(t, 'a', 'ok', { result: dict({ z: 1, failed: false, invocation: {} }) }));
  expect(belowBanner(events, { verbosity: 1 })).toBe('ok: [a] => {"z": 1}\n');
  expect(belowBanner(events, { verbosity: 3 })).toBe('ok: [a] => {\n    "invocation": {},\n    "z": 1\n}\n');
});

test('any value can be printed, and an encrypted one stays shut', () => {
  const locked = new Encrypted('$ANSIBLE_VAULT', () => expect.unreachable());
  const odd = new Dict()
    .set('b', locked)
    .set(1n, new Template('{{ x }}'))
    .set(tuple([1n]), NaN);
  expect(belowBanner(during(item(t, 'a', 'failed', { label: [locked], result: Dict.of({ odd }) })))).toBe(
    `failed: [a] (item=['<encrypted>']) => {"odd": {"b": "<encrypted>", "1": "{{ x }}", "(1,)": NaN}}\n`,
  );
});

test('a task with only hidden results has no banner', () => {
  const statuses = ['ok', 'skipped', 'changed'] as const;
  const events = statuses.flatMap((status) => during(result(task(status), 'a', status)));
  expect(outline(plain(events, { showOk: false, showSkipped: false }))).toEqual(['TASK [changed]', 'changed: [a]']);
});

test("when tasks overlap, each result stands under its own task's banner", () => {
  const [a1, b1, a2] = [
    ['one', 'a'],
    ['one', 'b'],
    ['two', 'a'],
  ].map(([name, host]) => during(result(task(name!), host!, 'ok')));
  const events = [a1![0]!, b1![0]!, ...a1!.slice(1), ...a2!, ...b1!.slice(1)];
  expect(outline(plain(events))).toEqual(['TASK [one]', 'ok: [a]', 'TASK [two]', 'ok: [a]', 'TASK [one]', 'ok: [b]']);
});

test('the recap is sorted, and custom stats follow it', () => {
  const end = runEnd({ b: { failed: 1 }, a: { ok: 28, ignored: 9 } }, dict({ _run: { x: 1, y: ['a'] }, a: { z: 1 } }));
  expect(belowBanner([end], { showStats: true }).split('\n')).toEqual([
    'a                          : ok=28   changed=0    unreachable=0    failed=0    skipped=0    rescued=0    ignored=9   ',
    'b                          : ok=0    changed=0    unreachable=0    failed=1    skipped=0    rescued=0    ignored=0   ',
    '',
    '',
    `CUSTOM STATS: ${'*'.repeat(66)}`,
    '\ta: { "z": 1}',
    '',
    '\tRUN: { "x": 1, "y": [  "a" ]}',
    '',
    '',
  ]);
  expect(plain([end])).not.toContain('CUSTOM');
});

describe('diffs', () => {
  const drawn = (diff: Partial<Diff>) => {
    const diffs = [{ subject: '/f', before: undefined, after: undefined, note: undefined, ...diff }];
    return belowBanner(during(result(t, 'a', 'changed', { diffs }))).replace('--- before: /f\n+++ after: /f\n', '');
  };

  test.each([
    [{ after: 'a\nb' }, '@@ -0,0 +1,2 @@\n+a\n+b\n\\ No newline at end of file\n\n'],
    [{ before: 'a\nb', after: 'a\nb\nc\n' }, '@@ -1,2 +1,3 @@\n a\n-b\n\\ No newline at end of file\n+b\n+c\n\n'],
    [{ before: 'a\n', after: '' }, '@@ -1 +0,0 @@\n-a\n\n'],
    [{ before: 'a\r\n', after: 'a\n' }, '@@ -1 +1 @@\n-a\\r\n+a\n\n'],
    [{ before: dict({ m: 1 }), after: dict({ m: 2 }) }, '@@ -1,3 +1,3 @@\n {\n-    "m": 1\n+    "m": 2\n }\n\n'],
    [{ before: 'same', after: 'same' }, ''],
    [{ note: 'diff skipped: binary' }, 'diff skipped: binary\n'],
  ])('%o', (diff, expected) => {
    expect(drawn(diff)).toBe(`${expected}changed: [a]\n`);
  });

  test('two long files with nothing in common are shown as replaced', () => {
    const lines = (word: string) => Array.from({ length: 20_000 }, (_, n) => `${word}${n}\n`).join('');
    const text = drawn({ before: lines('old'), after: lines('new') });
    expect(text).toMatch(/^@@ -1,20000 \+1,20000 @@\n-old0\n/);
    expect(text).toContain('\n-old19999\n+new0\n');
  });
});

test('ad hoc results look like those of the ansible command', () => {
  const ping = task('ping', { action: 'ping', printsAs: undefined });
  const events = [
    play('ad hoc', ['a']),
    result(t, 'a', 'changed', { result: dict({ rc: 0, stdout: 'o', stderr: 'e' }) }),
    result(t, 'b', 'failed', { result: failure }),
    result(t, 'c', 'skipped'),
    result(t, 'd', 'unreachable', { result: dict({ msg: 'down' }) }),
    result(ping, 'e', 'ok', { result: dict({ ping: 'pong', failed: false }) }),
    runEnd({ a: {} }),
  ];
  expect(printed((screen) => new AdHocPrinter(screen, DISPLAY), events)).toBe(
    'a | CHANGED | rc=0 >>\noe\nb | FAILED | rc=1 >>\nhé\nc | SKIPPED\nd | UNREACHABLE! => {\n    "msg": "down"\n}\n' +
      'e | SUCCESS => {\n    "ping": "pong"\n}\n',
  );
});
