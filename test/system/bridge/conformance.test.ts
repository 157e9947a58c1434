import path from 'node:path';
import { test } from 'vitest';
import { findCases, runPlaybookCase } from '../../conformance/cases.ts';
import { RUNNER } from '../../support/process.ts';
import { VERSIONS, withAnsible } from './support.ts';

const folder = path.join(import.meta.dirname, '../../conformance/cases/playbooks/bridge');
const cases = [...new Set([...VERSIONS, '2.22' as const])].flatMap((version) =>
  findCases(folder).map((file) => [path.basename(file), version] as const),
);

test.concurrent.for(cases)('%s with ansible-core %s', async ([name, version], { expect }) => {
  const tool = ['env', `PATH=${withAnsible(version).env.PATH}`, ...RUNNER, 'play'];
  const { actual, expected, stderr } = await runPlaybookCase(tool, path.join(folder, name));
  expect(actual, stderr).toBe(expected);
});
