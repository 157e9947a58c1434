// Comparing values, lists and text.
import { splitUrl } from '../../text/url.ts';
import { compare, equals, iterate, truthy } from '../../values/compare.ts';
import type { Value } from '../../values/value.ts';
import { type Filters, simple, textOf, withArguments } from '../filters/define.ts';
import { compileRegex } from '../filters/regex.ts';
import { isAmong } from '../filters/value-set.ts';
import type { Filter } from '../plugins.ts';
import { expectChoice } from '../python/expect.ts';
import { asText } from '../python/objects.ts';
import { arithmetic, contains } from '../python/operators.ts';

function binary(parameter: string, holds: (input: Value, other: Value) => boolean): Filter {
  return (input, args) => holds(input, args.bind(parameter)[0]);
}

function matching(method: 'match' | 'search'): Filter {
  return withArguments({ pattern: '', ignorecase: false, multiline: false }, (input, args) => {
    return compileRegex(args.pattern, args)[method](textOf(input)) !== undefined;
  });
}

function hasScheme(input: Value, schemes: Value, needsHost: boolean): boolean {
  const text = asText(input);
  if (text === undefined || text.includes('[') !== text.includes(']')) return false;
  const { scheme, netloc } = splitUrl(text);
  if (truthy(schemes) && !contains(schemes, scheme)) return false;
  return !needsHost || netloc !== '' || scheme === 'file';
}

export const comparisonTests: Filters = {
  'eq equalto ==': binary('other', equals),
  'ne !=': binary('other', (input, other) => !equals(input, other)),
  'lt lessthan <': binary('other', (input, other) => compare(input, other) < 0),
  'le <=': binary('other', (input, other) => compare(input, other) <= 0),
  'gt greaterthan >': binary('other', (input, other) => compare(input, other) > 0),
  'ge >=': binary('other', (input, other) => compare(input, other) >= 0),

  odd: simple((input) => equals(arithmetic('%', input, 2n), 1n)),
  even: simple((input) => equals(arithmetic('%', input, 2n), 0n)),
  divisibleby: binary('num', (input, divisor) => equals(arithmetic('%', input, divisor), 0n)),

  in: binary('seq', (input, container) => contains(container, input)),
  contains: binary('value', contains),
  any: simple((input) => iterate(input).some(truthy)),
  all: simple((input) => iterate(input).every(truthy)),
  'subset issubset': binary('b', (input, other) => iterate(input).every(isAmong(iterate(other)))),
  'superset issuperset': binary('b', (input, other) => iterate(other).every(isAmong(iterate(input)))),

  match: matching('match'),
  search: matching('search'),
  regex: withArguments({ pattern: '', ignorecase: false, multiline: false, match_type: 'search' }, (input, args) => {
    const type = expectChoice('match_type', args.match_type, ['search', 'match', 'fullmatch']);
    return compileRegex(args.pattern, args)[type === 'fullmatch' ? 'fullMatch' : type](textOf(input)) !== undefined;
  }),

  uri: withArguments({ schemes: null }, (input, { schemes }) => hasScheme(input, schemes, false)),
  url: withArguments({ schemes: null }, (input, { schemes }) => hasScheme(input, schemes, true)),
  urn: simple((input) => hasScheme(input, ['urn'], false)),
};
