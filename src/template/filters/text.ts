// Changing and laying out text.
import { quoteWord } from '../../text/words.ts';
import { wrapLine } from '../../text/wrap.ts';
import { truthy } from '../../values/compare.ts';
import { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, tuple } from '../../values/value.ts';
import type { Filter } from '../plugins.ts';
import { typeError, valueError } from '../python/errors.ts';
import { expectChoice, expectCount, expectText, optionalCount, optionalText } from '../python/expect.ts';
import { asText, like } from '../python/objects.ts';
import { arithmetic } from '../python/operators.ts';
import {
  capitalizeText,
  centerText,
  repeatText,
  replaceText,
  sliceText,
  splitLines,
  splitText,
  stripText,
  textLength,
  WHITESPACE,
} from '../python/strings.ts';
import { type Filters, REQUIRED, simple, textOf, withArguments } from './define.ts';
import { lengthOf } from './lists.ts';

const TITLE_WORD = new RegExp(`([^-${WHITESPACE}({[<])([^-${WHITESPACE}({[<]*)`, 'gu');

/** Text that was escaped for HTML stays marked so. */
function recasing(change: (text: string) => string): Filter {
  return simple((input) => like(input, change(toText(input))));
}

export const textFilters: Filters = {
  string: simple((input) => (input instanceof Encrypted ? input : like(input, toText(input)))),
  lower: recasing((text) => text.toLowerCase()),
  upper: recasing((text) => text.toUpperCase()),
  capitalize: recasing(capitalizeText),
  title: simple((input) =>
    toText(input).replace(TITLE_WORD, (_, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase()),
  ),
  quote: simple((input) => {
    const word = input === null ? '' : textOf(input);
    return quoteWord(word) === word ? like(input, word) : quoteWord(word);
  }),
  wordcount: simple((input) => BigInt(toText(input).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)),
  trim: withArguments({ chars: null }, (input, { chars }) =>
    like(input, stripText(toText(input), optionalText(chars))),
  ),
  center: withArguments({ width: 80n }, (input, { width }) =>
    like(input, centerText(toText(input), expectCount(width))),
  ),

  replace: withArguments({ old: REQUIRED, new: REQUIRED, count: null }, (input, args) =>
    replaceText(toText(input), toText(args.old), toText(args.new), optionalCount(args.count)),
  ),

  split: withArguments({ sep: null, maxsplit: -1n }, (input, { sep, maxsplit }) =>
    splitText(expectText(input), optionalText(sep), expectCount(maxsplit)),
  ),

  format(input, { positional, named }) {
    if (positional.length > 0 && named.size > 0) throw typeError('give the values by position or by name, not both');
    return arithmetic('%', like(input, toText(input)), named.size > 0 ? new Dict(named) : tuple(positional));
  },

  indent: withArguments({ width: 4n, first: false, blank: false }, (input, { width, first, blank }) => {
    const margin = asText(width) ?? repeatText(' ', expectCount(width));
    const lines = splitLines(`${expectText(input)}\n`).map((line, index) => {
      return (index === 0 ? truthy(first) : line !== '' || truthy(blank)) ? margin + line : line;
    });
    return like(input, lines.join('\n'));
  }),

  truncate: withArguments({ length: 255n, killwords: false, end: '...', leeway: null }, (input, args) => {
    const [length, end, leeway] = [expectCount(args.length), expectText(args.end), optionalCount(args.leeway) ?? 5];
    if (length < textLength(end)) throw valueError(`the length must be at least ${textLength(end)}`);
    if (leeway < 0) throw valueError('the leeway cannot be negative');
    if (lengthOf(input) <= length + leeway) return input;
    const kept = sliceText(expectText(input), 0, length - textLength(end));
    const start = truthy(args.killwords) || !kept.includes(' ') ? kept : kept.slice(0, kept.lastIndexOf(' '));
    return arithmetic('+', like(input, start), args.end);
  }),

  wordwrap: withArguments(
    { width: 79n, break_long_words: true, wrapstring: null, break_on_hyphens: true },
    (input, args) => {
      const [width, newline] = [expectCount(args.width), optionalText(args.wrapstring) ?? '\n'];
      if (width < 1) throw valueError('the width must be at least 1');
      const options = { breakLongWords: truthy(args.break_long_words), breakOnHyphens: truthy(args.break_on_hyphens) };
      return splitLines(expectText(input))
        .map((line) => wrapLine(line, width, options).join(newline))
        .join(newline);
    },
  ),

  'community.general.unicode_normalize': withArguments({ form: 'NFC' }, (input, { form }) =>
    expectText(input).normalize(expectChoice('form', form, ['NFC', 'NFD', 'NFKC', 'NFKD'])),
  ),
};
