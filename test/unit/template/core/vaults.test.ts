import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { RunnerError } from '../../../../src/errors/error.ts';
import { Encrypted } from '../../../../src/values/markers.ts';
import { repr } from '../../../../src/values/print.ts';
import { Dict } from '../../../../src/values/value.ts';
import { setUp, template, yaml } from './harness.ts';

const ENVELOPE = '$ANSIBLE_VAULT;1.1;AES256\n3532\n';
const BLOCK = '!vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3532\n';
const s = new Encrypted(ENVELOPE, () => 'hunter2');
const vars = Dict.of({
  s,
  d: Dict.of({ u: 'me', p: s }),
  l: [s],
  same: template('{{ s }}'),
  longer: template('x{{ s }}'),
  chosen: template("{{ l | select('vault_encrypted') }}"),
  locked: new Encrypted(ENVELOPE, () => expect.unreachable()),
});

test.each([
  ['s | to_yaml', BLOCK],
  ['same | to_yaml', BLOCK],
  ['locked | to_yaml', BLOCK],
  ["s | default('x') | to_yaml", BLOCK],
  ['[s] | to_yaml', `- ${BLOCK}`],
  ['d | to_yaml', `p: ${BLOCK}u: me\n`],
  ["d | combine({'z': 1}) | to_nice_yaml(indent=2)", `p: ${BLOCK}u: me\nz: 1\n`],
  ['longer | to_yaml', 'xhunter2\n'],
  ['s | trim | to_yaml', 'hunter2\n'],
  ['d | to_json | from_json | to_nice_yaml', 'p: hunter2\nu: me\n'],
  ['s is vault_encrypted', true],
  ['same is vault_encrypted', true],
  ['d.p is vault_encrypted', true],
  ["lookup('vars', 's') is vault_encrypted", true],
  ['d is vault_encrypted', false],
  ['longer is vault_encrypted', false],
  ["'hunter2' is vault_encrypted", false],
  ["d | dict2items | selectattr('value', 'vault_encrypted') | map(attribute='key')", ['p']],
  ['chosen[0][:4]', 'hunt'],
  ["['hunter2', s] | sort | map('to_yaml')", ['hunter2\n', BLOCK]],
  ["[{'key': s, 'value': s}] | items2dict | to_yaml", `hunter2: ${BLOCK}`],
])('%s', (expression, answer) => {
  expect(setUp({ vars }).render(`{{ ${expression} }}`)).toEqual(answer);
});

describe.each(['corners.jsonl', 'generated.jsonl'])('with every string vaulted, %s', (name) => {
  const [first, ...cases] = readFileSync(join(import.meta.dirname, 'fixtures', name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  function vaulted(value) {
    if (Array.isArray(value)) return value.map(vaulted);
    if (value instanceof Dict) return new Dict(value.entries().map(([key, member]) => [key, vaulted(member)]));
    return typeof value === 'string' ? new Encrypted(ENVELOPE, () => value) : value;
  }

  function answerTo(source, stored) {
    try {
      return repr(setUp({ vars: stored }).render(source));
    } catch (error) {
      if (error instanceof RunnerError) return null;
      throw error;
    }
  }

  test('has the same answers in a template that names to_yaml', () => {
    const stored = vaulted(yaml(first));
    const differing = cases
      .filter(([source]) => !/to_(nice_)?yaml|^#jinja2/.test(source))
      .map(([source, answer]) => ({ source, answer, given: answerTo(`{# to_yaml +#}${source}`, stored) }))
      .filter(({ answer, given }) => given !== answer);
    expect(differing).toEqual([]);
  });
});
