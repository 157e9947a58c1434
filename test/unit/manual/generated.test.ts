import { expect, test } from 'vitest';
import { generatedPages } from '../../../scripts/docs/pages.ts';
import { ownFiles, readOwnFile } from '../../support/manual.ts';

test('the generated pages are up to date; if not, run "npm run docs"', async () => {
  const pages = await generatedPages();
  expect(ownFiles('docs/generated', '.md').filter((name) => !pages.has(name))).toEqual([]);
  for (const [name, text] of pages) expect.soft(readOwnFile(name), name).toBe(text);
});
