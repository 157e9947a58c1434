import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { decodeText, encodeText } from '../../../src/text/encodings.ts';
import { fnmatch, glob } from '../../../src/text/glob.ts';
import { quoteWord, splitWords } from '../../../src/text/words.ts';
import { ProjectFolder } from '../../support/folder.ts';

test.for([
  [`a "b c"d 'e\\f' ''`, ['a', 'b cd', 'e\\f', '']],
  [String.raw`"\$x \" \\" \ y $'z'`, ['\\$x " \\', ' y', '$z']],
  ['a#b # c', ['a#b', '#', 'c']],
] as const)('splits %s', ([text, words]) => {
  expect(splitWords(text)).toEqual(words);
});

test('a comment ends at its line, and an open quote is an error', () => {
  expect(splitWords('a#b\n"#c" # d', { comments: true })).toEqual(['a', '#c']);
  expect(() => splitWords('"a')).toThrow('no closing quotation mark');
  expect(() => splitWords('a\\')).toThrow('final backslash');
});

test('quoted words split back into themselves', () => {
  const property = fc.property(fc.array(fc.string()), (words) => {
    expect(splitWords(words.map(quoteWord).join(' '), { comments: true })).toEqual(words);
  });
  fc.assert(property, { seed: 1 });
});

test('any bytes survive being read as text', () => {
  const property = fc.property(fc.uint8Array({ maxLength: 40 }), (bytes) => {
    expect(encodeText(decodeText(Buffer.from(bytes)))).toEqual(Buffer.from(bytes));
  });
  fc.assert(property, { seed: 1 });
});

test.for([
  ['.a/b', '*', true],
  ['web1', 'web[0-9]', true],
  ['web1', 'web[!0-9]', false],
  ['a', '{a,b}', false],
  ['A', 'a', false],
  [']', '[]]', true],
  ['[!]', '[!]', true],
  ['a'.repeat(200), `${'*a'.repeat(30)}b`, false],
] as const)('fnmatch(%s, %s) is %s', ([name, pattern, matches]) => {
  expect(fnmatch(name, pattern)).toBe(matches);
});

test('glob goes a folder at a time and passes over hidden names', () => {
  const folder = new ProjectFolder({ 'd/b.yml': '', 'd/a.yml': '', 'd/.c.yml': '', 'd/e/f.yml': '' });
  onTestFinished(() => folder.remove());
  const found = (pattern: string) => glob(`${folder.dir}/${pattern}`).map((path) => path.slice(folder.dir.length + 1));
  expect(['d/*.yml', 'd/.*', '*/*/', 'd/**/*.yml', 'd/none'].map(found)).toEqual([
    ['d/a.yml', 'd/b.yml'],
    ['d/.c.yml'],
    ['d/e/'],
    ['d/e/f.yml'],
    [],
  ]);
});
