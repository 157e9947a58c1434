// Values that are not there, beyond the plain `Undefined`.
import { RunnerError } from '../../errors/error.ts';
import { Undefined, UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { PyObject, type Value } from '../../values/value.ts';
import { TEMPLATE_LIMIT } from './limits.ts';

/** A variable whose own template failed. It fails whatever uses it, `default` included, but it may go unused. */
export class Failed extends Undefined {
  constructor(private readonly error: RunnerError) {
    super(() => ({ message: error.message }));
  }

  override raise(): never {
    throw this.error;
  }
}

/** What an inline `if` gives when its test fails and it has no `else`. It prints as nothing. */
class Nothing extends PyObject {
  readonly typeName = 'Undefined';

  repr(): string {
    return 'Undefined';
  }

  override text(): string {
    return '';
  }

  override truthy(): boolean {
    return false;
  }

  override items(): Value[] {
    return [];
  }
}

export const NOTHING: PyObject = new Nothing();

/** `NOTHING` as `default` and `is defined` see it. */
export const NO_ELSE = new Undefined(() => ({
  message: 'an inline "if" is undefined when it fails and has no "else"',
}));

export function isUndefinedError(error: unknown): error is RunnerError & { code: typeof UNDEFINED_VARIABLE } {
  return error instanceof RunnerError && error.code === UNDEFINED_VARIABLE;
}

/** Where a call used something undefined, its result is undefined, and `default` can still catch it. */
export function undefinedFrom(error: unknown): Undefined {
  if (!isUndefinedError(error)) throw error;
  return new Undefined(() => ({ message: error.message, hint: error.hint, at: error.at }));
}

/** Keeps an error until the value that met it is used. A limit is never put off, lest the work go on. */
export function deferred(error: unknown): Undefined {
  if (!(error instanceof RunnerError) || error.code === TEMPLATE_LIMIT) throw error;
  return isUndefinedError(error) ? undefinedFrom(error) : new Failed(error);
}

export function firstUndefined(values: Iterable<Value>): Undefined | undefined {
  for (const value of values) if (value instanceof Undefined) return value;
  return undefined;
}
