// The recorded template cases, in this process. test/conformance runs the same ones through the command line.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { authored } from '../../../src/values/markers.ts';
import { failure, setUp, yaml } from './core/harness.ts';

interface Case {
  id: string;
  vars?: string;
  value?: string;
  file?: string;
  expect: string;
}

const CASES = join(import.meta.dirname, '../../conformance/cases/templates');
const MAGIC = yaml('{ inventory_hostname: a, groups: { all: [a] }, hostvars: { a: { inventory_hostname: a } } }');
const folder = mkdtempSync(join(tmpdir(), 'runner-cases-'));
afterAll(() => rmSync(folder, { recursive: true }));

function outcome({ id, vars = '', value, file }: Case) {
  if (file !== undefined) writeFileSync(join(folder, `${id}.j2`), file);
  const stored = yaml(vars).set('case_value', authored(value ?? `{{ lookup('template', '${id}.j2') }}`));
  for (const [name, magic] of MAGIC) stored.set(name, magic);
  return setUp({ vars: stored, searchPath: [folder] }).render('{{ case_value | to_json }}');
}

describe.each(readdirSync(CASES))('%s', (name) => {
  const lines = readFileSync(join(CASES, name), 'utf8').trim().split('\n');
  test.each(lines.map((line) => JSON.parse(line) as Case))('$id', (one) => {
    if (one.expect === 'error') expect(failure(() => outcome(one)).message).not.toBe('');
    else expect(outcome(one)).toBe(one.expect);
  });
});
