// What compiled expressions call. Each step notes its site first, so that an error can be placed without a `try` each.
import { RunnerError } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { Arguments, Callable } from '../../values/callable.ts';
import { iterate, truthy } from '../../values/compare.ts';
import { Undefined } from '../../values/markers.ts';
import { toText, typeName } from '../../values/print.ts';
import { mapScalars } from '../../values/secrets.ts';
import { type ArithmeticOperator, Dict, tuple, type Value } from '../../values/value.ts';
import type { RenderContext } from '../plugins.ts';
import { defined, typeError } from '../python/errors.ts';
import { expectText } from '../python/expect.ts';
import { type Access, getAttribute, getItem } from '../python/members.ts';
import { METHOD_TYPE } from '../python/methods/bind.ts';
import { readsCopies } from '../python/methods/changes.ts';
import { applySign, arithmetic, comparison, type Comparison } from '../python/operators.ts';
import { getSlice } from '../python/slices.ts';
import { LOOKUP_FUNCTIONS } from '../syntax/embedded.ts';
import type { Site } from '../syntax/nodes.ts';
import { type Origin, spanIn } from '../syntax/origin.ts';
import { anySecrets, followSecrets, isText } from './derived.ts';
import { GLOBALS } from './globals.ts';
import { asLiteral, handOver, madeOf } from './literals.ts';
import { Loop } from './loop.ts';
import { type Locals, Macro } from './macro.ts';
import { deferred, NOTHING } from './missing.ts';
import { applyPlugin, callLookup, retryWithLiterals, undefinedArgument } from './plugin-calls.ts';
import type { RenderServices } from './services.ts';
import type { VaultAccess } from './vaults.ts';

/** The variables as one template and those it includes read them. */
export interface Names {
  read(name: string): Value | undefined;
  /** Told when a local name is read. */
  onLocal?(): void;
}

/** Its members are worked out only if there is an error to report. */
class SourceAccess implements Access {
  constructor(
    private readonly origin: Origin,
    private readonly site: Site,
  ) {}

  get at(): Span | undefined {
    return spanIn(this.origin, this.site);
  }

  get text(): string {
    return this.origin.at?.file.secret ? '...' : this.origin.source.slice(this.site.start, this.site.end);
  }
}

/** `lookup`, `query` or `q`, which decides for itself what to do with an undefined term. */
class LookupFunction extends Callable {}

export class Evaluation {
  protected site: Site | undefined;
  private pluginContext: RenderContext | undefined;

  constructor(
    protected readonly scope: RenderServices,
    protected readonly origin: Origin,
    protected readonly names: Names,
  ) {}

  get nothing(): Value {
    return NOTHING;
  }

  get noArguments(): Arguments {
    return Arguments.none;
  }

  private get vaults(): VaultAccess {
    return this.scope.environment.vaults;
  }

  protected get position(): Span | undefined {
    return this.site ? spanIn(this.origin, this.site) : this.origin.at;
  }

  protected get context(): RenderContext {
    return (this.pluginContext ??= this.scope.context(() => this.position));
  }

  /** Gives an error that has no position the place of the last step. */
  protected withSite(error: unknown): unknown {
    if (error instanceof RunnerError) error.at ??= this.position;
    return error;
  }

  name(site: Site, frame: Locals, name: string): Value {
    this.site = site;
    const local = frame.lookup(name);
    if (local !== undefined) {
      this.names.onLocal?.();
      return local;
    }
    const variable = this.names.read(name);
    if (variable !== undefined) return variable;
    if (LOOKUP_FUNCTIONS.has(name)) return new LookupFunction(name, (args) => this.lookup(name, args));
    return GLOBALS.get(name) ?? this.unknown(site, frame, name);
  }

  /** A name that the template sets itself, and that is undefined until it does. */
  local(site: Site, frame: Locals, name: string): Value {
    if (frame.lookup(name) !== undefined) return this.name(site, frame, name);
    const hint = 'The template sets this name further down, which hides any variable of that name.';
    return new Undefined(() => ({ message: `'${name}' is undefined`, hint, at: spanIn(this.origin, site) }));
  }

  private lookup(name: string, args: Arguments): Value {
    this.scope.taint();
    return callLookup(this.vaults.lookupArguments(args), name !== 'lookup', this.context);
  }

  private unknown(site: Site, frame: Locals, name: string): Undefined {
    return new Undefined(() => ({
      message: `'${name}' is undefined`,
      hint: didYouMean(name, [...Object.keys(frame.variables), ...this.scope.variableNames()]),
      at: spanIn(this.origin, site),
    }));
  }

  embedded(site: Site, source: string): Value {
    if (this.context.environment.setting('ALLOW_EMBEDDED_TEMPLATES') === false) return source;
    this.site = site;
    const hint = 'Name the variable without {{ }}, and join it to text with "~".';
    this.context.warn('nested-template', 'a quoted text inside an expression has a template in it', hint);
    return this.scope.renderValue({ source, at: this.position });
  }

