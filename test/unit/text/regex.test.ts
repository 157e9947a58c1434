import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RunnerError } from '../../../src/errors/error.ts';
import { escapeRegex, pythonRegex, type RegexMatch } from '../../../src/text/regex.ts';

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
  ['(a*|b)+', 'ab', ['a', '', 'b', '']],
  [String.raw`(")?x\1`, 'x "x"', ['"x"']],
  ['(<)?a(?(1)>|;)', '<a> a; a>', ['<a>', 'a;']],
  ['(?i)i', 'ıİI', ['ı', 'İ', 'I']],
  [String.raw`(?i)(é)\1`, 'éÉ', ['éÉ']],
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
  ['(?<=a+)b', 'fixed width'],
  ['(?(2)a)(b)', 'invalid group reference'],
  ['('.repeat(5000), 'nested'],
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
  ['(?:(a+)|ab)+$', 'aab', ['a']],
  ['(?:(a)|(b?))*c', 'abc', ['a', '']],
  ['(b?)?a', 'a', ['']],
  ['(?:(x)|b)+', 'bbb', [undefined]],
  [String.raw`(a)\1|b`, 'b', [undefined]],
] as const)('the groups of %s in %j keep what earlier turns matched', ([pattern, text, groups]) => {
  expect(pythonRegex(pattern).search(text)!.groups).toEqual(groups);
});

test('generated patterns give the matches that Python 3.14 gave', () => {
  const shown = (match: RegexMatch | undefined) => match && [match.start, match.text, ...match.groups];
  function answer(pattern: string, text: string): unknown {
    try {
      return [pythonRegex(pattern).findAll(text).map(shown), shown(pythonRegex(pattern).fullMatch(text))];
    } catch (error) {
      if (error instanceof RunnerError) return 'error';
      throw error;
    }
  }
  const lines = readFileSync(join(import.meta.dirname, 'fixtures/regex.jsonl'), 'utf8')
    .trimEnd()
    .split('\n');
  const given = lines.map((line) => {
    const [pattern, text] = JSON.parse(line) as [string, string];
    return JSON.stringify([pattern, text, answer(pattern, text)]);
  });
  expect(given).toEqual(lines);
});

test.for(['(a*|b)+$', '(?:(a)|b)*?$', '(?:a|b)*$'])('%s matches a long text', (pattern) => {
  expect(pythonRegex(pattern).match('ab'.repeat(200_000))?.end).toBe(400_000);
});
