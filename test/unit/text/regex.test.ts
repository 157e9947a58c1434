import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeRegex, pythonRegex } from '../../../src/text/regex.ts';

test.for([
  [String.raw`\w+`, 'café au_lait', ['café', 'au_lait']],
  [String.raw`(?a)\w+`, 'café', ['caf']],
  [String.raw`\bé`, 'é aé', ['é']],
  [String.raw`[^\W\d]+`, 'ab1é', ['ab', 'é']],
  ['a$', 'a\n', ['a']],
  [String.raw`a\Z`, 'a\n', []],
  ['(?m)^.', 'a\rb\nc', ['a', 'c']],
  ['.', '😀\r\n', ['😀', '\r']],
  ['(?i:a)b', 'Ab AB', ['Ab']],
  ['(?i)a(?-i:b)', 'Ab AB', ['Ab']],
  ['(?x) a \\  b # note', 'a b', ['a b']],
  ['a{,2}b|{x}', 'aaab {x}', ['aab', '{x}']],
  ['[]a-]+', ']-a', [']-a']],
  ['a++a|(?>b+)(c)\\1', 'aa bcc', ['bcc']],
  ['(?P<n>.)(?P=n)', 'abb', ['bb']],
  ['.*?', 'ab', ['', 'a', '', 'b', '']],
] as const)('%s finds what Python finds in %j', ([pattern, text, found]) => {
  expect(
    pythonRegex(pattern)
      .findAll(text)
      .map((match) => match.text),
  ).toEqual(found);
});

test.for([
  ['(', 'missing )'],
  [')', 'unbalanced parenthesis'],
  ['*a', 'nothing to repeat'],
  ['[a', 'ends too early'],
  ['[z-a]', 'bad character range'],
  [String.raw`\q`, 'bad escape'],
  [String.raw`\2(a)`, 'invalid group reference'],
  ['(?<n>a)', '(?P<name>...)'],
  ['a(?i)', 'must be at the start'],
] as const)('%s is refused', ([pattern, reason]) => {
  expect(() => pythonRegex(pattern)).toThrow(reason);
});

test('a match knows its place and its groups', () => {
  const match = pythonRegex('(?P<key>\\w+)=(x)?(\\d)').search('  port=8')!;
  expect([match.start, match.end, match.groups]).toEqual([2, 8, ['port', undefined, '8']]);
  expect(match.expand(String.raw`\g<key>:\2\3\n$1\.`)).toBe('port:8\n$1\\.');
  expect(() => match.expand(String.raw`\4`)).toThrow('has no group 4');
});

test('match and fullMatch anchor every alternative', () => {
  const regex = pythonRegex('a|ab');
  expect([regex.match('xab'), regex.match('ab')?.text, regex.fullMatch('ab')?.text]).toEqual([undefined, 'a', 'ab']);
});

test('substitute counts, and split keeps groups', () => {
  expect(pythonRegex('x*').substitute('axb', '-')).toEqual({ text: '-a--b-', count: 4 });
  expect(pythonRegex('a').substitute('aaa', 'b', 2)).toEqual({ text: 'bba', count: 2 });
  expect(pythonRegex('(,)|;').split('a,b;c')).toEqual(['a', ',', 'b', undefined, 'c']);
});

test('escaped text matches itself', () => {
  const matchesItself = (text: string) =>
    pythonRegex(escapeRegex(text), { verbose: true }).fullMatch(text) !== undefined;
  fc.assert(fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), matchesItself), { seed: 1 });
});

test.for([
  ['(?:(a)|(b))+', 'aab', ['a', 'b']],
  [String.raw`(\d+(\.)?)+`, '1.2.3', ['3', '.']],
  ['(?:(?:(a)|(b))+,|(c))*?$', 'ab,b,c', ['a', 'b', 'c']],
  ['(a*)+', 'aa', ['']],
  ['(?:(a)|(b?))*c', 'abc', ['a', '']],
  ['(b?)?a', 'a', ['']],
  ['(?:(x)|b)+', 'bbb', [undefined]],
  [String.raw`(a)\1|b`, 'b', [undefined]],
] as const)('the groups of %s in %j keep what earlier turns matched', ([pattern, text, groups]) => {
  expect(pythonRegex(pattern).search(text)!.groups).toEqual(groups);
});

test("where JavaScript's answer may not be Python's, there is none", () => {
  expect(() => pythonRegex(String.raw`(")?x\1`).search('x')).toThrow('took no part');
  expect(() => pythonRegex('(?:(a+)|ab)+$').search('aab')!.groups).toThrow('an earlier turn');
});
