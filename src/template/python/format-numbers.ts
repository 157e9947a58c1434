// What `%` and `str.format` share: the digits of a number under a one-letter style.
import { reprFloat } from '../../values/print.ts';
import { valueError } from './errors.ts';
import { fixedNotation, significantDigits } from './floats.ts';
import { overLimit } from './limits.ts';

const MAX_PRECISION = 10_000;
const RADIXES = new Map(Object.entries({ b: 2, o: 8, x: 16, X: 16 }));

/** The size of an integer in the style `d`, `b`, `o`, `x` or `X`, and the prefix that the `#` flag adds. */
export function integerDigits(value: bigint, style: string): { digits: string; prefix: string } {
  const digits = (value < 0n ? -value : value).toString(RADIXES.get(style));
  return { digits: style === 'X' ? digits.toUpperCase() : digits, prefix: RADIXES.has(style) ? `0${style}` : '' };
}

/** The size of a float in the style `e`, `f` or `g`, their capitals, or none. `alternate` is the `#` flag. */
export function floatDigits(value: number, style: string, precision: number | undefined, alternate: boolean): string {
  if (precision !== undefined && precision > MAX_PRECISION) throw overLimit(`a precision is at most ${MAX_PRECISION}`);
  const lower = style.toLowerCase();
  let text = reprFloat(Math.abs(value));
  if (Number.isFinite(value)) {
    if (lower === 'f') text = fixedNotation(value, precision ?? 6);
    else if (lower === 'e') text = scientific(value, precision ?? 6);
    else if (lower === 'g' || precision !== undefined) text = general(value, precision ?? 6, alternate, style === '');
    if (alternate && !text.includes('.')) text = text.replace(/e|$/, '.$&');
  }
  return style === lower ? text : text.toUpperCase();
}

function scientific(value: number, decimals: number): string {
  const { digits, exponent } = significantDigits(value, decimals + 1);
  const power = `${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
  return `${digits[0]}${decimals > 0 ? '.' : ''}${digits.slice(1)}e${power}`;
}

function general(value: number, precision: number, keepZeros: boolean, keepOneDecimal: boolean): string {
  const count = Math.max(precision, 1);
  const { exponent } = significantDigits(value, count);
  const isFixed = exponent >= -4 && exponent < count - Number(keepOneDecimal);
  const full = isFixed ? fixedNotation(value, count - 1 - exponent) : scientific(value, count - 1);
  const text = keepZeros || !full.includes('.') ? full : full.replace(/\.?0*(?=e|$)/, '');
  return keepOneDecimal && /^\d+$/.test(text) ? `${text}.0` : text;
}

/** Python's `chr`. */
export function characterOf(code: bigint): string {
  if (code < 0n || code > 0x10ffffn) throw valueError(`${code} is not the number of a character`);
  return String.fromCodePoint(Number(code));
}
