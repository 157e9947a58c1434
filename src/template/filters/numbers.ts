// Converting, rounding and arithmetic.
import { TimeDelta } from '../../values/duration.ts';
import type { Value } from '../../values/value.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice, expectCount, expectNumber } from '../python/expect.ts';
import { divideHalfEven, roundFloat, toFloat, truncateFloat } from '../python/floats.ts';
import { naturalLog } from '../python/logarithm.ts';
import { asText } from '../python/objects.ts';
import { arithmetic } from '../python/operators.ts';
import { floatOf, parseInteger } from '../python/parse-numbers.ts';
import { type Filters, REQUIRED, simple, withArguments } from './define.ts';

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

function logarithm(value: Value, compute = naturalLog): number {
  const number = toFloat(expectNumber(value));
  if (number <= 0) throw valueError('only a positive number has a logarithm');
  return compute(number);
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
    return base === Math.E ? logarithm(input) : arithmetic('/', logarithm(input), logarithm(base));
  }),

  pow: withArguments({ y: REQUIRED }, (input, { y }) =>
    arithmetic('**', toFloat(expectNumber(input)), toFloat(expectNumber(y))),
  ),

  root: withArguments({ base: 2n }, (input, { base }) =>
    arithmetic('**', toFloat(expectNumber(input)), arithmetic('/', 1, floatOf(base) ?? base)),
  ),
};
