// Python's `text % values`.
import { escapeCharacter } from '../../text/escapes.ts';
import { Bytes } from '../../values/bytes.ts';
import { isNumeric } from '../../values/compare.ts';
import { repr, toText, typeName } from '../../values/print.ts';
import { Dict, Tuple, type Value } from '../../values/value.ts';
import { defined, typeError, valueError } from './errors.ts';
import { expectCount, expectInteger } from './expect.ts';
import { isNegative, toFloat, truncateFloat } from './floats.ts';
import { characterOf, floatDigits, integerDigits } from './format-numbers.ts';
import { asText, Range } from './objects.ts';
import { repeatText, sliceText, textLength } from './strings.ts';

const DIRECTIVE = /%(?:\(([^)]*)\)?)?([-+ #0]*)(\*|\d+)?(?:\.(\*|\d*))?[hlL]?(.?)/gs;

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly style: string;
}

/** `argument` is a tuple of values, a dict for `%(name)s`, or the one value. */
export function percentFormat(text: string, argument: Value): string {
  const values = argument instanceof Tuple ? argument : [argument];
  let used = 0;

  function next(): Value {
    if (used >= values.length) throw typeError('not enough arguments for the format string');
    return values[used++]!;
  }

  function named(key: string): Value {
    if (!(argument instanceof Dict)) throw typeError(`"%(${key})" needs a dict, but got ${typeName(argument)}`);
    const value = argument.get(key);
    if (value === undefined) throw valueError(`the format string names "${key}", which the dict does not have`);
    used = values.length;
    return value;
  }

  function fill(whole: string, ...[key, flags = '', size = '0', digits, style = '']: (string | undefined)[]): string {
    if (whole === '%%') return '%';
    const width = size === '*' ? expectCount(next()) : Number(size);
    const precision = digits === undefined ? undefined : Math.max(0, digits === '*' ? expectCount(next()) : +digits);
    const value = defined(key === undefined ? next() : named(key));
    return formatOne(value, { flags: width < 0 ? `${flags}-` : flags, width: Math.abs(width), precision, style });
  }

  const result = text.replace(DIRECTIVE, fill);
  if (used < values.length && !mayGoUnused(argument)) throw typeError('too many arguments for the format string');
  return result;
}

/** Python takes anything that can be indexed, other than a tuple or a string, for a mapping of names. */
function mayGoUnused(argument: Value): boolean {
  if (Array.isArray(argument)) return !(argument instanceof Tuple);
  return argument instanceof Dict || argument instanceof Range || argument instanceof Bytes;
}

/** Python's `ascii`. */
function asciiRepr(value: Value): string {
  return repr(value).replace(/\P{ASCII}/gu, escapeCharacter);
}

export const CONVERSIONS = new Map(Object.entries({ s: toText, r: repr, a: asciiRepr }));

function formatOne(value: Value, directive: Directive): string {
  const { flags, width, precision, style } = directive;
  const convert = CONVERSIONS.get(style);
  if (convert) return pad(sliceText(convert(value), 0, precision), directive);
  if (style === 'c') {
    const text = asText(value);
    return pad(text !== undefined && textLength(text) === 1 ? text : characterOf(expectInteger(value)), directive);
  }
  if (!/[diuoxXeEfFgG]/.test(style)) throw valueError(`"%${style}" is not a format`, 'Write "%%" for a percent sign.');
  if (!isNumeric(value)) {
    throw typeError(`"%${style}" needs a number, but got ${typeName(value)}`, 'Convert it with "| int" or "| float".');
  }
  const { negative, prefix, digits } = numberParts(value, directive);
  const lead = (negative ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '') + prefix;
  const zeros = flags.includes('0') && !flags.includes('-') ? width - lead.length - digits.length : 0;
  return pad(lead + repeatText('0', zeros) + digits, directive);
}

function numberParts(
  value: bigint | number | boolean,
  { flags, precision, style }: Directive,
): { negative: boolean; prefix: string; digits: string } {
  const alternate = flags.includes('#');
  if (/[efg]/i.test(style)) {
    const float = toFloat(value);
    return { negative: isNegative(float), prefix: '', digits: floatDigits(float, style, precision, alternate) };
  }
  const integer = typeof value === 'number' && /[diu]/.test(style) ? truncateFloat(value) : expectInteger(value);
  const { digits, prefix } = integerDigits(integer, style);
  const zeros = repeatText('0', (precision ?? 0) - digits.length);
  return { negative: integer < 0n, prefix: alternate ? prefix : '', digits: zeros + digits };
}

function pad(text: string, { flags, width }: Directive): string {
  const spaces = repeatText(' ', width - textLength(text));
  return flags.includes('-') ? text + spaces : spaces + text;
}
