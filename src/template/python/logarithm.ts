import { exactFraction } from './floats.ts';
import { bitLength } from './operators.ts';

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
export function naturalLog(number: number): number {
  if (!Number.isFinite(number)) return number;
  const [numerator, denominator] = exactFraction(number);
  const doublings = BigInt(bitLength(numerator) - bitLength(denominator));
  const rest =
    doublings < 0n ? fixedLog(numerator << -doublings, denominator) : fixedLog(numerator, denominator << doublings);
  return Number(rest + doublings * fixedLog(2n, 1n)) / Number(1n << FRACTION_BITS);
}
