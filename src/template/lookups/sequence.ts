// Numbered strings: `start=2 end=8 stride=3 format=web%02d`, or in short `2-8/3:web%02d`.
import { parseKeyValue } from '../../values/key-value.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { valueError } from '../python/errors.ts';
import { checkSize } from '../python/limits.ts';
import { integerOption, parseInteger } from '../python/parse-numbers.ts';
import { percentFormat } from '../python/percent-format.ts';
import { type Lookups, type Options, overridden, withOptions } from './define.ts';

const DEFAULTS = { start: 1n, end: null, count: null, stride: 1n, format: '%d' };
const SHORT_FORM = /^(?:(?<start>\w+)-)?(?<end>\w+)(?:\/(?<stride>\w+))?(?::(?<format>.+))?$/;

function pairsIn(term: string): Iterable<[string, Value]> {
  const short = SHORT_FORM.exec(term)?.groups;
  if (short) {
    const given = Object.entries(short).filter(([, text]) => text !== undefined);
    return given.map(([name, text]) => [name, name === 'format' ? text : (parseInteger(text, 0) ?? text)]);
  }
  const { pairs, rest } = parseKeyValue(term);
  if (rest.trim() !== '') throw valueError(`"${term}" is not a sequence`, 'Write it like "start=1 end=5" or "1-5".');
  return pairs;
}

function sequence(options: Options<keyof typeof DEFAULTS>): string[] {
  const [start, stride, format] = [integerOption(options.start), integerOption(options.stride), toText(options.format)];
  if ((options.end === null) === (options.count === null)) throw valueError('a sequence needs either "end" or "count"');
  if (format.split('%').length !== 2) throw valueError(`the format "${format}" must have exactly one %`);
  if (stride === 0n) return [];
  const span = options.end === null ? undefined : integerOption(options.end) - start;
  const count = span === undefined ? integerOption(options.count) : span / stride + 1n;
  if (count < 0n || (span ?? 0n) * stride < 0n) {
    throw valueError('this sequence runs away from its end', 'To count down, give a negative "stride".');
  }
  checkSize(Number(count));
  return Array.from({ length: Number(count) }, (_, index) => percentFormat(format, start + BigInt(index) * stride));
}

export const sequenceLookups: Lookups = {
  sequence: withOptions(DEFAULTS, (terms, options) =>
    (terms.length > 0 ? terms : ['']).flatMap((term) => sequence(overridden(options, pairsIn(toText(term))))),
  ),
};
