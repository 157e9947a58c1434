import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repr } from '../../../src/values/print.ts';
import { parseYamlDocuments } from '../../../src/values/yaml/load.ts';
import { readSimpleDocuments } from '../../../src/values/yaml/simple.ts';

const TEXT = `# note
---
name: web one # note
'it''s': "a: b"
ports: [80, { to: 4.5, by: 'x' }, []]
empty:
rules:
- - yes
  - -x
-   url: http://a/b#c
    day: 2020-01-02
-
  script: |-
    one

      two
  folded: >
    a
    b
---
- ~
`;

const byLibrary = (text: string): string => repr(parseYamlDocuments({ path: 'a.yml', text }));

test('everyday YAML needs no library', () => {
  expect(repr(readSimpleDocuments(TEXT)!)).toBe(byLibrary(TEXT));
});

test('whatever it reads of a damaged text, the library reads too and alike', () => {
  const insertion = fc.constantFrom(...'| |  |\n|\n  |#| #|:|: |- |x|,|]|\'|"|&a |\n---\n|\t|<<: '.split('|'));
  const edit = fc.tuple(fc.nat(TEXT.length), fc.nat(2), insertion);
  const agrees = fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), (edits) => {
    const text = edits.reduce((so, [at, cut, added]) => so.slice(0, at) + added + so.slice(at + cut), TEXT);
    const read = readSimpleDocuments(text);
    if (read) expect(repr(read)).toBe(byLibrary(text));
  });
  fc.assert(agrees, { seed: 1, numRuns: Number(process.env.YAML_CASES ?? 1000) });
});
