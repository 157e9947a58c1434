import { describe, expect, test } from 'vitest';
import { ParseError } from '../../../src/errors/error.ts';
import { locate } from '../../../src/errors/source.ts';
import { Encrypted, Template } from '../../../src/values/markers.ts';
import { keySpan, valueSpan } from '../../../src/values/positions.ts';
import { repr } from '../../../src/values/print.ts';
import { parseYaml, parseYamlDocuments } from '../../../src/values/yaml/load.ts';

const read = (text, options = {}) => parseYaml({ path: 'test.yml', text }, options);
const textAt = (span) => span.file.text.slice(span.start, span.end);

function failure(text, secret = false) {
  try {
    parseYaml({ path: 'test.yml', text, secret });
  } catch (error) {
    expect(error).toBeInstanceOf(ParseError);
    return { ...error, message: error.message, line: locate(error.at).line };
  }
  throw new Error('It was accepted');
}

test.each([
  ['[yes, No, ON, off, y, n, yEs]', "[True, False, True, False, 'y', 'n', 'yEs']"],
  ['[~, null, None, ""]', "[None, None, 'None', '']"],
  ['[0644, 0o644, 089, 0x1F, -0b11, 1_000, 1:30, 0:30]', "[420, '0o644', '089', 31, -3, 1000, 90, '0:30']"],
  [
    '[1.0, 1., .5, -.5, 1e3, 1.0e+3, ., e3, -.inf, 1:30.5]',
    "[1.0, 1.0, 0.5, '-.5', '1e3', 1000.0, '.', 'e3', -inf, 90.5]",
  ],
  ['a: 12345678901234567890', "{'a': 12345678901234567890}"],
  ['[2024-01-02, 2024-1-2]', "[datetime.date(2024, 1, 2), '2024-1-2']"],
  ['{b: 1, 10: 1, 2: 1, "3": 1, __proto__: 1}', "{'b': 1, 10: 1, 2: 1, '3': 1, '__proto__': 1}"],
  ['[!!str 5, !!int "7", !!float 1, !!bool YeS, !unsafe "5"]', "['5', 7, 1.0, True, 5]"],
  ['!!binary aGk=', "b'hi'"],
  ['!!omap [a: 1, b: 2]', "[('a', 1), ('b', 2)]"],
  ['- &x {a: 1, b: 2}\n- {c: 0, <<: *x, b: 3}', "[{'a': 1, 'b': 2}, {'a': 1, 'b': 3, 'c': 0}]"],
  ['{<<: [{a: 1}, {a: 2, b: 2}]}', "{'a': 1, 'b': 2}"],
  ['<<: {a: 1}\n<<: {a: 2}\n"<<": 3', "{'a': 2, '<<': 3}"],
  ['a:\n  b: "x\ny"\n  c: [1,\n2]', "{'a': {'b': 'x y', 'c': [1, 2]}}"],
  ['a: "x"# note\nb: [-, {c: -}]', "{'a': 'x', 'b': ['-', {'c': '-'}]}"],
  ['a: |\n  x', "{'a': 'x'}"],
  ['a: |\n  x\n  ', "{'a': 'x\\n'}"],
  ['{\n\t"a": 1e3,\n\t"b": "\\ud83d\\ude00"\n}', "{'a': 1000.0, 'b': '😀'}"],
  ['# nothing\n', 'None'],
  ['', 'None'],
])('%j is %s', (text, expected) => {
  expect(repr(read(text))).toBe(expected);
});

describe('a file as people save it', () => {
  const clean = '- ключ: |\n    один\n\n    二\n  b: "x\n    y"\n  c: >\n    p\n    q\n  d: 1\n';
  test.each([
    ['with a byte order mark', `\uFEFF${clean}`],
    ['with CRLF', clean.replaceAll('\n', '\r\n')],
    ['with CR', clean.replaceAll('\n', '\r')],
    ['with no final newline', clean.trimEnd()],
  ])('%s', (_, text) => {
    const value = read(text);
    expect(repr(value)).toBe("[{'ключ': 'один\\n\\n二\\n', 'b': 'x y', 'c': 'p q\\n', 'd': 1}]");
    expect(textAt(keySpan(value[0], 'd'))).toBe('d');
  });
});