  /** A lookup's argument, in which any text that is one of the template's own `sources` is rendered. */
  embeddedIn(site: Site, value: Value, ...sources: string[]): Value {
    return mapScalars(value, (one) =>
      typeof one === 'string' && sources.includes(one) ? this.embedded(site, one) : one,
    );
  }

  attribute(site: Site, owner: Value, name: string): Value {
    this.site = site;
    return this.member(
      this.vaults.opened(owner),
      getAttribute(this.vaults.opened(owner), name, new SourceAccess(this.origin, site)),
    );
  }

  item(site: Site, owner: Value, key: Value): Value {
    this.site = site;
    return this.member(
      this.vaults.opened(owner),
      getItem(this.vaults.opened(owner), this.vaults.opened(key), new SourceAccess(this.origin, site)),
    );
  }

  /** A text's character or method can give away a secret in it. A collection's only hands on what is there. */
  private member(owner: Value, member: Value): Value {
    if (!isText(owner) || !anySecrets(this.scope.environment.secrets)) return member;
    if (!(member instanceof Callable)) return this.derived([owner], member);
    return new Callable(
      member.name,
      (args) => this.derived([owner, ...args.positional, ...args.named.values()], member.call(args)),
      member.typeName,
    );
  }

  private derived<Result extends Value>(inputs: Value[], result: Result): Result {
    const { secrets } = this.scope.environment;
    if (anySecrets(secrets)) followSecrets(secrets, inputs, result);
    return result;
  }

  slice(site: Site, owner: Value, bounds: Value[]): Value {
    this.site = site;
    return this.derived([this.vaults.opened(owner)], madeOf([owner], getSlice(this.vaults.opened(owner), bounds)));
  }

  list(items: Value[]): Value {
    return asLiteral(items);
  }

  tuple(items: Value[]): Value {
    return asLiteral(tuple(items));
  }

  dict(site: Site, entries: [Value, Value][]): Value {
    this.site = site;
    return asLiteral(new Dict(entries.map(([key, member]) => [this.vaults.opened(key), member])));
  }

  truthy(value: Value): boolean {
    return truthy(value);
  }

  arithmetic(site: Site, operator: ArithmeticOperator, left: Value, right: Value): Value {
    this.site = site;
    try {
      const result = arithmetic(operator, this.vaults.opened(left), this.vaults.opened(right));
      if (Array.isArray(result) && readsCopies()) madeOf([left, right], result);
      // Joining two texts leaves both as they are spelt.
      return operator === '+' && isText(result)
        ? result
        : this.derived([this.vaults.opened(left), this.vaults.opened(right)], result);
    } catch (error) {
      return retryWithLiterals(
        error,
        [left, right].map((one) => this.vaults.opened(one)),
        this.context,
        ([one, other]) => arithmetic(operator, one!, other!),
      );
    }
  }

  sign(site: Site, sign: '-' | '+', value: Value): Value {
    this.site = site;
    return applySign(sign, value);
  }

  concat(site: Site, left: Value, right: Value): string {
    this.site = site;
    return toText(left) + toText(right);
  }

  compare(site: Site, operator: Comparison, left: Value, right: Value): boolean {
    this.site = site;
    return comparison(operator, this.vaults.openedThroughout(left), this.vaults.openedThroughout(right));
  }

  items(site: Site, value: Value): Value[] {
    this.site = site;
    return this.derived([this.vaults.opened(value)], iterate(this.vaults.opened(value)));
  }

  entries(site: Site, value: Value): [string, Value][] {
    this.site = site;
    if (value instanceof Dict) return value.entries().map(([key, member]) => [expectText(key), member]);
    throw typeError(`"**" needs a dict, but got ${typeName(defined(value))}`);
  }

  arguments(positional: Value[], pairs: [string, Value][]): Arguments {
    if (pairs.length === 0) return new Arguments(positional, Arguments.none.named);
    const named = new Map(pairs);
    if (named.size < pairs.length) throw new RunnerError('bad-call', 'this call names an argument twice');
    return new Arguments(positional, named);
  }

  call(site: Site, callee: Value, args: Arguments): Value {
    this.site = site;
    if (callee instanceof Undefined) return callee;

    if (readsCopies() && callee instanceof Callable && callee.typeName !== METHOD_TYPE) handOver(args);
    const missing = callee instanceof Macro || callee instanceof LookupFunction ? undefined : undefinedArgument(args);
    try {
      if (callee instanceof Macro || callee instanceof Loop) return missing ?? callee.call(args);
      if (callee instanceof Callable)
        return missing ?? callee.call(this.vaults.openedArguments(args, (one) => this.vaults.opened(one)));
      throw typeError(`a value of type ${typeName(callee)} cannot be called`);
    } catch (error) {
      return deferred(this.withSite(error));
    }
  }

  plugin(site: Site, kind: 'filter' | 'test', name: string, input: Value, args: Arguments): Value {
    this.site = site;
    try {
      return applyPlugin(kind, name, input, args, this.context);
    } catch (error) {
      return deferred(this.withSite(error));
    }
  }
}
