// Python's `int()` and `float()` on text.
import { isNumeric } from '../../values/compare.ts';
import { repr, toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { typeError } from './errors.ts';
import { toFloat } from './floats.ts';
import { asText } from './objects.ts';
import { stripText } from './strings.ts';

const PREFIXES = new Map(Object.entries({ '0b': 2, '0o': 8, '0x': 16 }));

/** Python's own limit on the digits of an integer in text. */
const MAX_DIGITS = 4300;

/** Without the space around it, and with other scripts' digits as ASCII ones. */
function numeral(text: string): string {
  if (/^[!-~]*$/.test(text)) return text;
  return stripText(text).replace(/(?!\d)\p{Nd}/gu, (digit) => {
    let zero = digit.codePointAt(0)!;
    while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
    return String((digit.codePointAt(0)! - zero) % 10);
  });
}

/** Python's `int(text, base)`. Base 0 goes by the prefix. */
export function parseInteger(text: string, base = 10): bigint | undefined {
  const [, sign, body = ''] = /^([-+]?)(\w+)$/.exec(numeral(text).toLowerCase()) ?? [];
  const marked = PREFIXES.get(body.slice(0, 2));
  const radix = base || (marked ?? 10);
  const grouped = marked === radix ? body.slice(2).replace(/^_/, '') : body;
  if (/^$|^_|__|_$/.test(grouped) || radix < 2 || radix > 36 || grouped.length > MAX_DIGITS) return undefined;
  let size = 0n;
  for (const character of grouped.replaceAll('_', '')) {
    const digit = parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    size = size * BigInt(radix) + BigInt(digit);
  }
  return sign === '-' ? -size : size;
}

/** Python's `float(value)`, or undefined where it would fail. */
export function floatOf(value: Value): number | undefined {
  if (isNumeric(value)) return toFloat(value);
  const text = numeral(asText(value) ?? '').replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text)) return Number(text);
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  return /^[-+]?nan$/i.test(text) ? NaN : undefined;
}

/** An option that may be given as `3`, `3.0` or text. */
export function integerOption(value: Value): bigint {
  const integer = parseInteger(toText(value).replace(/\.0*$/, ''));
  if (integer === undefined) throw typeError(`expected a whole number, but got ${repr(value)}`);
  return integer;
}
