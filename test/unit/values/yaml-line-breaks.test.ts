// Generated scalars with every kind of line break, each with what libyaml 0.2 made of it.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseJson, toJson } from '../../../src/values/json.ts';
import { toYaml } from '../../../src/values/yaml/dump.ts';
import { parseYaml } from '../../../src/values/yaml/load.ts';

function recorded(name: string) {
  const lines = readFileSync(new URL(`fixtures/${name}.jsonl`, import.meta.url), 'utf8').trim();
  return lines.split('\n').map((line) => JSON.parse(line));
}

test('they are read as libyaml reads them', () => {
  const cases = recorded('line-breaks-read');
  expect(cases.map(([text]) => [text, JSON.parse(toJson(parseYaml({ path: 'a.yml', text })))])).toEqual(cases);
});

test('they are written as libyaml writes them', () => {
  const cases = recorded('line-breaks-written');
  const write = ([value, style]) => toYaml(parseJson(JSON.stringify(value)), { scalarStyle: style ?? '' });
  expect(cases.map(([given]) => [given, write(given)])).toEqual(cases);
});
