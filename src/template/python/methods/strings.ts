import type { Arguments } from '../../../values/callable.ts';
import { iterate, truthy } from '../../../values/compare.ts';
import { Dict, Tuple, tuple, type Value } from '../../../values/value.ts';
import { typeError, valueError } from '../errors.ts';
import { expectCount, expectInteger, expectText, optionalText } from '../expect.ts';
import { characterOf } from '../format-numbers.ts';
import { asText } from '../objects.ts';
import { repeatText, sliceText, textLength } from '../strings.ts';
import { encode } from './bytes.ts';
import { type Method, methodTable, plain } from './table.ts';
import * as strings from '../strings.ts';

const ALL_SPACE = new RegExp(`^[${strings.WHITESPACE}]+$`);
/** Digits that cannot be part of a decimal number: raised, lowered and circled ones. */
const OTHER_DIGITS = '\xb2\xb3\xb9\u2070\u2074-\u2079\u2080-\u2089\u2460-\u2468\u24ea';

function matching(pattern: RegExp): Method<string> {
  return plain((text) => pattern.test(text));
}

function stripping(side: 'both' | 'left' | 'right'): Method<string> {
  return (text, args) => strings.stripText(text, optionalText(args.bind('chars?')[0] ?? null), side);
}

function splitting(split: typeof strings.splitText): Method<string> {
  return (text, args) => {
    const [separator = null, limit = -1n] = args.bind('sep?', 'maxsplit?');
    return split(text, optionalText(separator), expectCount(limit));
  };
}

function padding(pad: (text: string, width: number, fill: string) => string): Method<string> {
  return (text, args) => {
    const [width, fill = ' '] = args.bind('width', 'fillchar?');
    if (textLength(expectText(fill)) !== 1) throw typeError('the fill must be one character');
    return pad(text, expectCount(width), expectText(fill));
  };
}

/** The part of a text that a search's `start` and `end` leave. It is undefined if they cross. */
function windowOf(text: string, args: Arguments): { sought: Value; part: string | undefined; offset: number } {
  const [sought, start = null, end = null] = args.bind('sub', 'start?', 'end?');
  if (start === null && end === null) return { sought, part: text, offset: 0 };
  const length = textLength(text);
  const place = (index: number): number => (index < 0 ? Math.max(0, index + length) : index);
  const [offset, stop] = [
    place(expectCount(start ?? 0n)),
    end === null ? length : Math.min(length, place(expectCount(end))),
  ];
  return { sought, part: offset > stop ? undefined : sliceText(text, offset, stop), offset };
}

function finding(direction: 'indexOf' | 'lastIndexOf', mustFind: boolean): Method<string> {
  return (text, args) => {
    const { sought, part, offset } = windowOf(text, args);
    const wanted = expectText(sought);
    const index = part?.[direction](wanted) ?? -1;
    if (index !== -1) return BigInt(offset + textLength(part!.slice(0, index)));
    if (mustFind) throw valueError('the text does not hold what was sought');
    return -1n;
  };
}

function atEdge(edge: 'startsWith' | 'endsWith'): Method<string> {
  return (text, args) => {
    const { sought, part } = windowOf(text, args);
    return (sought instanceof Tuple ? sought : [sought]).some(
      (one) => (part ?? '')[edge](expectText(one)) && part !== undefined,
    );
  };
}

function partitioning(fromRight: boolean): Method<string> {
  return (text, args) => {
    const separator = expectText(args.bind('sep')[0]);
    if (separator === '') throw valueError('the separator is empty');
    const index = fromRight ? text.lastIndexOf(separator) : text.indexOf(separator);
    if (index === -1) return tuple(fromRight ? ['', '', text] : [text, '', '']);
    return tuple([text.slice(0, index), separator, text.slice(index + separator.length)]);
  };
}

function expandTabs(text: string, args: Arguments): string {
  const [given = 8n] = args.bind('tabsize?');
  const size = expectCount(given);
  // Each match starts at a tab stop, so its own length gives the column.
  return text.replace(/[^\t\r\n]*\t?/g, (cell) => {
    if (!cell.endsWith('\t')) return cell;
    return cell.slice(0, -1) + repeatText(' ', size > 0 ? size - ((textLength(cell) - 1) % size) : 0);
  });
}

function codeOf(character: Value): bigint {
  const text = asText(character);
  if (text === undefined) return expectInteger(character);
  if (textLength(text) !== 1) throw valueError('each key must be one character');
  return BigInt(text.codePointAt(0)!);
}

