import { Arguments, Callable } from '../../../values/callable.ts';
import { compare, equals, iterate, truthy } from '../../../values/compare.ts';
import type { Value } from '../../../values/value.ts';
import { typeError, valueError } from '../errors.ts';
import { expectCount } from '../expect.ts';
import { checkSize } from '../limits.ts';
import { findItem } from '../operators.ts';
import { changing, methodTable, plain } from './table.ts';

function indexOf(list: Value[], wanted: Value, start = 0, stop = Infinity): number {
  const from = start < 0 ? Math.max(0, start + list.length) : start;
  const index = findItem(stop === Infinity ? list : list.slice(0, stop), wanted, from);
  if (index === -1) throw valueError('the item is not in the list');
  return index;
}

function sort(list: Value[], args: Arguments): void {
  if (args.positional.length > 0) throw typeError('"sort" takes only named arguments');
  const [key = null, reverse = false] = args.bind('key?', 'reverse?');
  if (key !== null && !(key instanceof Callable)) throw typeError('the key of "sort" must be a function or a macro');
  const direction = truthy(reverse) ? -1 : 1;
  const keyed = list.map((item) => ({ item, by: key ? key.call(new Arguments([item])) : item }));
  keyed.sort((left, right) => direction * compare(left.by, right.by));
  for (const [index, { item }] of keyed.entries()) list[index] = item;
}

/** What tuples and ranges have too. */
export const SEQUENCE_METHODS = methodTable<Value[]>({
  count(list, args) {
    const [wanted] = args.bind('value');
    return BigInt(list.filter((item) => equals(item, wanted)).length);
  },
  index(list, args) {
    const [wanted, start = 0n, stop] = args.bind('value', 'start?', 'stop?');
    return BigInt(indexOf(list, wanted, expectCount(start), stop === undefined ? undefined : expectCount(stop)));
  },
});

export const LIST_METHODS = methodTable<Value[]>({
  ...Object.fromEntries(SEQUENCE_METHODS),
  copy: plain((list) => [...list]),
  append: changing((list, args) => list.push(...args.bind('object'))),
  extend: changing((list, args) => {
    const added = iterate(args.bind('iterable')[0]).slice();
    checkSize(list.length + added.length);
    for (const item of added) list.push(item);
  }),
  insert: changing((list, args) => {
    const [index, item] = args.bind('index', 'object');
    list.splice(expectCount(index), 0, item);
  }),
  remove: changing((list, args) => list.splice(indexOf(list, args.bind('value')[0]), 1)),
  pop(list, args) {
    const [given = -1n] = args.bind('index?');
    const index = expectCount(given);
    if (list.at(index) === undefined)
      throw valueError(list.length === 0 ? 'the list is empty' : `the list has no item ${index}`);
    return list.splice(index, 1)[0]!;
  },
  clear: changing((list, args) => {
    args.bind();
    list.length = 0;
  }),
  reverse: changing((list, args) => {
    args.bind();
    list.reverse();
  }),
  sort: changing(sort),
});
