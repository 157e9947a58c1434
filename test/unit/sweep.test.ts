import { expect, test } from 'vitest';
import { withoutCase } from '../bench/sweep-cases.ts';

test('test/bench/sweep times every built-in module, filter and lookup, or says why not', () => {
  expect(withoutCase()).toEqual([]);
});
