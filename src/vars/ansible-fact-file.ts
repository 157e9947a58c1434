// A `jsonfile` cache file of ansible-core 2.19 and later: JSON inside JSON, where a value may be wrapped with its origin.
import { parseJson } from '../values/json.ts';
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';

/** Stands between the cache's prefix and the host's name. */
export const SCHEMA_PREFIX = 's1_';

/** The facts in a file's data, or undefined if it is of another kind. */
export function unwrapFacts(data: Value): Value | undefined {
  const payload = data instanceof Dict ? data.get('__payload__') : undefined;
  return typeof payload === 'string' ? unwrap(parseJson(payload)) : undefined;
}

function unwrap(value: Value): Value {
  if (Array.isArray(value)) return value.map(unwrap);
  if (!(value instanceof Dict)) return value;
  const type = value.get('__ansible_type');
  if (type === undefined) return new Dict(Array.from(value, ([key, item]) => [key, unwrap(item)]));
  // A date becomes text, as it does in our own files.
  const inner = toText(type).startsWith('_AnsibleTagged') ? value.get('value') : value.get('iso8601');
  if (inner === undefined) throw new Error(`runner cannot read a value of type ${toText(type)}`);
  return unwrap(inner);
}
