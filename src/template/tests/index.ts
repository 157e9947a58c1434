// Every test that comes with runner. A new file adds its table here.
import type { Filters } from '../filters/define.ts';
import { remembered } from '../remembered.ts';
import { comparisonTests } from './comparisons.ts';
import { fileTests } from './files.ts';
import { networkTests } from './network.ts';
import { resultTests } from './results.ts';
import { typeTests } from './types.ts';
import { versionTests } from './versions.ts';

export const tests: Filters = {
  ...comparisonTests,
  ...remembered(fileTests),
  ...networkTests,
  ...resultTests,
  ...typeTests,
  ...versionTests,
};
