// A long list that is added to in constant time. Every snapshot of it is a read-only view of the start of one array.
import type { Value } from './value.ts';

interface Parts {
  items: Value[];
  /** How many of `items` belong to this snapshot. */
  count: number;
  /** What follows them, until it has been moved into `items`. */
  rest: Value[];
}

const snapshots = new WeakMap<Value[], Parts>();

/** `start + rest`. `start` must never change. */
export function grow(start: Value[], rest: Value[]): Value[] {
  const parts = { items: arrayOf(start), count: start.length, rest: rest.slice() };
  const indexOf = (key: string | symbol): number => (typeof key === 'string' ? Number(key) : NaN);
  const length = parts.count + rest.length;
  const snapshot: Value[] = new Proxy<Value[]>([], {
    get(empty, key) {
      if (key === 'length') return length;
      const index = indexOf(key);
      if (Number.isNaN(index)) return Reflect.get(empty, key) as unknown;
      return index < parts.count ? parts.items[index] : parts.rest[index - parts.count];
    },
    has: (empty, key) => indexOf(key) < length || key in empty,
    getOwnPropertyDescriptor: (empty, key) =>
      indexOf(key) < length
        ? { value: snapshot[indexOf(key)], enumerable: true, configurable: true }
        : Reflect.getOwnPropertyDescriptor(empty, key),
    set: () => false,
  });
  snapshots.set(snapshot, parts);
  return snapshot;
}

/** An array that begins with the list's items. */
function arrayOf(list: Value[]): Value[] {
  const parts = snapshots.get(list);
  if (!parts) return list.slice();
  if (parts.rest.length === 0) return parts.items;
  // Another snapshot that grew from the same one may have taken the places that follow.
  if (parts.items.length > parts.count) parts.items = parts.items.slice(0, parts.count);
  for (const item of parts.rest) parts.items.push(item);
  [parts.count, parts.rest] = [parts.items.length, []];
  return parts.items;
}
