// How a filter or test declares its arguments, and checks what it is given.
import { Undefined } from '../../values/markers.ts';
import { toText, typeName } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Filter, RenderContext } from '../plugins.ts';
import { defined, expectCount, typeError, valueError } from '../runtime/expect.ts';
import { asText, Bytes, expectText } from '../runtime/objects.ts';

/** By name. One that belongs to a collection goes by its full name, such as `community.general.dict_kv`. */
export type Filters = Readonly<Record<string, Filter>>;

/** Stands in for the default of an argument that has none. */
export const REQUIRED = undefined;

/** Declares a filter or test. `defaults` names its arguments in the order in which they may be given by position. */
export function withArguments<Name extends string>(
  defaults: Record<Name, Value | typeof REQUIRED>,
  body: (input: Value, args: Record<Name, Value>, context: RenderContext) => Value,
): Filter {
  const names = Object.keys(defaults) as Name[];
  const parameters = names.map((name) => (defaults[name] === REQUIRED ? name : `${name}?`));
  return (input, args, context) => {
    const bound = { ...defaults };
    (args.bind(...parameters) as (Value | undefined)[]).forEach((value, index) => {
      if (value !== undefined) bound[names[index]!] = value;
    });
    return body(input, bound as Record<Name, Value>, context);
  };
}

/** Declares one that takes no arguments. */
export function simple(body: (input: Value, context: RenderContext) => Value): Filter {
  return (input, args, context) => {
    args.bind();
    return body(input, context);
  };
}

/** Declares one that takes no arguments, and only a string as its input. */
export function onText(body: (input: string) => Value): Filter {
  return simple((input) => body(expectText(input)));
}

export function acceptingUndefined(filter: Filter): Filter {
  return Object.assign(filter, { acceptsUndefined: true });
}

export function undefinedBecause(message: string): Undefined {
  return new Undefined(() => ({ message }));
}

export function expectDict(value: Value): Dict {
  if (value instanceof Dict) return value;
  throw typeError(`expected a dict, but got ${typeName(defined(value))}`);
}

export function expectList(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  throw typeError(`expected a list, but got ${typeName(defined(value))}`);
}

export function expectNumber(value: Value): bigint | number {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  if (typeof value === 'boolean') return BigInt(value);
  throw typeError(
    `expected a number, but got ${typeName(defined(value))}`,
    'Convert it first, with "| int" or "| float".',
  );
}

export function expectChoice<Choice extends string>(name: string, value: Value, choices: readonly Choice[]): Choice {
  const choice = choices.find((one) => one === asText(value));
  if (choice === undefined) throw valueError(`"${name}" must be one of: ${choices.join(', ')}`);
  return choice;
}

/** Like `toText`, but bytes give the text that they hold. */
export function textOf(value: Value): string {
  return value instanceof Bytes ? value.plain() : toText(value);
}

export function optionalCount(value: Value): number | undefined {
  return value === null ? undefined : expectCount(value);
}

export function optionalText(value: Value): string | undefined {
  return value === null ? undefined : expectText(value);
}
