import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { RUNNER } from '../support/process.ts';
import { findCases, readTemplateCases, runTemplateCases, type Answer } from './cases.ts';

for (const file of findCases(path.join(import.meta.dirname, 'cases/templates'))) {
  describe(path.basename(file), () => {
    const cases = readTemplateCases(file);
    let answers: Answer[] = [];

    beforeAll(async () => {
      answers = await runTemplateCases([...RUNNER, 'play'], cases);
    });

    test.for(cases.map((one, at) => [one.id, one, at] as const))('%s', ([, one, at]) => {
      expect(answers[at]?.actual, answers[at]?.stderr).toBeDefined();
      expect(answers[at]?.actual, one.value ?? one.file).toBe(one.expect);
    });
  });
}
