// What kind of value something is.
import { parseBoolean } from '../../values/boolean.ts';
import { Callable } from '../../values/callable.ts';
import { isNumeric, truthy } from '../../values/compare.ts';
import { Encrypted, Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { acceptingUndefined, type Filters, simple, withArguments } from '../filters/define.ts';
import { isIterable } from '../filters/lists.ts';
import type { Filter, PluginKind } from '../plugins.ts';
import { asText, Markup } from '../python/objects.ts';
import { isLowerText, isUpperText } from '../python/strings.ts';

function truthIs(wanted: boolean): Filter {
  return withArguments({ convert_bool: false }, (input, { convert_bool }) => {
    return ((truthy(convert_bool) ? parseBoolean(input) : undefined) ?? truthy(input)) === wanted;
  });
}

function namesPlugin(kind: PluginKind): Filter {
  return simple((input, { environment }) => typeof input === 'string' && !!environment.plugins.find(kind, input));
}

export const typeTests: Filters = {
  defined: acceptingUndefined(simple((input) => !(input instanceof Undefined))),
  undefined: acceptingUndefined(simple((input) => input instanceof Undefined)),
  none: simple((input) => input === null),
  boolean: simple((input) => typeof input === 'boolean'),
  true: simple((input) => input === true),
  false: simple((input) => input === false),
  truthy: truthIs(true),
  falsy: truthIs(false),
  integer: simple((input) => typeof input === 'bigint'),
  float: simple((input) => typeof input === 'number'),
  number: simple(isNumeric),
  'nan isnan': simple((input) => Number.isNaN(input)),
  string: simple((input) => asText(input) !== undefined),
  lower: simple((input) => isLowerText(toText(input))),
  upper: simple((input) => isUpperText(toText(input))),
  escaped: simple((input) => input instanceof Markup),
  mapping: simple((input) => input instanceof Dict),
  iterable: simple(isIterable),
  sequence: simple(isIterable),
  callable: simple((input) => input instanceof Callable),
  vault_encrypted: simple((input) => input instanceof Encrypted),
  filter: namesPlugin('filter'),
  test: namesPlugin('test'),
};
