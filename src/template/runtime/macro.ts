import type { Frame } from 'nunjucks/src/runtime.js';
import { RunnerError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { type Arguments, Callable } from '../../values/callable.ts';
import { Undefined } from '../../values/markers.ts';
import { Dict, tuple, type Value } from '../../values/value.ts';
import { deeper } from '../python/limits.ts';
import { Output } from './output.ts';

export type Locals = Frame<Value>;

/** A macro as the compiler emits it. */
export interface MacroCode {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback?: (frame: Locals) => Value }[];
  /** Which of `varargs`, `kwargs` and `caller` its body mentions. */
  readonly extras: readonly string[];
  body(frame: Locals, output: Output): void;
}

export class Macro extends Callable {
  override readonly typeName = 'Macro';

  constructor(
    private readonly code: MacroCode,
    enclosing: Locals,
  ) {
    super(code.name, (args) =>
      deeper(() => {
        const output = new Output();
        code.body(bind(code, args, enclosing.push()), output);
        return output.result;
      }),
    );
  }

  override repr(): string {
    return `<Macro '${this.name}'>`;
  }

  override member(name: string): Value | undefined {
    const { parameters, extras } = this.code;
    if (name === 'name') return this.name;
    if (name === 'arguments') return tuple(parameters.map((parameter) => parameter.name));
    return /^(catch_varargs|catch_kwargs|caller)$/.test(name) ? extras.includes(name.replace('catch_', '')) : undefined;
  }
}

function bind({ name: macro, parameters, extras }: MacroCode, { positional, named }: Arguments, frame: Locals): Locals {
  const unused = new Map(named);

  function take(name: string): Value | undefined {
    const value = unused.get(name);
    unused.delete(name);
    return value;
  }

  function notGiven(name: string): Undefined {
    return new Undefined(() => ({ message: `'${name}' is undefined: it was not passed to the macro "${macro}"` }));
  }

  const given = parameters.map(({ name }, index) => (index < positional.length ? positional[index] : take(name)));
  const names = parameters.map(({ name }) => name);
  for (const [index, name] of names.entries())
    frame.set(name, given[index] === undefined ? notGiven(name) : given[index]);
  const wants = (extra: string): boolean => extras.includes(extra) && !names.includes(extra);
  if (wants('caller')) frame.set('caller', take('caller') ?? notGiven('caller'));

  if (wants('varargs')) frame.set('varargs', tuple(positional.slice(names.length)));
  else if (positional.length > names.length) throw badCall(macro, `takes at most ${names.length} arguments`);

  const [extra] = unused.keys();
  if (wants('kwargs')) frame.set('kwargs', new Dict(unused));
  else if (extra !== undefined) {
    const complaint = names.includes(extra) ? `got the argument "${extra}" twice` : `has no argument "${extra}"`;
    throw badCall(macro, complaint, didYouMean(extra, names));
  }

  for (const [index, { name, fallback }] of parameters.entries()) {
    if (fallback && given[index] === undefined) frame.set(name, fallback(frame));
  }
  return frame;
}

function badCall(macro: string, complaint: string, hint?: string): RunnerError {
  return new RunnerError('bad-call', `the macro "${macro}" ${complaint}`, { hint });
}
