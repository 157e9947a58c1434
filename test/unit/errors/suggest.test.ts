import { expect, test } from 'vitest';
import { didYouMean } from '../../../src/errors/suggest.ts';

test.for([
  ['wbe', 'web'],
  ['bd', 'db'],
  ['wev', 'web'],
  ['cahce', 'cache'],
  ['bew', undefined],
  ['web', undefined],
] as const)('%s is taken for %s', ([typed, meant]) => {
  expect(didYouMean(typed, ['db', 'web', 'cache'])).toBe(meant && `Did you mean "${meant}"?`);
});
