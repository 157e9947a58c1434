// Lookups that only rearrange their terms, mostly for `with_*`.
import { iterate, truthy } from '../../values/compare.ts';
import { Dict, tuple, type Value } from '../../values/value.ts';
import { product, zipLongest } from '../filters/combinatorics.ts';
import { subelementsOf } from '../filters/dicts.ts';
import { flatten } from '../filters/lists.ts';
import { Random } from '../filters/random-source.ts';
import type { Lookup } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectDict, expectList, expectText } from '../python/expect.ts';
import { stripText } from '../python/strings.ts';
import { booleanOption, type Lookups } from './define.ts';

function flattenOnce(items: readonly Value[]): Value[] {
  return items.flatMap((item) => item);
}

function listsIn(terms: readonly Value[]): Value[][] {
  if (terms.length === 0) throw valueError('this lookup needs at least one list');
  return terms.map(iterate);
}

function isSkipped(result: Dict): boolean {
  return truthy(result.get('skipped') ?? false);
}

/** A copy of `item` that lacks the member at `path`. */
function omitting(item: Dict, [key = '', ...deeper]: string[]): Dict {
  const copy = new Dict(item);
  if (deeper.length === 0) copy.delete(key);
  else copy.set(key, omitting(expectDict(item.get(key) ?? null), deeper));
  return copy;
}

const subelements: Lookup = (terms) => {
  const [source = null, key = null, flags = new Dict()] = terms;
  if (terms.length < 2 || terms.length > 3) {
    throw valueError('this lookup takes a list of dicts, the name of a list in each, and optionally flags');
  }
  const path = expectText(key).split('.');
  const skipMissing = booleanOption(expectDict(flags).get('skip_missing') ?? false);
  if (source instanceof Dict && isSkipped(source)) return [];
  const items = (source instanceof Dict ? source.values() : expectList(source)).map(expectDict);
  return items.flatMap((item) => {
    const elements = isSkipped(item) ? [] : subelementsOf(item, path, skipMissing);
    const rest = elements.length > 0 ? omitting(item, path) : item;
    return elements.map((element) => tuple([rest, element]));
  });
};

export const loopLookups: Lookups = {
  list: (terms) => [...terms],
  items: flattenOnce,
  indexed_items: (terms) => flattenOnce(terms).map((item, index) => tuple([BigInt(index), item])),
  // Ansible flattens each item as it adds it, and the whole row once more.
  nested: (terms) => product(listsIn(terms)).map((row) => flattenOnce(row.length > 1 ? flattenOnce(row) : row)),
  together: (terms) => zipLongest(listsIn(terms), null).map(flattenOnce),
  random_choice: (terms) => (terms.length > 0 ? [new Random(null).choice(terms)] : []),
  subelements,

  dict: (terms) => terms.flatMap((term) => Array.from(expectDict(term), ([key, value]) => Dict.of({ key, value }))),

  'community.general.cartesian': (terms) => product(listsIn(terms)).map(flattenOnce),
  'community.general.flattened': (terms) =>
    flatten([...terms], Infinity, false)
      .filter((item) => item !== 'None' && item !== 'null')
      .map((item) => (typeof item === 'string' ? stripText(item) : item)),
};
