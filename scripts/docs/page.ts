// What the generated pages have in common.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export function readSource(name: string): string {
  return fs.readFileSync(path.join(ROOT, name), 'utf8');
}

/** `source` tells a reader where to make a change. Empty paragraphs are left out. */
export function page(title: string, source: string, paragraphs: readonly string[]): string {
  return `${[`# ${title}`, `\`npm run docs\` writes this page from ${source}.`, ...paragraphs].filter(Boolean).join('\n\n')}\n`;
}

export function codeList(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(', ');
}
