// Python's `pprint`. Since 2.19 Ansible wraps only text with it: lists and dicts stay on one line, in their own order.
import { repr, reprString } from '../../values/print.ts';
import { splitLines, textLength } from '../python/strings.ts';
import { type Filters, simple } from './define.ts';

const WIDTH = 80;

/** Adjacent string literals in parentheses, cut at line ends and then between words. */
function layOut(text: string): string {
  if (textLength(reprString(text)) <= WIDTH) return reprString(text);
  const pieces = splitLines(text, true).flatMap((line, row, lines) => {
    const filled: string[] = [];
    line.match(/\S+\s*|\s+/g)!.forEach((word, index, words) => {
      const isLast = row === lines.length - 1 && index === words.length - 1;
      const fits = index > 0 && textLength(reprString(filled.at(-1) + word)) <= WIDTH - (isLast ? 2 : 1);
      filled.push(fits ? filled.pop() + word : word);
    });
    return filled;
  });
  return pieces.length === 1 ? reprString(text) : `(${pieces.map(reprString).join('\n ')})`;
}

export const pprintFilters: Filters = {
  pprint: simple((input) => (typeof input === 'string' ? layOut(input) : repr(input))),
};
