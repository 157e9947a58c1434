// What kind of value something is.
import { parseBoolean } from '../../values/boolean.ts';
import { Callable } from '../../values/callable.ts';
import { isNumeric, truthy } from '../../values/compare.ts';
import { Encrypted, Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { acceptingUndefined, type Filters, REQUIRED, simple, withArguments } from '../filters/define.ts';
import { isIterable } from '../filters/lists.ts';
import type { Filter, PluginKind } from '../plugins.ts';
import { defined } from '../python/errors.ts';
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

/** The tests that Ansible before 2.19 answered for an undefined value too. */
export const kindTests: Filters = {
  none: simple((input) => input === null),
  boolean: simple((input) => typeof input === 'boolean'),
  true: simple((input) => input === true),
  false: simple((input) => input === false),
  integer: simple((input) => typeof input === 'bigint'),
  float: simple((input) => typeof input === 'number'),
  number: simple(isNumeric),
  string: simple((input) => asText(input) !== undefined),
  mapping: simple((input) => input instanceof Dict),
  sequence: simple(isIterable),
  sameas: withArguments({ other: REQUIRED }, (input, { other }) => Object.is(input, defined(other))),
};

function falseIfUndefined(test: Filter): Filter {
  return acceptingUndefined((input, args, context) => {
    if (!(input instanceof Undefined)) return test(input, args, context);
    const message = 'this test is false for an undefined value, which ansible-core 2.19 and later refuse';
    context.warn('undefined-in-test', message, 'Test "is defined" first, or add "| default(...)".');
    return false;
  });
}

export const typeTests: Filters = {
  ...Object.fromEntries(Object.entries(kindTests).map(([name, test]) => [name, falseIfUndefined(test)])),
  defined: acceptingUndefined(simple((input) => !(input instanceof Undefined))),
  undefined: acceptingUndefined(simple((input) => input instanceof Undefined)),
  truthy: truthIs(true),
  falsy: truthIs(false),
  'nan isnan': simple((input) => Number.isNaN(input)),
  lower: simple((input) => isLowerText(toText(input))),
  upper: simple((input) => isUpperText(toText(input))),
  escaped: simple((input) => input instanceof Markup),
  iterable: simple(isIterable),
  callable: simple((input) => input instanceof Callable),
  vault_encrypted: simple((input) => input instanceof Encrypted),
  filter: namesPlugin('filter'),
  test: namesPlugin('test'),
};
