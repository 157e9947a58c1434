// Sets of any values, lists and dicts included, with Python's equality and in linear time.
import { Dict, MAX_NESTING, PyObject, Tuple, type Value } from '../../values/value.ts';
import { overLimit } from '../runtime/limits.ts';
import { asText } from '../runtime/objects.ts';

/** The same text for equal values, and only for those. */
function fingerprint(value: Value, depth = 0): string {
  if (depth > MAX_NESTING) throw overLimit(`data is nested more than ${MAX_NESTING} levels deep`);
  const text = asText(value);
  if (text !== undefined) return `${text.length}"${text}`;
  if (Array.isArray(value)) {
    return `${value instanceof Tuple ? '(' : '['}${value.map((item) => fingerprint(item, depth + 1)).join()}]`;
  }
  if (value instanceof Dict) {
    const entries = value.entries().map((entry) => fingerprint(entry, depth + 1));
    return `{${entries.toSorted().join()}}`;
  }
  if (value instanceof PyObject) return `<${value.repr()}>`;
  return String(typeof value === 'boolean' || Number.isInteger(value) ? BigInt(value!) : value);
}

/** A test for whether a value is among `items`. */
export function memberOf(items: readonly Value[]): (value: Value) => boolean {
  const known = new Set(items.map((item) => fingerprint(item)));
  return (value) => known.has(fingerprint(value));
}

/** The first of each run of equal items, in their order. */
export function distinct(items: readonly Value[], keyOf = (item: Value): Value => item): Value[] {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(fingerprint(keyOf(item))).size);
}

export function without(items: readonly Value[], unwanted: readonly Value[]): Value[] {
  const isUnwanted = memberOf(unwanted);
  return items.filter((item) => !isUnwanted(item));
}