function makeTranslation(_: string, args: Arguments): Dict {
  const [from, to, removed = ''] = args.bind('x', 'y?', 'z?');
  if (from instanceof Dict && to === undefined)
    return new Dict(from.entries().map(([key, value]) => [codeOf(key), value]));
  const [keys, values] = [from, to ?? null].map((text) => Array.from(expectText(text), codeOf)) as [bigint[], bigint[]];
  if (keys.length !== values.length) throw valueError('the two texts must be equally long');
  const table = new Dict(keys.map((key, index) => [key, values[index]!]));
  for (const character of expectText(removed)) table.set(codeOf(character), null);
  return table;
}

function translate(text: string, args: Arguments): string {
  const [table] = args.bind('table');
  if (!(table instanceof Dict)) throw typeError('"translate" needs a dict, as "maketrans" makes');
  return text.replace(/[^]/gu, (character) => {
    const replacement = table.get(codeOf(character));
    if (replacement === undefined) return character;
    return replacement === null ? '' : (asText(replacement) ?? characterOf(expectInteger(replacement)));
  });
}

function swapCase(character: string): string {
  return character === character.toLowerCase() ? character.toUpperCase() : character.toLowerCase();
}

export const STRING_METHODS = methodTable<string>({
  upper: plain((text) => text.toUpperCase()),
  lower: plain((text) => text.toLowerCase()),
  casefold: plain((text) => text.replace(/[^]/gu, (character) => character.toUpperCase().toLowerCase())),
  swapcase: plain((text) => text.replace(/[^]/gu, swapCase)),
  capitalize: plain(strings.capitalizeText),
  title: plain(strings.titleText),

  isalpha: matching(/^\p{L}+$/u),
  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isdecimal: matching(/^\p{Nd}+$/u),
  isdigit: matching(new RegExp(`^[\\p{Nd}${OTHER_DIGITS}]+$`, 'u')),
  isnumeric: matching(/^\p{N}+$/u),
  isascii: matching(/^\p{ASCII}*$/u),
  isspace: matching(ALL_SPACE),
  isidentifier: matching(/^[\p{XID_Start}_]\p{XID_Continue}*$/u),
  isprintable: plain((text) => !/\p{C}|(?! )\p{Z}/u.test(text)),
  islower: plain(strings.isLowerText),
  isupper: plain(strings.isUpperText),
  istitle: plain(
    (text) => /\p{Cased}/u.test(text) && !/(?<!\p{Cased})\p{Lowercase}|\p{Cased}[\p{Uppercase}\p{Lt}]/u.test(text),
  ),

  strip: stripping('both'),
  lstrip: stripping('left'),
  rstrip: stripping('right'),
  removeprefix(text, args) {
    const prefix = expectText(args.bind('prefix')[0]);
    return text.startsWith(prefix) ? text.slice(prefix.length) : text;
  },
  removesuffix(text, args) {
    const suffix = expectText(args.bind('suffix')[0]);
    return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
  },

  split: splitting(strings.splitText),
  rsplit: splitting(strings.splitTextFromRight),
  splitlines: (text, args) => strings.splitLines(text, truthy(args.bind('keepends?')[0] ?? false)),
  partition: partitioning(false),
  rpartition: partitioning(true),
  join: (text, args) => iterate(args.bind('iterable')[0]).map(expectText).join(text),

  center: padding(strings.centerText),
  ljust: padding((text, width, fill) => text + repeatText(fill, width - textLength(text))),
  rjust: padding((text, width, fill) => repeatText(fill, width - textLength(text)) + text),
  zfill: (text, args) =>
    text.replace(/^[-+]?/, `$&${repeatText('0', expectCount(args.bind('width')[0]) - textLength(text))}`),
  expandtabs: expandTabs,

  find: finding('indexOf', false),
  rfind: finding('lastIndexOf', false),
  index: finding('indexOf', true),
  rindex: finding('lastIndexOf', true),
  startswith: atEdge('startsWith'),
  endswith: atEdge('endsWith'),
  count(text, args) {
    const { sought, part } = windowOf(text, args);
    const wanted = expectText(sought);
    if (part === undefined) return 0n;
    return BigInt(wanted === '' ? textLength(part) + 1 : part.split(wanted).length - 1);
  },

  replace(text, args) {
    const [old, replacement, limit = -1n] = args.bind('old', 'new', 'count?');
    return strings.replaceText(text, expectText(old), expectText(replacement), expectCount(limit));
  },
  maketrans: makeTranslation,
  translate,
  encode,
});
