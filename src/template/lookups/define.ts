// How a lookup declares its options, and finds its files.
import { RunnerError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { candidates, findFile } from '../../files/search.ts';
import { parseBoolean } from '../../values/boolean.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import type { Lookup, RenderContext } from '../plugins.ts';

/** By name. One that belongs to a collection goes by its full name. */
export type Lookups = Readonly<Record<string, Lookup>>;

export type Options<Name extends string> = Readonly<Record<Name, Value>>;

/** Declares a lookup with the defaults of its options. Like Ansible, it passes over other options, but it warns. */
export function withOptions<Name extends string>(
  defaults: Options<Name>,
  body: (terms: readonly Value[], options: Options<Name>, context: RenderContext) => Value[],
): Lookup {
  return (terms, given, context) => {
    const options: Record<string, Value> = { ...defaults };
    for (const [name, value] of given) {
      if (Object.hasOwn(defaults, name)) options[name] = value;
      else
        context.warn('unknown-option', `this lookup has no option "${name}"`, didYouMean(name, Object.keys(defaults)));
    }
    return body(terms, options as Options<Name>, context);
  };
}

/** The options with those that a term gives as `name=value` on top. */
export function overridden<Name extends string>(
  options: Options<Name>,
  pairs: Iterable<[string, Value]>,
): Options<Name> {
  const merged: Record<string, Value> = { ...options };
  for (const [name, value] of pairs) {
    if (!Object.hasOwn(options, name)) {
      const hint = `Its options are: ${Object.keys(options).join(', ')}.`;
      throw new RunnerError('unknown-option', `this lookup has no option "${name}"`, { hint });
    }
    merged[name] = value;
  }
  return merged as Options<Name>;
}

export function booleanOption(value: Value): boolean {
  return parseBoolean(value) ?? false;
}

/** A list, or text with commas. */
export function listOption(value: Value): string[] {
  if (Array.isArray(value)) return value.map(toText);
  return value === null
    ? []
    : toText(value)
        .split(',')
        .map((item) => item.trim());
}

/** `kind` is the subfolder that is tried first. */
export function requireFile({ searchPath }: RenderContext, kind: string, name: string): string {
  const path = findFile(searchPath, kind, name);
  if (path !== undefined) return path;
  const hint = `It was sought at: ${[...new Set(candidates(searchPath, kind, name))].join(', ')}.`;
  throw new RunnerError('missing-file', `could not find the file "${name}"`, { hint });
}
