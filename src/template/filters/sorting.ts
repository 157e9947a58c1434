// Ordering and grouping.
import { compare, equals, iterate, truthy } from '../../values/compare.ts';
import { tuple, type Value } from '../../values/value.ts';
import type { Filter } from '../plugins.ts';
import { expectChoice, expectDict, expectText } from '../python/expect.ts';
import { asText } from '../python/objects.ts';
import { attributeGetter, type Getter, keyGetter } from './attributes.ts';
import { type Filters, REQUIRED, undefinedBecause, withArguments } from './define.ts';
import { looseVersion } from './version-schemes.ts';

/** Stable, in reverse too. */
export function sortBy(items: readonly Value[], keyOf: Getter, reverse = false): Value[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  keyed.sort((left, right) => (reverse ? compare(right.key, left.key) : compare(left.key, right.key)));
  return keyed.map(({ item }) => item);
}

function extreme(direction: 1 | -1): Filter {
  return withArguments({ case_sensitive: false, attribute: null }, (input, { case_sensitive, attribute }) => {
    const [items, keyOf] = [iterate(input), keyGetter(attribute, case_sensitive)];
    if (items.length === 0) return undefinedBecause('there is no least or greatest item: the list is empty');
    const keyed = items.map((item) => ({ item, key: keyOf(item) }));
    return keyed.reduce((best, next) => (compare(next.key, best.key) * direction > 0 ? next : best)).item;
  });
}

export const sortingFilters: Filters = {
  min: extreme(-1),
  max: extreme(1),

  sort: withArguments({ reverse: false, case_sensitive: false, attribute: null }, (input, args) => {
    const attributes = asText(args.attribute)?.split(',') ?? [args.attribute];
    const getters = attributes.map((attribute) => keyGetter(attribute, args.case_sensitive));
    return sortBy(iterate(input), (item) => getters.map((get) => get(item)), truthy(args.reverse));
  }),

  dictsort: withArguments({ case_sensitive: false, by: 'key', reverse: false }, (input, args) => {
    const position = expectChoice('by', args.by, ['key', 'value']) === 'key' ? 0n : 1n;
    return sortBy(
      expectDict(input).entries().map(tuple),
      keyGetter(position, args.case_sensitive),
      truthy(args.reverse),
    );
  }),

  groupby: withArguments({ attribute: REQUIRED, default: null, case_sensitive: false }, (input, args) => {
    const keyOf = keyGetter(args.attribute, args.case_sensitive, args.default);
    const groups: Value[][] = [];
    for (const item of sortBy(iterate(input), keyOf)) {
      const last = groups.at(-1);
      if (last && equals(keyOf(last[0]!), keyOf(item))) last.push(item);
      else groups.push([item]);
    }
    const nameOf = attributeGetter(args.attribute, args.default);
    return groups.map((group) => tuple([nameOf(group[0]!), group]));
  }),

  'community.general.version_sort': withArguments({ reverse: false }, (input, { reverse }) =>
    sortBy(iterate(input), (item) => looseVersion(expectText(item)), truthy(reverse)),
  ),
};
