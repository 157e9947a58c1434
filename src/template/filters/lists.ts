// Taking lists apart and putting them together.
import { iterate, truthy } from '../../values/compare.ts';
import { toText, typeName } from '../../values/print.ts';
import { checkNesting, Dict, PyObject, Tuple, type Value } from '../../values/value.ts';
import { defined, typeError, valueError } from '../python/errors.ts';
import { expectCount, optionalCount } from '../python/expect.ts';
import { toFloat } from '../python/floats.ts';
import { checkSize } from '../python/limits.ts';
import { asText, like, Range } from '../python/objects.ts';
import { arithmetic } from '../python/operators.ts';
import { reverseText, textLength } from '../python/strings.ts';
import { attributeGetter } from './attributes.ts';
import { type Filters, REQUIRED, simple, undefinedBecause, withArguments } from './define.ts';

export function isIterable(value: Value): boolean {
  if (value instanceof PyObject) return value.items !== undefined;
  return typeof value === 'string' || Array.isArray(value) || value instanceof Dict;
}

export function lengthOf(value: Value): number {
  if (typeof value === 'string') return textLength(value);
  if (Array.isArray(value) || value instanceof Range) return value.length;
  if (value instanceof Dict) return value.size;
  if (value instanceof PyObject && value.items) return value.items().length;
  throw typeError(`a value of type ${typeName(value)} has no length`);
}

/** The items of a list, tuple or range; undefined for text, dicts and scalars. */
function sequenceItems(value: Value): Value[] | undefined {
  return Array.isArray(value) ? value : value instanceof Range ? value.items() : undefined;
}

export function flatten(items: Value[], levels: number, skipNulls: boolean): Value[] {
  const flat: Value[] = [];
  function add(list: Value[], depth: number): void {
    checkNesting(depth);
    for (const item of list) {
      if (skipNulls && (item === null || item === 'None' || item === 'null')) continue;
      const inner = depth < levels ? sequenceItems(defined(item)) : undefined;
      if (inner) add(inner, depth + 1);
      else flat.push(item);
    }
  }
  add(items, 0);
  return flat;
}

function endItem(input: Value, index: 0 | -1): Value {
  const item = (input instanceof Range ? input : iterate(input)).at(index);
  return item === undefined
    ? undefinedBecause(`there is no ${index ? 'last' : 'first'} item: the list is empty`)
    : item;
}

export function sum(items: Value[], start: Value): Value {
  if (asText(start) !== undefined) throw typeError('text cannot be summed', 'Use "join".');
  const terms = [start, ...items];
  if (terms.every((term) => Array.isArray(term) && !(term instanceof Tuple))) return (terms as Value[][]).flat();
  // Like Python, carry the rounding error of floats along, so that ten times 0.1 is 1.0.
  let error = 0;
  const total = terms.reduce((before, term) => {
    const after = arithmetic('+', before, term);
    if (typeof before === 'number' && typeof after === 'number') {
      const added = toFloat(term as number);
      error += Math.abs(before) >= Math.abs(added) ? before - after + added : added - after + before;
    }
    return after;
  });
  return typeof total === 'number' && error !== 0 && Number.isFinite(error) ? total + error : total;
}

function batch(items: Value[], size: number, filler: Value): Value[] {
  if (size < 1) throw valueError('a batch must hold at least one item');
  checkSize(filler === null ? 0 : size);
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) => {
    const row = items.slice(index * size, (index + 1) * size);
    while (filler !== null && row.length < size) row.push(filler);
    return row;
  });
}

function slice(items: Value[], count: number, filler: Value): Value[] {
  if (count === 0) throw valueError('there must be at least one slice');
  checkSize(count);
  const [size, longer] = [Math.floor(items.length / count), items.length % count];
  const startOf = (index: number): number => index * size + Math.min(index, longer);
  return Array.from({ length: count }, (_, index) => {
    const column = items.slice(startOf(index), startOf(index + 1));
    return filler !== null && index >= longer ? [...column, filler] : column;
  });
}

export const listFilters: Filters = {
  'length count': simple((input) => BigInt(lengthOf(input))),
  list: simple((input) => [...iterate(input)]),
  first: simple((input) => endItem(input, 0)),
  last: simple((input) => {
    const item = endItem(input, -1);
    return typeof item === 'string' ? like(input, item) : item;
  }),
  reverse: simple((input) =>
    asText(input) === undefined ? iterate(input).toReversed() : like(input, reverseText(toText(input))),
  ),

  join: withArguments({ d: '', attribute: null }, (input, { d, attribute }) =>
    iterate(input).map(attributeGetter(attribute)).map(toText).join(toText(d)),
  ),
  sum: withArguments({ attribute: null, start: 0n }, (input, { attribute, start }) =>
    sum(iterate(input).map(attributeGetter(attribute)), start),
  ),
  flatten: withArguments({ levels: null, skip_nulls: true }, (input, { levels, skip_nulls }) =>
    flatten(iterate(input), optionalCount(levels) ?? Infinity, truthy(skip_nulls)),
  ),
  batch: withArguments({ linecount: REQUIRED, fill_with: null }, (input, { linecount, fill_with }) =>
    batch(iterate(input), expectCount(linecount), fill_with),
  ),
  slice: withArguments({ slices: REQUIRED, fill_with: null }, (input, { slices, fill_with }) =>
    slice(iterate(input), expectCount(slices), fill_with),
  ),

  'community.general.accumulate': simple((input) => {
    const totals: Value[] = [];
    for (const item of iterate(input)) totals.push(totals.length > 0 ? arithmetic('+', totals.at(-1)!, item) : item);
    return totals;
  }),
};
