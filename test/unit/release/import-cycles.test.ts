import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';

test.each([
  ['values', "import { a } from './a.ts';\nexport const b = (): unknown => a;"],
  ['types', "import type { A } from './a.ts';\nexport const b = (value?: A): unknown => value;"],
])('the linter refuses a cycle that is closed by an import of %s', async (_, second) => {
  const project = scratchProject({
    '.oxlintrc.json': fs.readFileSync('.oxlintrc.json', 'utf8'),
    'src/cli/a.ts': "import { b } from './b.ts';\nexport type A = string;\nexport const a = (): unknown => b;",
    'src/cli/b.ts': second,
  });
  const { status, stdout } = await project.run([path.resolve('node_modules/.bin/oxlint'), 'src']);
  expect([status, stdout]).toEqual([1, expect.stringContaining('no-cycle')]);
});

test('the linter refuses a command that imports the declaration which loads it', async () => {
  const project = scratchProject({
    '.oxlintrc.json': fs.readFileSync('.oxlintrc.json', 'utf8'),
    'src/cli/commands/a.ts': "export type Flags = string;\nexport const load = (): unknown => import('../a.ts');",
    'src/cli/a.ts': "import type { Flags } from './commands/a.ts';\nexport const flags: Flags = '';",
  });
  const { status, stdout } = await project.run([path.resolve('node_modules/.bin/oxlint'), 'src']);
  expect([status, stdout]).toEqual([1, expect.stringContaining('no-restricted-imports')]);
});
