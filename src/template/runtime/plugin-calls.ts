// Finding and calling filters, tests and lookups.
import { RunnerError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { builtinName } from '../../text/plugin-name.ts';
import { Arguments } from '../../values/callable.ts';
import { truthy } from '../../values/compare.ts';
import { Undefined, UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { NOT_KNOWN } from '../../values/unknown.ts';
import type { Value } from '../../values/value.ts';
import type { Plugin, PluginKind, Plugins, RenderContext } from '../plugins.ts';
import { expectText } from '../python/expect.ts';
import { TEMPLATE_LIMIT } from '../python/limits.ts';
import { readsCopies } from '../python/methods/changes.ts';
import { asText, Range } from '../python/objects.ts';
import { literalFromText } from '../text-literal.ts';
import { anySecrets, followFilter } from './derived.ts';
import { asArgument, asPrinted } from './literals.ts';
import { Failed, firstUndefined, NO_ELSE, NOTHING } from './missing.ts';

export function findPlugin<Kind extends PluginKind>(plugins: Plugins, kind: Kind, name: string): Plugin<Kind> {
  const plugin = plugins.find(kind, name);
  if (plugin) return plugin;
  const isTest = kind === 'filter' && plugins.find('test', name) !== undefined;
  const hint = isTest
    ? `It is a test: write "is ${name}".`
    : (plugins.explain?.(kind, name) ?? didYouMean(name, plugins.names(kind)));
  throw new RunnerError(`unknown-${kind}`, `there is no ${kind} named "${name}"`, { hint });
}

export function undefinedArgument({ positional, named }: Arguments): Undefined | undefined {
  return firstUndefined(positional) ?? (named.size > 0 ? firstUndefined(named.values()) : undefined);
}

export function applyPlugin(
  kind: 'filter' | 'test',
  name: string,
  given: Value,
  args: Arguments,
  context: RenderContext,
): Value {
  const result = callPlugin(kind, name, given, args, context);
  const { secrets, vaults } = context.environment;
  if (kind === 'filter' && anySecrets(secrets) && !(result instanceof Undefined)) {
    const open = vaults.closed ? vaults.openerFor(name) : (value: Value): Value => value;
    followFilter(secrets, builtinName(name), open(given), vaults.openedArguments(args, open), result);
  }
  return result;
}

function callPlugin(
  kind: 'filter' | 'test',
  name: string,
  given: Value,
  args: Arguments,
  context: RenderContext,
): Value {
  const { plugins, vaults } = context.environment;
  const plugin = findPlugin(plugins, kind, name);
  if (given instanceof Failed) return given;
  const input = given === NOTHING ? nothingFor(kind, name) : given;
  const missing = plugin.acceptsUndefined ? undefined : input instanceof Undefined ? input : undefinedArgument(args);
  if (missing) return missing;
  try {
    // Only a template that names `to_yaml` or its kin can tell what this changes, so only those pay for it.
    const open = vaults.closed && vaults.openerFor(name);
    const result = open
      ? plugin(
          open(input),
          vaults.openedArguments(args, (value) => asArgument(open(value))),
          context,
        )
      : plugin(input, args, context);
    // As in Ansible, a range that has been through a filter is a list.
    return result instanceof Range ? result.items() : readsCopies() ? asPrinted(result) : result;
  } catch (error) {
    return retryWithLiterals(error, [input, ...args.positional], context, ([first = null, ...rest]) =>
      plugin(first, new Arguments(rest, args.named), context),
    );
  }
}

/** An inline `if` that gave nothing is undefined to those that ask, and empty text to other filters. */
function nothingFor(kind: 'filter' | 'test', name: string): Value {
  if (/^(d|default|mandatory|defined|undefined)$/.test(builtinName(name))) return NO_ELSE;
  return kind === 'filter' ? '' : NOTHING;
}

/** After `error`, tries again with lists and dicts in place of the texts that spell them. Failing that, throws it. */
export function retryWithLiterals<Result>(
  error: unknown,
  values: readonly Value[],
  context: RenderContext,
  work: (values: Value[]) => Result,
): Result {
  if (!(error instanceof RunnerError) || error.code !== 'type-error') throw error;
  const warnings: Parameters<RenderContext['warn']>[] = [];
  const read = (text: string): Value =>
    literalFromText(text, ({ code, message, hint }) => warnings.push([code, message, hint])) ?? text;
  const converted = values.map((value) => (typeof value === 'string' ? read(value) : value));
  if (warnings.length === 0) throw error;
  try {
    const result = work(converted);
    for (const warning of warnings) context.warn(...warning);
    return result;
  } catch (again) {
    throw again instanceof RunnerError ? error : again;
  }
}

/** Runs a lookup to its list of results. */
export function runLookup(
  name: string,
  terms: readonly Value[],
  options: ReadonlyMap<string, Value>,
  context: RenderContext,
): Value[] {
  const lookup = findPlugin(context.environment.plugins, 'lookup', name);
  if (!lookup.acceptsUndefined) undefinedArgument(new Arguments(terms, options))?.raise();
  // A lookup that skips what is undefined must not skip what failed.
  else for (const term of [terms].flat(2)) if (term instanceof Failed) term.raise();
  try {
    return lookup(terms, options, context);
  } catch (error) {
    return retryWithLiterals(error, terms, context, (converted) => lookup(converted, options, context));
  }
}

/** The functions `lookup`, and with `alwaysList` `query` and `q`. */
export function callLookup({ positional, named }: Arguments, alwaysList: boolean, context: RenderContext): Value {
  const [first, ...terms] = positional;
  if (first === undefined) throw new RunnerError('bad-call', 'this call needs the name of a lookup');
  const name = expectText(first);
  const options = new Map([...named].filter(([key]) => key !== 'wantlist' && key !== 'errors'));
  const wantsList = alwaysList || truthy(named.get('wantlist') ?? false);
  const onError = toText(named.get('errors') ?? 'strict');
  // `errors` covers the lookup's own work, not a wrong name or a missing term.
  const { acceptsUndefined } = findPlugin(context.environment.plugins, 'lookup', name);
  const missing = acceptsUndefined ? undefined : undefinedArgument(new Arguments(terms, options));
  if (missing) return missing;
  try {
    const results = runLookup(name, terms, options, context);
    return wantsList ? results : collapse(results);
  } catch (error) {
    const isLookupsOwn =
      error instanceof RunnerError && ![UNDEFINED_VARIABLE, TEMPLATE_LIMIT, NOT_KNOWN].includes(error.code);
    if (!isLookupsOwn || (onError !== 'ignore' && onError !== 'warn')) throw error;
    if (onError === 'warn') context.warn(error.code, `the lookup "${name}" failed: ${error.message}`, error.hint);
    return wantsList ? [] : null;
  }
}

function collapse(results: Value[]): Value {
  if (results.length === 1) return results[0]!;
  const texts = results.map(asText);
  return results.length === 0 || texts.includes(undefined) ? results : texts.join(',');
}
