// Which characters Python's `re` takes for equal when it ignores case. JavaScript's `i` differs, as on the Turkish ı and İ.
import type { Bounds } from './syntax.ts';

const LAST_CASED = 0x1e943;
const ASCII_CASES = Array.from({ length: 26 }, (_, index) => [0x41 + index, 0x61 + index]);
let unicodeCases: number[][] | undefined;

/** The lower case of one character, as one character. */
export function lowerCase(character: string, ascii: boolean): string {
  return ascii && character > '\x7f' ? character : String.fromCodePoint(character.toLowerCase().codePointAt(0)!);
}

/** The code points outside a range that are equal to one inside it. */
export function otherCases([first, last]: Bounds, ascii: boolean): number[] {
  const isInside = (code: number): boolean => code >= first && code <= last;
  const classes = ascii ? ASCII_CASES : (unicodeCases ??= findUnicodeCases());
  return classes.filter((codes) => codes.some(isInside)).flatMap((codes) => codes.filter((code) => !isInside(code)));
}

function findUnicodeCases(): number[][] {
  const classes = new Map<string, number[]>();
  for (let code = 0; code <= LAST_CASED; code++) {
    const character = String.fromCodePoint(code);
    if (!/\p{Changes_When_Casemapped}/u.test(character)) continue;
    const key = lowerCase(character, false).toUpperCase();
    classes.set(key, [...(classes.get(key) ?? []), code]);
  }
  return [...classes.values()];
}
