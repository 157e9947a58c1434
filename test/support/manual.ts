// The fenced examples of README.md and docs/. test/unit/manual/every-example.test.ts fails if one has no test.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export interface Example {
  readonly page: string;
  /** `page:line` */
  readonly place: string;
  readonly language: string;
  readonly text: string;
  /** The name that a comment on its first line gives it, as `# site.yml` does. */
  readonly file: string | undefined;
}

export function readOwnFile(name: string): string {
  return fs.readFileSync(path.join(ROOT, name), 'utf8');
}

export function ownFiles(folder: string, extension: string): string[] {
  const names = fs.readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' });
  return names.filter((name) => name.endsWith(extension)).map((name) => `${folder}/${name}`);
}

export function examplesIn(page: string, markdown: string): Example[] {
  return Array.from(markdown.matchAll(/^( *)(```+|~~~+)(\w*).*\n([^]*?)^ *\2$/gm), (match) => {
    const [, indent, , language = '', body = ''] = match;
    const text = body.replaceAll(new RegExp(`^${indent}`, 'gm'), '');
    const line = markdown.slice(0, match.index).split('\n').length;
    return { page, place: `${page}:${line}`, language, text, file: /^(?:\/\/|#) ([\w/.-]+\.\w+)\n/.exec(text)?.[1] };
  });
}

export const PAGES = ['README.md', ...ownFiles('docs', '.md')];
// The code on the pages of docs/generated is the compiler's own output.
export const EXAMPLES = PAGES.flatMap((page) =>
  page.startsWith('docs/generated/') ? [] : examplesIn(page, readOwnFile(page)),
);

/** The text of the one example on the page that has the phrase. Write both as literals, so that the call is found. */
export function example(page: string, phrase: string): string {
  const found = EXAMPLES.filter((one) => one.page === page && one.text.includes(phrase));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} examples with "${phrase}"`);
  return found[0]!.text;
}

/** The examples on these pages that start with the name of their file. */
export function filesOn(...pages: string[]): Record<string, string> {
  return Object.fromEntries(
    EXAMPLES.flatMap(({ page, file, text }) => (pages.includes(page) && file ? [[file, text]] : [])),
  );
}
