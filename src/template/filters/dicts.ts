// Between dicts and lists, and reading members.
import { pythonRegex } from '../../text/regex.ts';
import { Arguments } from '../../values/callable.ts';
import { truthy } from '../../values/compare.ts';
import { repr, toText, typeName } from '../../values/print.ts';
import { Dict, tuple, type Value } from '../../values/value.ts';
import type { Filter } from '../plugins.ts';
import { defined, typeError, valueError } from '../python/errors.ts';
import { expectChoice, expectDict, expectList, expectText } from '../python/expect.ts';
import { attributeOf, getItem } from '../python/members.ts';
import { entriesFrom } from '../python/methods/dicts.ts';
import { asText } from '../python/objects.ts';
import { type Filters, REQUIRED, simple, undefinedBecause, withArguments } from './define.ts';

function memberOf(item: Value, key: Value): Value {
  const member = Array.isArray(item) && typeof key === 'bigint' ? item.at(Number(key)) : expectDict(item).get(key);
  if (member === undefined) throw valueError(`an item has no key ${repr(key)}`);
  return member;
}

function keyedBy(items: Value[], key: Value, overwrites: boolean): Dict {
  const keyed = new Dict();
  for (const item of items) {
    const name = memberOf(expectDict(item), key);
    if (!overwrites && keyed.has(name)) throw valueError(`two items have ${repr(name)} as their ${repr(key)}`);
    keyed.set(name, item);
  }
  return keyed;
}

/** The list that `path` leads to in `item`. */
export function subelementsOf(item: Value, path: Value[], skipMissing: boolean): Value[] {
  let found = item;
  for (const key of path) {
    if (skipMissing && !(found instanceof Dict && found.has(key))) return [];
    found = memberOf(found, key);
  }
  if (Array.isArray(found)) return found;
  throw typeError(`${repr(path.at(-1) ?? null)} should hold a list, but holds ${typeName(defined(found))}`);
}

const KEY_MATCHES: Record<string, (key: string, pattern: string) => boolean> = {
  equal: (key, pattern) => key === pattern,
  starts_with: (key, pattern) => key.startsWith(pattern),
  ends_with: (key, pattern) => key.endsWith(pattern),
  regex: (key, pattern) => pythonRegex(pattern).match(key) !== undefined,
};

/** A filter on the keys of each dict in a list. `rename` gives a key's new name, or undefined to drop it. */
function onKeys(
  rename: (key: Value, targets: Value[], matches: (target: Value) => boolean) => Value | undefined,
): Filter {
  return withArguments({ target: REQUIRED, matching_parameter: 'equal' }, (input, { target, matching_parameter }) => {
    const test = KEY_MATCHES[expectChoice('matching_parameter', matching_parameter, Object.keys(KEY_MATCHES))]!;
    if (!truthy(target)) throw valueError('the target is empty');
    const targets = Array.isArray(target) ? target : [target];
    return expectList(input).map((item) => {
      const changed = new Dict();
      for (const [key, value] of expectDict(item)) {
        const name = rename(key, targets, (pattern) => test(expectText(key), expectText(pattern)));
        if (name !== undefined) changed.set(name, value);
      }
      return changed;
    });
  });
}

export const dictFilters: Filters = {
  items: simple((input) => expectDict(input).entries().map(tuple)),

  attr: withArguments({ name: REQUIRED }, (input, { name }) => {
    const attribute = attributeOf(input, expectText(name));
    return attribute === undefined ? undefinedBecause(`${typeName(input)} has no attribute ${repr(name)}`) : attribute;
  }),

  extract: withArguments({ container: REQUIRED, morekeys: null }, (input, { container, morekeys }) => {
    const more = Array.isArray(morekeys) ? morekeys : morekeys === null ? [] : [morekeys];
    return [input, ...more].reduce((found, key) => getItem(found, key), container);
  }),

  dict2items: withArguments({ key_name: 'key', value_name: 'value' }, (input, { key_name, value_name }) =>
    Array.from(expectDict(input), ([key, value]) => new Dict().set(key_name, key).set(value_name, value)),
  ),

  items2dict: withArguments({ key_name: 'key', value_name: 'value' }, (input, { key_name, value_name }) => {
    const keyOf = (item: Value): Value => asText(memberOf(item, key_name)) ?? memberOf(item, key_name);
    return new Dict(expectList(input).map((item) => [keyOf(item), memberOf(item, value_name)]));
  }),

  rekey_on_member: withArguments({ key: REQUIRED, duplicates: 'error' }, (input, { key, duplicates }) => {
    const overwrites = expectChoice('duplicates', duplicates, ['error', 'overwrite']) === 'overwrite';
    return keyedBy(input instanceof Dict ? input.values() : expectList(input), key, overwrites);
  }),

  subelements: withArguments({ subelements: REQUIRED, skip_missing: false }, (input, { subelements, skip_missing }) => {
    const path = asText(subelements)?.split('.') ?? expectList(subelements);
    return (input instanceof Dict ? input.values() : expectList(input)).flatMap((item) =>
      subelementsOf(item, path, truthy(skip_missing)).map((element) => tuple([item, element])),
    );
  }),

  'community.general.dict': simple((input) => new Dict(entriesFrom(new Arguments([input])))),
  'community.general.dict_kv': withArguments({ key: REQUIRED }, (input, { key }) => new Dict([[key, input]])),
  'community.general.groupby_as_dict': withArguments({ attribute: REQUIRED }, (input, { attribute }) =>
    keyedBy(expectList(input), attribute, false),
  ),
  'community.general.keep_keys': onKeys((key, targets, matches) => (targets.some(matches) ? key : undefined)),
  'community.general.remove_keys': onKeys((key, targets, matches) => (targets.some(matches) ? undefined : key)),
  'community.general.replace_keys': onKeys((key, targets, matches) => {
    const target = targets.find((one) => matches(memberOf(one, 'before')));
    return target === undefined ? key : toText(memberOf(target, 'after'));
  }),
};
