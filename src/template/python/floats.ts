// Floats in decimal, rounded from their exact binary value with ties to even. JavaScript's `toFixed` rounds ties up.
import { valueError } from './errors.ts';

/** A finite float's size as an exact fraction. */
export function exactFraction(value: number): [numerator: bigint, denominator: bigint] {
  let [scaled, doublings] = [Math.abs(value), 0n];
  for (; !Number.isInteger(scaled); doublings++) scaled *= 2;
  return [BigInt(scaled), 1n << doublings];
}

export function divideHalfEven(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const twiceRest = (numerator % denominator) * 2n;
  return twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** The size of `value` times ten to the power of `shift`, as a whole number. */
function shifted(value: number, shift: number): bigint {
  const [numerator, denominator] = exactFraction(value);
  const scale = 10n ** BigInt(Math.abs(shift));
  return shift < 0 ? divideHalfEven(numerator, denominator * scale) : divideHalfEven(numerator * scale, denominator);
}

export function isNegative(value: number): boolean {
  return value < 0 || Object.is(value, -0);
}

/** Python's `round(value, digits)`. */
export function roundFloat(value: number, digits: number): number {
  if (!Number.isFinite(value) || digits > 400) return value;
  const size = digits < -400 ? 0 : Number(`${shifted(value, digits)}e${-digits}`);
  return isNegative(value) ? -size : size;
}

/** The size of `value` with this many decimals. */
export function fixedNotation(value: number, decimals: number): string {
  const digits = String(shifted(value, decimals)).padStart(decimals + 1, '0');
  return decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

/** The first `count` significant digits of `value`, and the power of ten of the first. */
export function significantDigits(value: number, count: number): { digits: string; exponent: number } {
  if (value === 0) return { digits: '0'.repeat(count), exponent: 0 };
  // No float is so near a power of ten that this many digits round up to it.
  const exponent = Number(value.toExponential(20).split('e')[1]);
  const digits = String(shifted(value, count - 1 - exponent));
  return { digits: digits.slice(0, count), exponent: exponent + digits.length - count };
}

export function toFloat(value: bigint | number | boolean): number {
  const float = Number(value);
  if (typeof value === 'bigint' && !Number.isFinite(float)) throw valueError('this int is too large for a float');
  return float;
}

/** Python's `int(value)`. */
export function truncateFloat(value: number): bigint {
  if (!Number.isFinite(value)) throw valueError('infinity and NaN cannot become an int');
  return BigInt(Math.trunc(value));
}

export function bitLength(value: bigint): number {
  return value === 0n ? 0 : (value < 0n ? -value : value).toString(2).length;
}
