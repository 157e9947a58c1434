import { RunnerError } from '../errors/error.ts';
import { PyObject, type Value } from './value.ts';

type Bound<Names extends string[]> = {
  [Index in keyof Names]: Names[Index] extends `${string}?` ? Value | undefined : Value;
};

/** What a template passed to a function, method, filter or test. */
export class Arguments {
  static readonly none = new Arguments([]);

  constructor(
    readonly positional: readonly Value[],
    readonly named: ReadonlyMap<string, Value> = new Map(),
  ) {}

  /** Matches them to parameters as Python would: `const [old, count] = args.bind('old', 'count?')`. */
  bind<Names extends string[]>(...parameters: Names): Bound<Names> {
    const { positional, named } = this;
    if (positional.length > parameters.length) {
      throw badCall(`takes at most ${parameters.length} arguments, but got ${positional.length}`, parameters);
    }
    for (const name of named.keys()) {
      const index = parameters.findIndex((parameter) => parameter === name || parameter === `${name}?`);
      if (index === -1) throw badCall(`has no argument "${name}"`, parameters);
      if (index < positional.length) throw badCall(`got the argument "${name}" twice`, parameters);
    }
    return parameters.map((parameter, index) => {
      if (index < positional.length) return positional[index];
      if (parameter.endsWith('?')) return named.get(parameter.slice(0, -1));
      if (!named.has(parameter)) throw badCall(`needs the argument "${parameter}"`, parameters);
      return named.get(parameter);
    }) as Bound<Names>;
  }
}

function badCall(complaint: string, parameters: string[]): RunnerError {
  const hint = parameters.length > 0 ? `Its arguments are: ${parameters.join(', ')}.` : undefined;
  return new RunnerError('bad-call', `this call ${complaint}`, { hint });
}

/** The only kind of value that a template can call. */
export class Callable extends PyObject {
  constructor(
    readonly name: string,
    readonly call: (args: Arguments) => Value,
    readonly typeName = 'function',
  ) {
    super();
  }

  repr(): string {
    return `<function ${this.name}>`;
  }
}
