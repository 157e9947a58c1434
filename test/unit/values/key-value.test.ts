import { expect, test } from 'vitest';
import { parseKeyValue } from '../../../src/values/key-value.ts';

test.each([
  [`a=1  b="two words" c='x=1' d=`, { a: '1', b: 'two words', c: 'x=1', d: '' }, ''],
  [
    'a={{ x | default("p q") }}/y b={% if x %}1{% endif %}',
    { a: '{{ x | default("p q") }}/y', b: '{% if x %}1{% endif %}' },
    '',
  ],
  [String.raw`a="1\n2" b="say \"hi\"" c=\d`, { a: '1\n2', b: 'say "hi"', c: '\\d' }, ''],
  ['a=1 \\\nb=2\nc=3\n', { a: '1', b: '2', c: '3' }, ''],
  [String.raw`word a\=b =c`, {}, 'word a=b =c'],
])('%j', (text, pairs, rest) => {
  expect(parseKeyValue(text)).toEqual({ pairs: new Map(Object.entries(pairs)), rest });
});

test.each([
  ['echo size=big  "a  b" chdir=/tmp', { chdir: '/tmp' }, 'echo size=big  "a  b"'],
  ['if true; then\n    X="a\\n" y\n\nfi\n', {}, 'if true; then\n    X="a\\n" y\n\nfi\n'],
  ['echo "chdir=/tmp"', {}, 'echo "chdir=/tmp"'],
])('the command %j keeps all but its options', (text, pairs, rest) => {
  expect(parseKeyValue(text, { only: new Set(['chdir']) })).toEqual({ pairs: new Map(Object.entries(pairs)), rest });
});

test.each(['a="x', "echo it's", 'a={{ x'])('%j is unbalanced', (text) => {
  expect(() => parseKeyValue(text)).toThrow(/never close/);
});
