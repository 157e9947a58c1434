// In Ansible an opened `!vault` value remembers its envelope until something makes a new text of it, so `to_yaml` writes it
// encrypted even after `set_fact` or as a loop's item. Our strings cannot, so such a value is stored as a `Secret`.
import { Encrypted } from './markers.ts';
import { Secret, withMembers } from './secrets.ts';
import { Dict, type Value } from './value.ts';

/** For a value that a task leaves to later ones. `closed` is the same value with its `!vault` values unopened. */
export function withEnvelopes(value: Value, closed: Value | undefined): Value {
  if (closed instanceof Encrypted) return value === closed.open() ? new Secret(value, undefined, closed) : value;
  if (closed === value) return value;
  let [before, after]: [Value[], Value[]] = [[], []];
  if (Array.isArray(value) && Array.isArray(closed)) {
    [before, after] = [value, value.map((item, index) => withEnvelopes(item, closed[index]))];
  } else if (value instanceof Dict && closed instanceof Dict) {
    [before, after] = [value.values(), value.entries().map(([key, member]) => withEnvelopes(member, closed.get(key)))];
  }
  return after.every((member, index) => Object.is(member, before[index])) ? value : withMembers(value as Dict, after);
}
