// HTML's character references.
import { valueError } from '../python/errors.ts';

/** In order, from U+00A0. */
const LATIN_1 = `nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute
  micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil
  Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute
  Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute
  icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml`;

/** These need no semicolon, and so count at the start of a longer word. */
const LEGACY = new Map([
  ...LATIN_1.split(/\s+/).map((name, index) => [name, String.fromCharCode(0xa0 + index)] as const),
  ...Object.entries({
    amp: '&',
    lt: '<',
    gt: '>',
    quot: '"',
    AMP: '&',
    LT: '<',
    GT: '>',
    QUOT: '"',
    COPY: '©',
    REG: '®',
  }),
]);
const LEGACY_START = new RegExp(`^(?:${[...LEGACY.keys()].join('|')})`);

const NAMED = new Map([
  ...LEGACY,
  ...Object.entries({ apos: "'", trade: '™', euro: '€', ndash: '–', mdash: '—', hellip: '…', bull: '•' }),
  ...Object.entries({ lsquo: '‘', rsquo: '’', ldquo: '“', rdquo: '”', larr: '←', rarr: '→' }),
]);

/** HTML reads the numbers from 128 to 159 as Windows-1252. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

export function decodeEntities(text: string): string {
  return text.replace(
    /&(?:#(\d+|x[\da-f]+);?|([a-z][a-z\d]+)(;?))/gi,
    (whole, number?: string, name = '', end = '') => {
      if (number !== undefined) return numbered(Number(`0${number}`));
      return end ? (NAMED.get(name as string) ?? refuse(whole)) : withoutSemicolon(name as string);
    },
  );
}

function numbered(code: number): string {
  if (code === 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return '\ufffd';
  return WINDOWS_1252[code - 0x80] ?? String.fromCodePoint(code);
}

function withoutSemicolon(word: string): string {
  const name = LEGACY_START.exec(word)?.[0];
  return name === undefined ? `&${word}` : LEGACY.get(name) + word.slice(name.length);
}

/** HTML has over two thousand names, so one that is not known here cannot be taken for plain text. */
function refuse(reference: string): never {
  throw valueError(
    `runner does not know the HTML entity ${reference}`,
    'Put the character in its place with "replace".',
  );
}
