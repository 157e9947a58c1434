import { expect, test } from 'vitest';
import { parseLiteral } from '../../../src/values/literal.ts';
import { repr } from '../../../src/values/print.ts';

test.each([
  ['-0x1f', '-31'],
  ['1_000', '1000'],
  ['1e3', '1000.0'],
  ['007.5', '7.5'],
  ['5 # note', '5'],
  ['1,2', '(1, 2)'],
  ['(1)', '1'],
  ['[(), (1,), {}, None, True,\n]', '[(), (1,), {}, None, True]'],
  [`{'a': [1, "b"], 2: {3, 3}}`, "{'a': [1, 'b'], 2: [3]}"],
  [String.raw`u'a\n' r"\d" '''\x41\q'''`, String.raw`'a\n\\dA\\q'`],
])('%s is %s', (text, expected) => {
  expect(repr(parseLiteral(text)!)).toBe(expected);
});

test.each([
  '',
  'true',
  'Nonesuch',
  '007',
  '10.0.0.1',
  '1+1',
  '--1',
  '[1',
  '[a]',
  "'a",
  '{[]: 1}',
  '{1: 2, 3}',
  "'\\x4'",
  '{{ x }}',
])('%j is no literal', (text) => expect(parseLiteral(text)).toBeUndefined());

test('deep nesting is no literal, and no crash', () => {
  expect(parseLiteral('['.repeat(50_000) + ']'.repeat(50_000))).toBeUndefined();
});
