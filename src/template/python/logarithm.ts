import { bitLength, exactFraction } from './floats.ts';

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

let knownLogOfTwo: bigint | undefined;
const logOfTwo = (): bigint => (knownLogOfTwo ??= fixedLog(2n, 1n));

function fixedLogOf(number: number): bigint {
  const [numerator, denominator] = exactFraction(number);
  const doublings = BigInt(bitLength(numerator) - bitLength(denominator));
  const rest =
    doublings < 0n ? fixedLog(numerator << -doublings, denominator) : fixedLog(numerator, denominator << doublings);
  return rest + doublings * logOfTwo();
}

/** Rounded correctly. `Math.log(3)` is off in its last bit, which would put `9 | log(3)` just above 2. */
export function naturalLog(number: number): number {
  return Number.isFinite(number) ? Number(fixedLogOf(number)) / Number(1n << FRACTION_BITS) : number;
}

/** A positive number's power as a fraction, with far more digits than a float has. It must be within a float's range. */
export function precisePower(base: number, exponent: number): [bigint, bigint] {
  const [top, bottom] = exactFraction(Math.abs(exponent));
  const log = (fixedLogOf(base) * (exponent < 0 ? -top : top)) / bottom;
  const [doublings, rest, one] = [log / logOfTwo(), log % logOfTwo(), 1n << FRACTION_BITS];
  let total = 0n;
  for (let [term, index] = [one, 1n]; term !== 0n; term = (term * rest) / (one * index++)) total += term;
  return doublings < 0n ? [total, one << -doublings] : [total << doublings, one];
}
