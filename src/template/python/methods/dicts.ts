import type { Arguments } from '../../../values/callable.ts';
import { iterate } from '../../../values/compare.ts';
import { repr } from '../../../values/print.ts';
import { Dict, tuple, type Value } from '../../../values/value.ts';
import { typeError, valueError } from '../errors.ts';
import { changing, methodTable, plain } from './table.ts';

/** What `dict(...)` and `update(...)` are given: a dict or a list of pairs, and then named arguments. */
export function entriesFrom({ positional, named }: Arguments): [Value, Value][] {
  if (positional.length > 1)
    throw typeError(`expected one dict or list of pairs, but got ${positional.length} arguments`);
  const [source = []] = positional;
  return [...(source instanceof Dict ? source.entries() : iterate(source).map(toPair)), ...named];
}

function toPair(item: Value): [Value, Value] {
  const pair = iterate(item);
  if (pair.length !== 2) throw typeError(`expected a key and a value, but got ${pair.length} items`);
  return [pair[0]!, pair[1]!];
}

function getOr(dict: Dict, key: Value, fallback: Value): Value {
  const value = dict.get(key);
  return value === undefined ? fallback : value;
}

export const DICT_METHODS = methodTable<Dict>({
  // Ansible turns Python's views into lists.
  keys: plain((dict) => dict.keys()),
  values: plain((dict) => dict.values()),
  items: plain((dict) => dict.entries().map(tuple)),
  copy: plain((dict) => new Dict(dict.entries())),
  get(dict, args) {
    const [key, fallback = null] = args.bind('key', 'default?');
    return getOr(dict, key, fallback);
  },
  fromkeys(_, args) {
    const [keys, value = null] = args.bind('iterable', 'value?');
    return new Dict(iterate(keys).map((key) => [key, value]));
  },
  setdefault(dict, args) {
    const [key, fallback = null] = args.bind('key', 'default?');
    if (!dict.has(key)) dict.set(key, fallback);
    return getOr(dict, key, fallback);
  },
  pop(dict, args) {
    const [key, fallback] = args.bind('key', 'default?');
    if (fallback === undefined && !dict.has(key)) throw valueError(`the dict has no key ${repr(key)}`);
    const value = getOr(dict, key, fallback ?? null);
    dict.delete(key);
    return value;
  },
  popitem: plain((dict) => {
    const last = dict.entries().at(-1);
    if (!last) throw valueError('the dict is empty');
    dict.delete(last[0]);
    return tuple(last);
  }),
  update: changing((dict, args) => {
    for (const [key, value] of entriesFrom(args)) dict.set(key, value);
  }),
  clear: changing((dict, args) => {
    args.bind();
    for (const key of dict.keys()) dict.delete(key);
  }),
});
