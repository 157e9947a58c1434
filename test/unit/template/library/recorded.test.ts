// Generated expressions, each with what ansible-core 2.20.3 printed for it, or null where it failed.
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { failure, setUp } from '../core/harness.ts';

const fixtures = new URL('fixtures/', import.meta.url);
const read = (name: string) => readFileSync(new URL(name, fixtures), 'utf8');
const { templar } = setUp({ vars: read('variables.yml') });

process.env.TZ = 'UTC';

describe.for(readdirSync(fixtures).filter((name) => name.endsWith('.jsonl')))('%s', (name) => {
  const cases = read(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as [string, string | null]);
  test.for(cases)('%s', ([expression, printed]) => {
    const evaluate = () => templar.evaluate(`[(${expression}) | default('<undefined>')] | string`);
    if (printed === null) expect(failure(evaluate).code).not.toMatch(/^unknown-(filter|test|lookup)$|syntax/);
    else expect(evaluate()).toBe(`[${printed}]`);
  });
});