test.each([
  ['YAML', 'a: "{{ x }}"\nb: !unsafe ["{{ x }}"]\nc: !vault sealed\n"{{ k }}": 1'],
  [
    'JSON',
    '{"a": "{{ x }}",\n"b": [{"__ansible_unsafe": "{{ x }}"}],\n"c": {"__ansible_vault": "sealed"}, "{{ k }}": 1}',
  ],
])("in %s only the author's text is a template, and a vault is opened once, on use", (_, text) => {
  const opened = [];
  const dict = read(text, {
    authored: true,
    openVault: (envelope, at) => {
      const count = opened.push([envelope, locate(at).line]);
      return () => `${count}`;
    },
  });
  expect(dict.get('a')).toBeInstanceOf(Template);
  expect(textAt(dict.get('a').at)).toBe('"{{ x }}"');
  expect(dict.get('b')).toEqual(['{{ x }}']);
  expect(dict.keys()[3]).toBeInstanceOf(Template);
  expect(dict.get('c')).toBeInstanceOf(Encrypted);
  expect(opened).toEqual([]);
  expect([dict.get('c').open(), dict.get('c').open(), opened]).toEqual(['1', '1', [['sealed', 3]]]);
  expect(read(text).get('a')).toBe('{{ x }}');
});

test('members know where they were written, merged ones and those of JSON too', () => {
  const dict = read('base: &base\n  port: 80\n  user: a\nsite:\n  <<: *base\n  user: b\nlist: [p, q]');
  expect(locate(valueSpan(dict.get('site'), 'port')!)).toEqual({ line: 2, column: 9 });
  expect(locate(keySpan(dict.get('site'), 'user')!)).toEqual({ line: 6, column: 3 });
  expect(textAt(valueSpan(dict.get('list'), 1))).toBe('q');
  expect(valueSpan(dict, 'absent')).toBeUndefined();
  expect(textAt(valueSpan(read('{"a": [1, {"b": 2.50}]}').get('a')[1], 'b'))).toBe('2.50');
});

test('the last of two equal keys wins, with a warning', () => {
  const warnings = [];
  expect(repr(read('a: 1\nb: 2\na: 3', { warn: (warning) => warnings.push(warning) }))).toBe("{'a': 3, 'b': 2}");
  expect(warnings.map(({ code, at }) => [code, locate(at).line])).toEqual([['duplicate-key', 3]]);
});

test('documents are read one by one, as YAML', () => {
  expect(repr(parseYamlDocuments({ path: 'x', text: '[1e3]\n---\n---\na: 1\n' }))).toBe("[['1e3'], None, {'a': 1}]");
});

test.each([
  ['a: 1\nb: {{ x }}', 2, /must be quoted/],
  ['a: 1\nb: {{ x }}/bin', 2, /must be quoted/],
  ['a:\n\tb: 1', 2, /spaces/],
  ['a: 1\nb: c: d', 2, /contains ": "/],
  ['a: 1\nb: "x" in y', 2, /quote the whole/],
  ['a: "C:\\dir"', 1, /backslash/],
  ['a: 1\nb:\u00a02\nc: 3', 2, /ordinary space/],
  ['```yaml\na: 1\n```', 1, /closes it/],
  ['a: *.conf', 1, /in quotes/],
  ['a: !ref x', 1, /!vault/],
  ['a: 1\n---\nb: 2', 2, /file of its own/],
  ['a:\n    b: 1\n  c: 2', 3, /indented/],
  ['a: 1\nb: \x1b[0m', 2, /escape/],
])('%j is refused on line %i', (text, line, hint) => {
  expect(failure(text)).toMatchObject({ code: 'invalid-yaml', line, hint: expect.stringMatching(hint) });
});

test.each(['a: 1\nb: "x\nc: 2\nd: 3\n', 'a: [1]\nb: [1, [2],\n  3\n'])('%j is refused where it is opened', (text) => {
  expect(failure(text)).toMatchObject({ line: 2, message: expect.stringMatching(/never closed/) });
});

test('an error in a vault does not quote it', () => {
  expect(failure('password: *hunter2').message).toContain('hunter2');
  expect(failure('password: *hunter2', true).message).not.toContain('hunter2');
  expect(failure('password: !hunter2', true).message).not.toContain('hunter2');
});

test('a file of too many values is refused before it is parsed, but one long value is read', () => {
  expect(failure(`a: [${'[],'.repeat(2_000_000)}]`).message).toContain('more than 2000000 keys, items and values');
  expect(read(`|-\n ${'-[a]'.repeat(600_000)}`)).toHaveLength(2_400_000);
});

test('aliases and nesting have limits, far above real use', () => {
  const chain = (count, item) => Array.from({ length: count }, (_, n) => `- &a${n + 1} [${item(`*a${n}`)}]`).join('\n');
  expect(read(`- &a {x: 1}\n${'- *a\n'.repeat(2000)}`)).toHaveLength(2001);
  expect(failure(`- &a0 x\n${chain(12, (alias) => `${alias}, `.repeat(9))}`).code).toBe('too-large');
  expect(failure(`- &a0 x\n${chain(300, (alias) => alias)}`).code).toBe('too-deep');
  expect(failure('['.repeat(100_000)).code).toBe('too-deep');
  expect(failure('- '.repeat(100_000)).code).toBe('too-deep');
  expect(failure('&a [*a]').message).toMatch(/its own anchor/);
});
