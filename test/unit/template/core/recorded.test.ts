// Answers recorded from ansible-core 2.20.3, as Python prints them. The first line of each file holds its variables.
// generated.jsonl samples random templates, and corners.jsonl has odd ones. Both leave out what docs/from-ansible.md
// lists as different.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { repr } from '../../../../src/values/print.ts';
import { failure, setUp, template, yaml } from './harness.ts';

describe.each(['corners.jsonl', 'generated.jsonl'])('%s', (name) => {
  const lines = readFileSync(join(import.meta.dirname, 'fixtures', name), 'utf8')
    .trim()
    .split('\n');
  const vars = yaml(JSON.parse(lines[0]!));
  /** An answer of null is an error, and then the third item says whether it is about something undefined. */
  const cases = lines.slice(1).map((line) => JSON.parse(line) as [string, string | null, boolean?]);

  test.each(cases)('%j', (source, answer, isUndefined?) => {
    const render = () => setUp({ vars }).templar.render(template(source));
    if (answer === null) expect(failure(render).code === 'undefined-variable').toBe(isUndefined);
    else expect(repr(render())).toBe(answer);
  });
});
