// Merging dicts.
import { Arguments } from '../../values/callable.ts';
import { equals, truthy } from '../../values/compare.ts';
import { Undefined } from '../../values/markers.ts';
import { overlay } from '../../values/shared.ts';
import { Dict, type Value } from '../../values/value.ts';
import { typeError } from '../python/errors.ts';
import { expectChoice, expectDict, expectList, expectText } from '../python/expect.ts';
import type { Filters } from './define.ts';
import { flatten } from './lists.ts';
import { sortBy } from './sorting.ts';
import { without } from './value-set.ts';

type ListMerge = (old: Value[], added: Value[]) => Value[];

/** `rp` is for "remove present". */
const LIST_MERGES: Record<string, ListMerge> = {
  replace: (_, added) => added,
  keep: (old) => old,
  append: (old, added) => [...old, ...added],
  prepend: (old, added) => [...added, ...old],
  append_rp: (old, added) => [...without(old, added), ...added],
  prepend_rp: (old, added) => [...added, ...without(old, added)],
};

interface MergeOptions {
  readonly recursive: boolean;
  readonly mergeLists: ListMerge;
}

function mergeOptions(named: ReadonlyMap<string, Value>): MergeOptions {
  const [recursive, listMerge] = new Arguments([], named).bind('recursive?', 'list_merge?');
  const name = expectChoice('list_merge', listMerge ?? 'replace', Object.keys(LIST_MERGES));
  return { recursive: truthy(recursive ?? false), mergeLists: LIST_MERGES[name]! };
}

function mergeDicts(old: Dict, added: Dict, options: MergeOptions): Dict {
  // Ansible does not append a dict's lists to those of an equal dict.
  const appends = options.mergeLists === LIST_MERGES.append || options.mergeLists === LIST_MERGES.prepend;
  if (appends && old.size === added.size && !holdsUndefined(old) && !holdsUndefined(added) && equals(old, added))
    return new Dict(added);
  const merged = new Dict();
  for (const [key, value] of added) {
    const before = old.get(key);
    if (Array.isArray(before) && Array.isArray(value)) merged.set(key, options.mergeLists(before, value));
    else if (options.recursive && before instanceof Dict && value instanceof Dict) {
      merged.set(key, mergeDicts(before, value, options));
    } else merged.set(key, value);
  }
  return overlay(old, merged);
}

function holdsUndefined(value: Value): boolean {
  if (value instanceof Dict) return value.values().some(holdsUndefined);
  return Array.isArray(value) ? value.some(holdsUndefined) : value instanceof Undefined;
}

export const mergingFilters: Filters = {
  combine(input, { positional, named }) {
    const options = mergeOptions(named);
    const terms = flatten([input, ...positional], 1, true);
    if (terms.length < 2) return terms[0] ?? new Dict();
    const dicts = terms.map(expectDict);
    // Plain overwriting needs no copy for each step, which counts when a long list is combined.
    if (dicts.length > 2 && !options.recursive && options.mergeLists === LIST_MERGES.replace)
      return new Dict(dicts.flatMap((dict) => dict.entries()));
    return dicts.reduceRight((added, old) => mergeDicts(old, added, options));
  },

  'community.general.lists_mergeby'(input, { positional, named }) {
    if (positional.length === 0) throw typeError('the name of the key to merge by is missing');
    const [index, options] = [expectText(positional.at(-1)!), mergeOptions(named)];
    const lists = [input, ...positional.slice(0, -1)]
      .map(expectList)
      .flatMap((list) => (list.every(Array.isArray) ? list : [list]).filter(truthy) as Value[][]);
    if (lists.length < 2) return lists[0] ?? [];
    return lists.reduceRight((added, old) => {
      const byIndex = new Dict();
      for (const item of [...old, ...added].map(expectDict)) {
        const key = item.get(index);
        if (key !== undefined) byIndex.set(key, mergeDicts(expectDict(byIndex.get(key) ?? new Dict()), item, options));
      }
      return sortBy(byIndex.values(), (item) => expectDict(item).get(index)!);
    });
  },
};
