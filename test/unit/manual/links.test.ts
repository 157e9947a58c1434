// Links between pages, and mentions of a page in code, comments and hints.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ownFiles, PAGES, readOwnFile, ROOT } from '../../support/manual.ts';

const withoutExamples = (markdown: string) => markdown.replace(/^ *(```+|~~~+)[^]*?^ *\1$/gm, '');

/** As GitHub makes them: a heading that comes again gets a number. */
function anchorsIn(markdown: string): string[] {
  const slugs = Array.from(withoutExamples(markdown).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\p{L}\d_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

const anchors = new Map([...PAGES, 'CHANGELOG.md'].map((page) => [page, anchorsIn(readOwnFile(page))]));

function resolves(target: string): boolean {
  const [file = '', anchor] = target.split('#');
  return anchor === undefined ? fs.existsSync(path.join(ROOT, file)) : (anchors.get(file) ?? []).includes(anchor);
}

const links = [...anchors.keys()].flatMap((page) => {
  const prose = withoutExamples(readOwnFile(page)).replace(/`[^`\n]*`/g, '');
  return Array.from(prose.matchAll(/\]\((?!\w+:)([^)\s]+)\)/g), ([, to]) => ({
    from: page,
    to: to!.startsWith('#') ? page + to : path.join(path.dirname(page), to!),
  }));
});

test('anchors are made from headings', () => {
  expect(anchorsIn('# `runner a_b`, 2.21\n```\n# no\n```\n## Arg\n## arg\n')).toEqual([
    'runner-a_b-221',
    'arg',
    'arg-1',
  ]);
  expect(['README.md#none', 'docs/none.md', 'README.md#runner'].map(resolves)).toEqual([false, false, true]);
});

test('every link leads to a file, and to a heading if it names one', () => {
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(({ to }) => !resolves(to))).toEqual([]);
});

test('every page that the code mentions exists', () => {
  const folders = ['src', 'modules', 'roles', 'playbooks', 'scripts', 'test', '.ci'];
  // Fixtures are what earlier releases wrote, and this file names pages that must not exist.
  const files = folders
    .flatMap((folder) => ownFiles(folder, ''))
    .filter((name) => !/\/fixtures\/|\/cases\/|\/scratch\/|links\.test/.test(name))
    .filter((name) => fs.lstatSync(path.join(ROOT, name)).isFile());
  const mentions = [...files, 'docs/reference.md'].flatMap((from) =>
    Array.from(readOwnFile(from).matchAll(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g), ([to]) => ({ from, to })),
  );
  expect(mentions.length).toBeGreaterThan(10);
  expect(mentions.filter(({ to }) => !resolves(to))).toEqual([]);
});
