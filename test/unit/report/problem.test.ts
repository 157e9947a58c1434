import { expect, test } from 'vitest';
import { formatProblem } from '../../../src/report/problem.ts';
import { ProblemPrinter } from '../../../src/report/plain/problems.ts';
import { Secrets } from '../../../src/values/secrets.ts';
import { during, printed, result, span, task } from './events.ts';

const frame = (text: string, marked: string, secrets?: Secrets) =>
  formatProblem({ code: 'c', message: 'm', at: span(text, marked) }, 'error', { secrets })
    .split('\n')
    .slice(2);

test('a problem has its code, place, frame and hint', () => {
  const at = span(`${'\n'.repeat(12)}    name: user.email\n    vaule: ops@example.com\n`, 'vaule', 'main.yml');
  expect(formatProblem({ code: 'unknown-argument', message: 'no "vaule"', at, hint: 'Try "value".' }, 'error')).toBe(
    [
      'error[unknown-argument]: no "vaule"',
      '  --> main.yml:14:5',
      '13 |     name: user.email',
      '14 |     vaule: ops@example.com',
      '   |     ^^^^^',
      'hint: Try "value".',
    ].join('\n'),
  );
});

test.each([
  ['wide characters', '日本: 語x', '語x', ['1 | 日本: 語x', '  |       ^^^']],
  ['combining marks', 'e\u0301: bad', 'bad', ['1 | e\u0301: bad', '  |    ^^^']],
  ['tabs', '\ta:\tbad', 'bad', ['1 |     a:    bad', '  |           ^^^']],
  ['CRLF', 'a: 1\r\nb: bad\r\n', 'bad\r\n', ['1 | a: 1', '2 | b: bad', '  |    ^^^']],
  ['a span of several lines', 'a: one\n  two\n', 'one\n  two', ['1 | a: one', '  |    ^^^']],
  ['an empty file', '', '', ['1 |', '  | ^']],
  ['an escape sequence', 'a: \x1b[2J bad', 'bad', ['1 | a: \\x1b[2J bad', '  |            ^^^']],
])('the mark is in its place with %s', (_, text, marked, lines) => {
  expect(frame(text, marked)).toEqual(lines);
});

test('a long line is cut around the mark', () => {
  const [line, marks] = frame(`${'a'.repeat(5000)}BAD${'z'.repeat(5000)}`, 'BAD');
  expect(line).toMatch(/^1 \| …a{69}BADz{36}…$/);
  expect(marks!.indexOf('^^^')).toBe(line!.indexOf('BAD'));
});

test('a decrypted file shows no lines', () => {
  const at = { file: { path: 'vault.yml', text: 'a: hunter22', secret: true }, start: 3, end: 5 };
  expect(formatProblem({ code: 'c', message: 'm', at }, 'warning')).toBe('warning[c]: m\n --> vault.yml:1:4');
});

test('a secret is masked in a frame, even where the mark cuts through it', () => {
  const secrets = new Secrets();
  secrets.add('hunter22-long');
  expect(frame('a: hunter22-long bad', 'bad', secrets)).toEqual(['1 | a: ******** bad', '  |             ^^^']);
  expect(frame('a: hunter22-long', 'long', secrets)[0]).not.toMatch(/hunter|long/);
});

test('colour is only there on request', () => {
  expect(formatProblem({ code: 'c', message: 'm' }, 'error')).toBe('error[c]: m');
  expect(formatProblem({ code: 'c', message: 'm' }, 'error', { colour: true })).toContain('\x1b[31m');
});

test('a warning, and a failure on 200 hosts, are each drawn once', () => {
  const [at, info] = [span('- fail:\n', 'fail'), task('t')];
  const failures = Array.from({ length: 200 }, (_, n) =>
    result(info, `h${n}`, 'failed', { problem: { code: 'failed', message: `no on h${n}`, at } }),
  );
  const warning = { type: 'warning', problem: { code: 'w', message: 'careful' } } as const;
  expect(printed((screen) => new ProblemPrinter(screen, false), [warning, ...during(...failures), warning])).toBe(
    'warning[w]: careful\nerror[failed]: no on h0\n --> site.yml:1:3\n1 | - fail:\n  |   ^^^^\n',
  );
});
