// Python's `zip` and `itertools`.
import { Arguments } from '../../values/callable.ts';
import { iterate, truthy } from '../../values/compare.ts';
import { tuple, type Value } from '../../values/value.ts';
import { valueError } from '../python/errors.ts';
import { expectCount, optionalCount } from '../python/expect.ts';
import { checkSize } from '../python/limits.ts';
import { type Filters, REQUIRED, withArguments } from './define.ts';

export function zipLongest(lists: Value[][], filler: Value): Value[][] {
  const length = Math.max(0, ...lists.map((list) => list.length));
  return Array.from({ length }, (_, index) => lists.map((list) => (index < list.length ? list[index]! : filler)));
}

export function product(lists: Value[][]): Value[][] {
  if (lists.some((list) => list.length === 0)) return [];
  const count = lists.reduce((rows, list) => rows * list.length, 1);
  checkSize(count * lists.length);
  return Array.from({ length: count }, (_, row) => {
    let period = count;
    return lists.map((list) => list[Math.floor(row / (period /= list.length)) % list.length]!);
  });
}

/** Every way to pick `size` items: in every order, or only in their own. */
function picks(items: Value[], size: number, anyOrder: boolean): Value[] {
  if (size < 0) throw valueError('the number of items to pick cannot be negative');
  if (size > items.length) return [];
  let count = 1;
  for (let taken = 0; taken < size; taken++) count = (count * (items.length - taken)) / (anyOrder ? 1 : taken + 1);
  checkSize(count * size);
  const rows: Value[] = [];
  const picked = new Set<number>();
  function extend(from: number): void {
    if (picked.size === size) return void rows.push(tuple(Array.from(picked, (index) => items[index]!)));
    const last = items.length - (anyOrder ? 1 : size - picked.size);
    for (let index = anyOrder ? 0 : from; index <= last; index++) {
      if (picked.has(index)) continue;
      picked.add(index);
      extend(index + 1);
      picked.delete(index);
    }
  }
  extend(0);
  return rows;
}

/** The input and every positional argument as lists, and the one named argument. */
function listsAndOption(input: Value, { positional, named }: Arguments, name: string): [Value[][], Value | undefined] {
  return [[input, ...positional].map(iterate), new Arguments([], named).bind(`${name}?`)[0]];
}

export const combinatoricFilters: Filters = {
  zip(input, args) {
    const [lists, strict] = listsAndOption(input, args, 'strict');
    const lengths = lists.map((list) => list.length);
    if (truthy(strict ?? false) && new Set(lengths).size > 1) throw valueError('the lists differ in length');
    return Array.from({ length: Math.min(...lengths) }, (_, index) => tuple(lists.map((list) => list[index]!)));
  },

  zip_longest(input, args) {
    const [lists, filler] = listsAndOption(input, args, 'fillvalue');
    return zipLongest(lists, filler ?? null).map(tuple);
  },

  product(input, args) {
    const [lists, repeat] = listsAndOption(input, args, 'repeat');
    const length = expectCount(repeat ?? 1n);
    if (length < 0) throw valueError('"repeat" cannot be negative');
    checkSize(length);
    return product(Array.from({ length }, () => lists).flat()).map(tuple);
  },

  permutations: withArguments({ r: null }, (input, { r }) => {
    const items = iterate(input);
    return picks(items, optionalCount(r) ?? items.length, true);
  }),
  combinations: withArguments({ r: REQUIRED }, (input, { r }) => picks(iterate(input), expectCount(r), false)),
};
