// The functions of JMESPath.
import { compare } from '../../values/compare.ts';
import { toJson } from '../../values/json.ts';
import { Dict, type Value } from '../../values/value.ts';
import { typeError, valueError } from '../python/errors.ts';
import { truncateFloat } from '../python/floats.ts';
import { arithmetic, contains } from '../python/operators.ts';
import { floatOf, parseInteger } from '../python/parse-numbers.ts';
import { reverseText } from '../python/strings.ts';
import { lengthOf, sum } from './lists.ts';
import { sortBy } from './sorting.ts';

type Key = (item: Value) => Value;
type Argument = Value | Key;

export function isNumber(value: Argument): value is bigint | number {
  return typeof value === 'bigint' || typeof value === 'number';
}

function typeOf(value: Argument): string {
  if (value === null) return 'null';
  if (isNumber(value)) return 'number';
  if (typeof value === 'function') return 'expression';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** `types` is like `string|array`, and `number[]` is an array of only numbers. */
function hasType(value: Argument, types: string): boolean {
  return types.split('|').some((type) => {
    if (type.endsWith('[]')) return Array.isArray(value) && value.every((item) => hasType(item, type.slice(0, -2)));
    return type === 'any' ? typeof value !== 'function' : typeOf(value) === type;
  });
}

const ORDERED = 'number[]|string[]';

function checkedKey(items: Value[], key: Key): Key {
  if (!hasType(items.map(key), ORDERED)) throw typeError('the keys to order by must be all numbers or all strings');
  return key;
}

function extreme(items: Value[], direction: 1 | -1, key: Key = (item) => item): Value {
  return items.reduce((best, item) => (compare(key(item), key(best)) * direction > 0 ? item : best), items[0] ?? null);
}

function rounded(round: (value: number) => number): (value: bigint | number) => bigint {
  return (value) => (typeof value === 'bigint' ? value : truncateFloat(round(value)));
}

/** Each has the types of its arguments, where `...` repeats the last, and its body. */
const FUNCTIONS = new Map(
  Object.entries<[string, (...args: never[]) => Value]>({
    abs: ['number', (value: bigint | number) => (value < 0 ? -value : value)],
    avg: ['number[]', (items: Value[]) => (items.length > 0 ? arithmetic('/', sum(items, 0n), items.length) : null)],
    ceil: ['number', rounded(Math.ceil)],
    contains: ['array|string any', contains],
    ends_with: ['string string', (text: string, end: string) => text.endsWith(end)],
    floor: ['number', rounded(Math.floor)],
    join: ['string string[]', (glue: string, items: string[]) => items.join(glue)],
    keys: ['object', (dict: Dict) => dict.keys()],
    length: ['string|array|object', (value: Value) => BigInt(lengthOf(value))],
    map: ['expression array', (key: Key, items: Value[]) => items.map(key)],
    max: [ORDERED, (items: Value[]) => extreme(items, 1)],
    max_by: ['array expression', (items: Value[], key: Key) => extreme(items, 1, checkedKey(items, key))],
    merge: ['object...', (...dicts: Dict[]) => new Dict(dicts.flatMap((dict) => dict.entries()))],
    min: [ORDERED, (items: Value[]) => extreme(items, -1)],
    min_by: ['array expression', (items: Value[], key: Key) => extreme(items, -1, checkedKey(items, key))],
    not_null: ['any...', (...values: Value[]) => values.find((value) => value !== null) ?? null],
    reverse: [
      'string|array',
      (value: string | Value[]) => (Array.isArray(value) ? value.toReversed() : reverseText(value)),
    ],
    sort: [ORDERED, (items: Value[]) => items.toSorted(compare)],
    sort_by: ['array expression', (items: Value[], key: Key) => sortBy(items, checkedKey(items, key))],
    starts_with: ['string string', (text: string, start: string) => text.startsWith(start)],
    sum: ['number[]', (items: Value[]) => sum(items, 0n)],
    to_array: ['any', (value: Value) => (Array.isArray(value) ? value : [value])],
    to_number: [
      'any',
      (value: Value) =>
        typeof value === 'string' ? (parseInteger(value) ?? floatOf(value) ?? null) : isNumber(value) ? value : null,
    ],
    to_string: [
      'any',
      (value: Value) => (typeof value === 'string' ? value : toJson(value, { separators: [',', ':'], ascii: true })),
    ],
    type: ['any', typeOf],
    values: ['object', (dict: Dict) => dict.values()],
  }),
);

export function callFunction(name: string, args: Argument[]): Value {
  const [signature, body] = FUNCTIONS.get(name) ?? [];
  if (!signature || !body) throw valueError(`JMESPath has no function "${name}"`);
  const types = signature.replace('...', '').split(' ');
  const countFits = signature.endsWith('...') ? args.length > 0 : args.length === types.length;
  if (countFits && args.every((arg, index) => hasType(arg, types[index] ?? types[0]!)))
    return body(...(args as never[]));
  throw typeError(`${name}() takes (${signature.replace(' ', ', ')}), but got (${args.map(typeOf).join(', ')})`);
}
