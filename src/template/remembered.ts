// A render that has waited is run again. Plugins that have an effect, or look outside the variables, are not.
import { Dict, tuple, Tuple, type Value } from '../values/value.ts';
import { once } from '../waiting/replay.ts';
import type { Filter, Lookup } from './plugins.ts';

/** Tells calls apart by their scalar arguments. Those that agree in these are told apart by their order. */
export function callKey(name: string, args: readonly Value[]): string {
  return [name, ...args.flat().map((arg) => (typeof arg === 'object' ? '' : arg))].join('\0');
}

/** Each pass gets a copy, since a template may change what it is given. */
export function copyOf<Result extends Value>(result: Result): Result {
  if (Array.isArray(result))
    return (result instanceof Tuple ? tuple(result.map(copyOf)) : result.map(copyOf)) as Result;
  if (!(result instanceof Dict)) return result;
  return new Dict(result.entries().map(([key, member]) => [key, copyOf(member)])) as Result;
}

/** The table with each plugin called once in a render, however many passes that takes. They may not read variables. */
export function remembered<Plugin extends Filter | Lookup>(
  table: Readonly<Record<string, Plugin>>,
): Record<string, Plugin> {
  return Object.fromEntries(
    Object.entries(table).map(([name, plugin]) => {
      const call = plugin as (input: Value, ...rest: unknown[]) => Value;
      const wrapped: typeof call = (input, ...rest) => copyOf(once(callKey(name, [input]), () => call(input, ...rest)));
      return [name, Object.assign(wrapped, plugin)];
    }),
  );
}
