import path from 'node:path';
import { test } from 'vitest';
import { RUNNER } from '../support/process.ts';
import { findCases, runPlaybookCase } from './cases.ts';

const folder = path.join(import.meta.dirname, 'cases/playbooks');

// The bridge's cases need Python and Ansible, and some others root, so they belong to the system tests.
const names = findCases(folder)
  .map((file) => path.relative(folder, file))
  .filter((name) => !/^(bridge|root)\//.test(name));

test.concurrent.for(names)('%s', async (name, { expect }) => {
  const { actual, expected, stderr } = await runPlaybookCase([...RUNNER, 'play'], path.join(folder, name));
  expect(actual, stderr).toBe(expected);
});
