import path from 'node:path';
import { test } from 'vitest';
import { findCases, runPlaybookCase } from '../../conformance/cases.ts';
import { RUNNER } from '../../support/process.ts';

const folder = path.join(import.meta.dirname, '../../conformance/cases/playbooks/root');

test.concurrent.for(findCases(folder).map((file) => path.basename(file)))('%s', async (name, { expect }) => {
  const { actual, expected, stderr } = await runPlaybookCase([...RUNNER, 'play'], path.join(folder, name));
  expect(actual, stderr).toBe(expected);
});
