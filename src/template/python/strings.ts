// Python's string operations, where JavaScript's own differ. Positions and lengths count code points.
import { valueError } from './errors.ts';
import { checkSize } from './limits.ts';

/** What Python calls whitespace, as the inside of a character class. */
export const WHITESPACE = '\\t-\\r\\x1c- \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000';
const SPACE = new RegExp(`[${WHITESPACE}]`);
const WORD = new RegExp(`[^${WHITESPACE}]+`, 'g');
const LINE_END = /\r\n|[\n-\r\x1c-\x1e\x85\u2028\u2029]/g;
const LONG_TEXT = 1 << 20;
const OTHER_LINE_END = /[\v-\r\x1c-\x1e\x85\u2028\u2029]/;
const DIGRAPH_TITLES = ['ǅ', 'ǈ', 'ǋ', 'ǲ'];
const SURROGATE = /[\ud800-\udfff]/;

/** A loop may index the same text at every turn. */
let lastSplit: { text: string; points: string | readonly string[] } = { text: '', points: '' };

/** Something to index by code point: the text itself where that is the same thing. */
export function codePoints(text: string): string | readonly string[] {
  if (text !== lastSplit.text) lastSplit = { text, points: SURROGATE.test(text) ? Array.from(text) : text };
  return lastSplit.points;
}

export function textLength(text: string): number {
  // Long text is counted in place, since a list of its characters would take many times its size.
  if (text.length < LONG_TEXT || text === lastSplit.text) return codePoints(text).length;
  let length = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xffff ? 2 : 1) length++;
  return length;
}

/** `text[start:end]` */
export function sliceText(text: string, start?: number, end?: number): string {
  const part = codePoints(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

/** `strip`, `lstrip` and `rstrip`. Without `characters`, whitespace is stripped. */
export function stripText(text: string, characters?: string, side: 'both' | 'left' | 'right' = 'both'): string {
  const points = codePoints(text);
  const unwanted = characters === undefined ? undefined : new Set(characters);
  const strips = (index: number): boolean => unwanted?.has(points[index]!) ?? SPACE.test(points[index]!);
  let [start, end] = [0, points.length];
  while (side !== 'right' && start < end && strips(start)) start++;
  while (side !== 'left' && start < end && strips(end - 1)) end--;
  return sliceText(text, start, end);
}

/** `split`. Without a separator, runs of whitespace separate. A negative `limit` is no limit. */
export function splitText(text: string, separator?: string, limit = -1): string[] {
  if (separator === '') throw valueError('the separator is empty');
  if (separator !== undefined) {
    const parts = text.split(separator);
    return limit < 0 || parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(separator)];
  }
  const words = [...text.matchAll(WORD)];
  if (limit < 0 || words.length <= limit) return words.map(([word]) => word);
  return [...words.slice(0, limit).map(([word]) => word), text.slice(words[limit]!.index)];
}

/** `rsplit` */
export function splitTextFromRight(text: string, separator?: string, limit = -1): string[] {
  return splitText(reverseText(text), separator && reverseText(separator), limit)
    .map(reverseText)
    .toReversed();
}

export function reverseText(text: string): string {
  return Array.from(text).toReversed().join('');
}

export function splitLines(text: string, keepEnds = false): string[] {
  // A command's output can have millions of lines, and `split` makes their list at its final size.
  if (!keepEnds && !OTHER_LINE_END.test(text)) {
    const parts = text.split('\n');
    if (parts.at(-1) === '') parts.pop();
    return parts;
  }
  const lines: string[] = [];
  let start = 0;
  for (const { 0: ending, index } of text.matchAll(LINE_END)) {
    lines.push(text.slice(start, keepEnds ? index + ending.length : index));
    start = index + ending.length;
  }
  if (start < text.length) lines.push(text.slice(start));
  return lines;
}

/** `replace`. A negative `limit` is no limit. */
export function replaceText(text: string, old: string, replacement: string, limit = -1): string {
  const parts = old === '' ? ['', ...Array.from(text), ''] : text.split(old);
  if (limit < 0 || limit >= parts.length) return parts.join(replacement);
  return [parts.slice(0, limit + 1).join(replacement), ...parts.slice(limit + 1)].join(old);
}

export function repeatText(text: string, count: number): string {
  if (count <= 0 || text === '') return '';
  checkSize(text.length * count);
  return text.repeat(count);
}

export function centerText(text: string, width: number, fill = ' '): string {
  const missing = width - textLength(text);
  if (missing <= 0) return text;
  // Python puts an odd character on the left only when the width is odd.
  const left = Math.floor(missing / 2) + (missing & width & 1);
  return repeatText(fill, left) + text + repeatText(fill, missing - left);
}

export function capitalizeText(text: string): string {
  const [first = ''] = text;
  const [initial = '', ...expansion] =
    DIGRAPH_TITLES.find((title) => title.toLowerCase() === first.toLowerCase()) ?? first.toUpperCase();
  return initial + expansion.join('').toLowerCase() + text.toLowerCase().slice(first.toLowerCase().length);
}

/** `str.title`, which starts a word after every character that has no case. */
export function titleText(text: string): string {
  return text.replace(/\p{Cased}+/gu, capitalizeText);
}

export function isLowerText(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpperText(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}
