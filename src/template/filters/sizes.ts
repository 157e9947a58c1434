// Numbers of bytes, for people.
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { valueError } from '../python/errors.ts';
import { expectNumber, optionalText } from '../python/expect.ts';
import { roundFloat, toFloat, truncateFloat } from '../python/floats.ts';
import { floatOf } from '../python/parse-numbers.ts';
import { percentFormat } from '../python/percent-format.ts';
import { type Filters, withArguments } from './define.ts';

const LETTERS = 'BKMGTPEZY';
const PREFIXES = ['', 'kilo', 'mega', 'giga', 'tera', 'peta', 'exa', 'zetta', 'yotta'];

function fileSize(input: Value, binary: boolean): string {
  const bytes = floatOf(input) ?? toFloat(expectNumber(input));
  const base = binary ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? '1 Byte' : `${truncateFloat(bytes)} Bytes`;
  let power = 1;
  while (power < 8 && !(bytes < base ** (power + 1))) power++;
  const unit = binary ? `${LETTERS[power]}iB` : `${LETTERS[power]!.replace('K', 'k')}B`;
  return `${percentFormat('%.1f', (base * bytes) / base ** (power + 1))} ${unit}`;
}

function humanReadable(size: number, bits: boolean, unit: string | undefined): string {
  let power = 8;
  while (power > 0 && !(unit === undefined ? size >= 1024 ** power : unit.toUpperCase() === LETTERS[power])) power--;
  const suffix = power === 0 ? (bits ? 'bits' : 'Bytes') : LETTERS[power] + (bits ? 'b' : 'B');
  return `${percentFormat('%.2f', size / 1024 ** power)} ${suffix}`;
}

function humanToBytes(text: string, defaultUnit: string | undefined, bits: boolean): bigint {
  const [, amount, unit = defaultUnit ?? 'B'] = /^(\d*\.?\d+)(?:\s*([A-Za-z]+))?\s*$/.exec(text) ?? [];
  if (amount === undefined) throw valueError(`"${text}" is not a size`, 'Write it like 10M or 1.5 GB.');
  const power = LETTERS.indexOf(unit[0]?.toUpperCase() ?? '?');
  const [short, long] = [
    (power > 0 ? LETTERS[power] : '') + (bits ? 'b' : 'B'),
    PREFIXES[power] + (bits ? 'bit' : 'byte'),
  ];
  if (power === -1 || (unit.length > 1 && unit !== short && unit.toLowerCase() !== long)) {
    throw valueError(
      `"${unit}" is not a unit of ${bits ? 'bits' : 'bytes'}`,
      `Write it like M or M${bits ? 'b' : 'B'}.`,
    );
  }
  return truncateFloat(roundFloat(Number(amount) * 1024 ** power, 0));
}

export const sizeFilters: Filters = {
  filesizeformat: withArguments({ binary: false }, (input, { binary }) => fileSize(input, truthy(binary))),
  human_readable: withArguments({ isbits: false, unit: null }, (input, { isbits, unit }) =>
    humanReadable(toFloat(expectNumber(input)), truthy(isbits), optionalText(unit)),
  ),
  human_to_bytes: withArguments({ default_unit: null, isbits: false }, (input, { default_unit, isbits }) =>
    humanToBytes(toText(input), optionalText(default_unit), truthy(isbits)),
  ),
};
