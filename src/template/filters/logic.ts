// Defaults, choices and types.
import { RunnerError } from '../../errors/error.ts';
import { Callable } from '../../values/callable.ts';
import { equals, truthy } from '../../values/compare.ts';
import { Undefined } from '../../values/markers.ts';
import { toText, typeName } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import type { RenderContext } from '../plugins.ts';
import { METHOD_TYPE } from '../python/methods/bind.ts';
import { asText } from '../python/objects.ts';
import { UNCALLED_HINT } from '../runtime/finish.ts';
import { acceptingUndefined, type Filters, REQUIRED, simple, withArguments } from './define.ts';

const TRUE_WORDS = new Set(['yes', 'on', 'true', '1']);
const FALSE_WORDS = new Set(['no', 'off', 'false', '0', '']);

function toBoolean(input: Value, context: RenderContext): boolean {
  const word = asText(input)?.toLowerCase();
  if (word === undefined) return equals(input, 1n);
  if (!TRUE_WORDS.has(word) && !FALSE_WORDS.has(word)) {
    const hint = 'It knows yes, on, true and 1, and no, off, false and 0.';
    context.warn('unknown-boolean', 'the bool filter took text that it does not know as false', hint);
  }
  return TRUE_WORDS.has(word);
}

function typeOf(input: Value, context: RenderContext): string {
  // Ansible has its own code for some methods of a variable's list or dict, and calls those "method".
  if (input instanceof Callable && input.typeName === METHOD_TYPE)
    context.warn('uncalled', `"${input.name}" is a method that is not called`, UNCALLED_HINT);
  return typeName(input);
}

const orDefault = acceptingUndefined(
  withArguments({ default_value: '', boolean: false }, (input, { default_value, boolean }) => {
    return input instanceof Undefined || (truthy(boolean) && !truthy(input)) ? default_value : input;
  }),
);

export const logicFilters: Filters = {
  'default d': orDefault,
  bool: simple(toBoolean),
  type_debug: acceptingUndefined(simple(typeOf)),

  ternary: acceptingUndefined(
    withArguments({ true_val: REQUIRED, false_val: REQUIRED, none_val: null }, (input, args) => {
      if (input instanceof Undefined) return input;
      if (input === null && args.none_val !== null) return args.none_val;
      return truthy(input) ? args.true_val : args.false_val;
    }),
  ),

  mandatory: acceptingUndefined(
    withArguments({ msg: null }, (input, { msg }) => {
      if (!(input instanceof Undefined)) return input;
      throw new RunnerError('mandatory-variable', msg === null ? mandatoryMessage(input) : toText(msg));
    }),
  ),
};

function mandatoryMessage(missing: Undefined): string {
  try {
    return missing.raise();
  } catch (error) {
    if (!(error instanceof RunnerError)) throw error;
    const name = /^('.+?') is undefined/.exec(error.message)?.[1];
    return name ? `Mandatory variable ${name} not defined.` : `Mandatory variable not defined: ${error.message}`;
  }
}
