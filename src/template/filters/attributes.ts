// The `attribute=` and `case_sensitive=` arguments that many filters share.
import { truthy } from '../../values/compare.ts';
import { Undefined } from '../../values/markers.ts';
import type { Value } from '../../values/value.ts';
import { defined } from '../python/errors.ts';
import { getItem } from '../python/members.ts';
import { asText } from '../python/objects.ts';

export type Getter = (item: Value) => Value;

/** Reads a path such as `user.groups.0`. With None as the path, it gives the item itself. */
export function attributeGetter(attribute: Value, fallback: Value = null): Getter {
  if (attribute === null) return (item) => item;
  const path = asText(attribute)
    ?.split('.')
    .map((step) => (/^\d+$/.test(step) ? BigInt(step) : step)) ?? [attribute];
  return (item) => {
    for (const step of path) {
      item = getItem(item, step);
      if (fallback !== null && item instanceof Undefined) item = fallback;
    }
    return item;
  };
}

/** What to compare items by. An item that lacks it is an error, even where there is no other to compare it with. */
export function keyGetter(attribute: Value, caseSensitive: Value, fallback: Value = null): Getter {
  const get = attributeGetter(attribute, fallback);
  const foldsCase = !truthy(caseSensitive);
  return (item) => {
    const key = defined(get(item));
    return foldsCase ? (asText(key)?.toLowerCase() ?? key) : key;
  };
}
