import { Bytes } from '../../../values/bytes.ts';
import { truthy } from '../../../values/compare.ts';
import { reprFloat } from '../../../values/print.ts';
import { tuple, type Value } from '../../../values/value.ts';
import { valueError } from '../errors.ts';
import { expectCount, expectText } from '../expect.ts';
import { bitLength, exactFraction, isNegative } from '../floats.ts';
import { checkSize } from '../limits.ts';
import { methodTable, plain } from './table.ts';

export function numberAttribute(value: Value, name: string): Value | undefined {
  if (typeof value === 'number') return name === 'real' ? value : name === 'imag' ? 0 : undefined;
  if (typeof value !== 'bigint' && typeof value !== 'boolean') return undefined;
  if (name === 'real' || name === 'numerator') return BigInt(value);
  return name === 'imag' ? 0n : name === 'denominator' ? 1n : undefined;
}

export const INTEGER_METHODS = methodTable<bigint>({
  bit_length: plain((value) => BigInt(bitLength(value))),
  bit_count: plain((value) => BigInt(value.toString(2).replace(/[-0]/g, '').length)),
  conjugate: plain((value) => value),
  is_integer: plain(() => true),
  as_integer_ratio: plain((value) => tuple([value, 1n])),
  to_bytes(value, args) {
    const [length = 1n, order = 'big', signed = false] = args.bind('length?', 'byteorder?', 'signed?');
    const size = expectCount(length);
    checkSize(size);
    if (!['big', 'little'].includes(expectText(order))) throw valueError('the byte order must be "big" or "little"');
    const fits =
      size >= 0 && (truthy(signed) ? BigInt.asIntN(size * 8, value) : BigInt.asUintN(size * 8, value)) === value;
    if (!fits) throw valueError(`this int does not fit in ${size} bytes`);
    const bytes = Buffer.from(
      BigInt.asUintN(size * 8, value)
        .toString(16)
        .padStart(size * 2, '0'),
      'hex',
    );
    return new Bytes(order === 'big' ? bytes : bytes.reverse());
  },
});

export const FLOAT_METHODS = methodTable<number>({
  conjugate: plain((value) => value),
  is_integer: plain(Number.isInteger),
  as_integer_ratio: plain((value) => {
    if (!Number.isFinite(value)) throw valueError('infinity and NaN are not ratios');
    const [numerator, denominator] = exactFraction(value);
    return tuple([value < 0 ? -numerator : numerator, denominator]);
  }),
  hex: plain((value) => {
    if (!Number.isFinite(value)) return reprFloat(value);
    const sign = isNegative(value) ? '-' : '';
    if (value === 0) return `${sign}0x0.0p+0`;
    const bits = Buffer.alloc(8);
    bits.writeDoubleBE(Math.abs(value));
    const biased = bits.readUInt16BE() >> 4;
    const power = Math.max(biased, 1) - 1023;
    return `${sign}0x${Math.min(biased, 1)}.${bits.toString('hex').slice(3)}p${power < 0 ? '' : '+'}${power}`;
  }),
});
