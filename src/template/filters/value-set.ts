// Sets of any values, lists and dicts included, with Python's equality and in linear time.
import { checkNesting, Dict, PyObject, Tuple, type Value } from '../../values/value.ts';
import { asText } from '../python/objects.ts';

/** The same text for equal values, and only for those. */
function identity(value: Value, depth = 0): string {
  checkNesting(depth);
  const text = asText(value);
  if (text !== undefined) return `${text.length}"${text}`;
  if (Array.isArray(value)) {
    return `${value instanceof Tuple ? '(' : '['}${value.map((item) => identity(item, depth + 1)).join()}]`;
  }
  if (value instanceof Dict) {
    const entries = value.entries().map((entry) => identity(entry, depth + 1));
    return `{${entries.toSorted().join()}}`;
  }
  if (value instanceof PyObject) return `<${value.repr()}>`;
  return String(typeof value === 'boolean' || Number.isInteger(value) ? BigInt(value!) : value);
}

/** A test for whether a value is among `items`. */
export function isAmong(items: readonly Value[]): (value: Value) => boolean {
  const known = new Set(items.map((item) => identity(item)));
  return (value) => known.has(identity(value));
}

/** The first of all items that are equal, in their order. */
export function distinct(items: readonly Value[], keyOf = (item: Value): Value => item): Value[] {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(identity(keyOf(item))).size);
}

export function without(items: readonly Value[], unwanted: readonly Value[]): Value[] {
  const isUnwanted = isAmong(unwanted);
  return items.filter((item) => !isUnwanted(item));
}
