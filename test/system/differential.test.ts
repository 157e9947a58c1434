import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runProgram } from '../support/process.ts';

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

test('generated file tasks differ from Ansible only as is known', async () => {
  const command = [here('../../node_modules/.bin/jiti'), here('../differential/main.ts')];
  const { status, stdout, stderr } = await runProgram([
    ...command,
    'file',
    'copy',
    'lineinfile',
    '--local',
    '--cases',
    '8',
  ]);
  expect(stdout + stderr).toMatch(/^[1-9]\d* cases alike, \d+ with known differences only, 0 with others\n$/);
  expect(status).toBe(0);
});
