// Backslash escapes, as Python reads and writes them in strings.

const ESCAPE = /\\(?:[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[^])/g;
const SHORT_ESCAPES = new Map(Array.from('\\\'"abfnrtv', (letter, index) => [letter, '\\\'"\x07\b\f\n\r\t\v'[index]!]));

/** What one backslash escape stands for in a Python string, or undefined if Python would not take it for one. */
export function readEscape(escape: string): string | undefined {
  const body = escape.slice(1);
  const code = /^[0-7]/.test(body) ? parseInt(body, 8) : parseInt(body.slice(1), 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : SHORT_ESCAPES.get(body);
}

/** The text with its escapes read. An unknown one such as `\d` stays, but `refuse` hears of a broken `\x`, `\u` or `\N`. */
export function unescapeText(text: string, refuse: (escape: string) => never): string {
  return text.replace(ESCAPE, (escape) => {
    if (escape === '\\\n') return '';
    return readEscape(escape) ?? (/^\\[xuUN]/.test(escape) ? refuse(escape) : escape);
  });
}

/** One character as `\x1b`, `\u20ac` or `\U0001f600`. */
export function escapeCharacter(character: string): string {
  const code = character.codePointAt(0)!;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${letter}${code.toString(16).padStart(width, '0')}`;
}

/** One character as it stands for itself anywhere in a JavaScript pattern with the `u` flag. */
export function literalInPattern(character: string): string {
  return /\w/.test(character) ? character : `\\u{${character.codePointAt(0)!.toString(16)}}`;
}
