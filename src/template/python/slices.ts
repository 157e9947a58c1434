// `value[start:stop:step]`
import { Bytes } from '../../values/bytes.ts';
import { Undefined } from '../../values/markers.ts';
import { typeName } from '../../values/print.ts';
import { tuple, Tuple, type Value } from '../../values/value.ts';
import { typeError, valueError } from './errors.ts';
import { expectCount } from './expect.ts';
import { Markup, Range } from './objects.ts';
import { codePoints } from './strings.ts';

/** `bounds` are the two or three parts between the brackets, with None for those left out. */
export function getSlice(value: Value, bounds: readonly Value[]): Value {
  if (value instanceof Undefined) return value;
  if (typeof value === 'string') return pick(codePoints(value), bounds).join('');
  if (Array.isArray(value)) return value instanceof Tuple ? tuple(pick(value, bounds)) : pick(value, bounds);
  if (value instanceof Markup) return new Markup(pick(codePoints(value.content), bounds).join(''));
  if (value instanceof Bytes) return new Bytes(Buffer.from(pick(value.buffer, bounds)));
  if (!(value instanceof Range)) throw typeError(`a value of type ${typeName(value)} cannot be sliced`);
  const { start, stop, step } = resolve(value.length, bounds);
  const place = (index: number): bigint => value.start + BigInt(index) * value.step;
  return new Range(place(start), place(stop), value.step * BigInt(step));
}

function pick<Item>(items: ArrayLike<Item>, bounds: readonly Value[]): Item[] {
  const { start, stop, step } = resolve(items.length, bounds);
  const picked: Item[] = [];
  for (let index = start; step > 0 ? index < stop : index > stop; index += step) picked.push(items[index]!);
  return picked;
}

function resolve(length: number, bounds: readonly Value[]): Record<'start' | 'stop' | 'step', number> {
  const [from, to, step = 1] = bounds.map((bound) => (bound === null ? undefined : expectCount(bound)));
  if (step === 0) throw valueError('the step of a slice cannot be zero');
  const [lowest, highest] = step > 0 ? [0, length] : [-1, length - 1];
  const clamp = (index: number): number => Math.min(highest, Math.max(lowest, index < 0 ? index + length : index));
  const [first, last] = step > 0 ? [lowest, highest] : [highest, lowest];
  return { start: from === undefined ? first : clamp(from), stop: to === undefined ? last : clamp(to), step };
}
