// How a filter or test declares its arguments.
import { DEFAULT_RELEASE, isAtLeast } from '../../config/ansible-release.ts';
import { Bytes } from '../../values/bytes.ts';
import { Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import type { Filter, RenderContext } from '../plugins.ts';
import { expectText } from '../python/expect.ts';

/** By name, or by several with spaces between. One from a collection has its full name: `community.general.dict_kv`. */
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

/** Whether the release of ansible-core that runner reports is this one or a later. */
export function isSince({ environment }: RenderContext, release: `2.${number}`): boolean {
  return isAtLeast(toText(environment.setting('RUNNER_ANSIBLE_VERSION') ?? DEFAULT_RELEASE), release);
}

/** Like `toText`, but bytes give the text that they hold. */
export function textOf(value: Value): string {
  return value instanceof Bytes ? value.plain() : toText(value);
}

/** Spreads a table whose keys may be several names with spaces between, such as `'eq equalto =='`. */
export function byEachName<Entry>(table: Readonly<Record<string, Entry>>): Map<string, Entry> {
  return new Map(
    Object.entries(table).flatMap(([names, entry]) => names.split(' ').map((name) => [name, entry] as const)),
  );
}
