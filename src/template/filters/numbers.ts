// Reading numbers, and arithmetic.
import { isNumeric } from '../../values/compare.ts';
import { TimeDelta } from '../../values/dates.ts';
import type { Value } from '../../values/value.ts';
import { expectCount, valueError } from '../runtime/expect.ts';
import { divideHalfEven, exactFraction, roundFloat, toFloat, truncateFloat } from '../runtime/floats.ts';
import { asText } from '../runtime/objects.ts';
import { arithmetic, bitLength } from '../runtime/operators.ts';
import { stripText } from '../runtime/strings.ts';
import { expectChoice, expectNumber, type Filters, REQUIRED, simple, withArguments } from './define.ts';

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

function integerOf(value: Value, base: Value): bigint | undefined {
  if (typeof value === 'bigint' || typeof value === 'boolean') return BigInt(value);
  const text = asText(value);
  const exact = text !== undefined && typeof base === 'bigint' ? parseInteger(text, Number(base)) : undefined;
  if (exact !== undefined) return exact;
  const float = floatOf(value);
  return float !== undefined && Number.isFinite(float) ? truncateFloat(float) : undefined;
}

function roundHalfEven(number: bigint | number, precision: Value): Value {
  if (precision === null) return typeof number === 'bigint' ? number : truncateFloat(roundFloat(number, 0));
  const digits = expectCount(precision);
  if (typeof number === 'number') return roundFloat(number, digits);
  if (digits >= 0) return number;
  const unit = arithmetic('**', 10n, BigInt(-digits)) as bigint;
  return (number < 0n ? -divideHalfEven(-number, unit) : divideHalfEven(number, unit)) * unit;
}

const FRACTION_BITS = 160n;

/** The logarithm of a fraction from 1/2 to 2, in fixed point, by the series for 2 atanh(x). */
function fixedLog(numerator: bigint, denominator: bigint): bigint {
  const x = ((numerator - denominator) << FRACTION_BITS) / (numerator + denominator);
  let total = 0n;
  for (let [term, odd] = [x, 1n]; term !== 0n; odd += 2n) {
    total += term / odd;
    term = (term * x * x) / (1n << (2n * FRACTION_BITS));
  }
  return 2n * total;
}

/** Rounded correctly. `Math.log(3)` is off in its last bit, which would put `9 | log(3)` just above 2. */
function naturalLog(number: number): number {
  if (!Number.isFinite(number)) return number;
  const [numerator, denominator] = exactFraction(number);
  const doublings = BigInt(bitLength(numerator) - bitLength(denominator));
  const rest =
    doublings < 0n ? fixedLog(numerator << -doublings, denominator) : fixedLog(numerator, denominator << doublings);
  return Number(rest + doublings * fixedLog(2n, 1n)) / Number(1n << FRACTION_BITS);
}

function logarithm(value: Value, compute = naturalLog): number {
  const number = toFloat(expectNumber(value));
  if (number <= 0) throw valueError('only a positive number has a logarithm');
  return compute(number);
}

function power(base: number, exponent: number): number {
  const result = base === 1 ? 1 : base ** exponent;
  if (Number.isFinite(result) || !Number.isFinite(base + exponent)) return result;
  throw valueError('the result is not a finite, real number');
}

export const numberFilters: Filters = {
  int: withArguments({ default: 0n, base: 10n }, (input, args) => integerOf(input, args.base) ?? args.default),
  float: withArguments({ default: 0 }, (input, args) => floatOf(input) ?? args.default),

  abs: simple((input) => {
    if (input instanceof TimeDelta) return input.microseconds < 0n ? new TimeDelta(-input.microseconds) : input;
    const number = expectNumber(input);
    return typeof number === 'number' ? Math.abs(number) : number < 0n ? -number : number;
  }),

  round: withArguments({ precision: 0n, method: 'common' }, (input, args) => {
    const method = expectChoice('method', args.method, ['common', 'ceil', 'floor']);
    if (method === 'common') return roundHalfEven(expectNumber(input), args.precision);
    const scale = arithmetic('**', 10n, args.precision);
    const scaled = arithmetic('*', expectNumber(input), scale);
    return arithmetic('/', typeof scaled === 'number' ? truncateFloat(Math[method](scaled)) : scaled, scale);
  }),

  log: withArguments({ base: Math.E }, (input, { base }) => {
    if (Number(expectNumber(base)) === 10) return logarithm(input, Math.log10);
    return arithmetic('/', logarithm(input), logarithm(base));
  }),

  pow: withArguments({ y: REQUIRED }, (input, { y }) => power(toFloat(expectNumber(input)), toFloat(expectNumber(y)))),

  root: withArguments({ base: 2n }, (input, { base }) =>
    power(toFloat(expectNumber(input)), arithmetic('/', 1, floatOf(base) ?? base) as number),
  ),
};
