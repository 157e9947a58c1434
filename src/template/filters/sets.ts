// Lists as sets. Results keep the order in which items first appear, unless Ansible gives them in a fixed order of its own.
import { Arguments } from '../../values/callable.ts';
import { iterate, truthy } from '../../values/compare.ts';
import { Undefined } from '../../values/markers.ts';
import { repr } from '../../values/print.ts';
import { Dict, isHashable, type Value } from '../../values/value.ts';
import type { Filter } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectList } from '../python/expect.ts';
import { attributeGetter, keyGetter } from './attributes.ts';
import { type Filters, REQUIRED, simple, withArguments } from './define.ts';
import { hasFixedHash, PythonSet } from './set-order.ts';
import { distinct, isAmong, without } from './value-set.ts';

type SetOperation = (left: Value[], right: Value[]) => Value[];

const union: SetOperation = (left, right) => distinct([...left, ...right]);
const intersect: SetOperation = (left, right) => distinct(left.filter(isAmong(right)));
const difference: SetOperation = (left, right) => distinct(without(left, right));
const symmetricDifference: SetOperation = (left, right) => union(without(left, right), without(right, left));

function ofTwo(operation: SetOperation, method: keyof PythonSet): Filter {
  return withArguments({ b: REQUIRED }, (input, { b }) => {
    const [left, right] = [iterate(input), iterate(b)];
    const isFixed = left.every(hasFixedHash) && right.every(hasFixedHash);
    return isFixed ? new PythonSet(left)[method](new PythonSet(right)) : operation(left, right);
  });
}

/** With `flatten=true`, each argument is a list of the lists to combine. */
function ofMany(operation: SetOperation): Filter {
  return (input, { positional, named }) => {
    const [flatten] = new Arguments([], named).bind('flatten?');
    const given = [input, ...positional];
    const [first = [], ...others] = (truthy(flatten ?? false) ? given.flatMap(expectList) : given).map(iterate);
    return others.reduce(operation, first);
  };
}

export const setFilters: Filters = {
  union: ofTwo(union, 'union'),
  intersect: ofTwo(intersect, 'intersect'),
  difference: ofTwo(difference, 'difference'),
  symmetric_difference: ofTwo(symmetricDifference, 'symmetricDifference'),

  unique: withArguments({ case_sensitive: null, attribute: null }, (input, { case_sensitive, attribute }) => {
    const items = iterate(input);
    // In Ansible, case counts as soon as one item is a list or dict.
    const caseCounts = case_sensitive ?? (attribute === null && !items.every(isHashable));
    if (attribute !== null && items.map(attributeGetter(attribute)).some((key) => key instanceof Undefined))
      throw valueError(`an item has no attribute ${repr(attribute)}`);
    return distinct(items, keyGetter(attribute, caseCounts));
  }),

  'community.general.lists_union': ofMany(union),
  'community.general.lists_intersect': ofMany(intersect),
  'community.general.lists_difference': ofMany(difference),
  'community.general.lists_symmetric_difference': ofMany(symmetricDifference),

  'community.general.counter': simple((input) => {
    const counts = new Dict();
    for (const item of typeof input === 'string' ? input : expectList(input)) {
      counts.set(item, ((counts.get(item) as bigint | undefined) ?? 0n) + 1n);
    }
    return counts;
  }),
};
