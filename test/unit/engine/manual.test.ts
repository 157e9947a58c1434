import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';

const root = new URL('../../../', import.meta.url);
const read = (name: string) => readFileSync(new URL(name, root), 'utf8');

test("the manual's looping block runs", async () => {
  const example = /```yaml\n(.*?)```/s.exec(read('docs/playbooks.md'))![1]!;
  const run = (await scratchProject({ 'site.yml': example }).play()).succeeded();
  expect(run.recap.a).toMatchObject({ changed: 4, rescued: 0 });
});

test('every link between the pages leads to a file', () => {
  const docs = readdirSync(new URL('docs', root), { recursive: true, encoding: 'utf8' });
  const pages = ['README.md', ...docs.filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
  const links = pages.flatMap((page) =>
    Array.from(
      read(page).matchAll(/\]\(([\w./-]+\.\w+|LICENSE)(#[\w-]+)?\)/g),
      ([, to]) => new URL(to!, new URL(page, root)),
    ),
  );
  expect(links.length).toBeGreaterThan(20);
  expect(links.filter((link) => !existsSync(link)).map(String)).toEqual([]);
});
