// Values that are not there, beyond the plain `Undefined`.
import { RunnerError } from '../../errors/error.ts';
import { Undefined, UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { NOT_KNOWN } from '../../values/unknown.ts';
import { PyObject, type Value } from '../../values/value.ts';
import { TEMPLATE_LIMIT } from '../python/limits.ts';

/** The result of something that failed. It fails whatever uses it, `default` included, but it may go unused. */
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

/** These mean that the template is wrong whatever its data, or that its work must not go on. */
const NEVER_DEFERRED = new Set([TEMPLATE_LIMIT, NOT_KNOWN, 'unknown-filter', 'unknown-test']);

/**
 * As in Ansible, the error of a variable, call, filter or test is kept until its result is used. If something was
 * undefined, so is the result, and `default` can still catch it.
 */
export function deferred(error: unknown): Undefined {
  if (!(error instanceof RunnerError) || NEVER_DEFERRED.has(error.code)) throw error;
  if (error.code !== UNDEFINED_VARIABLE) return new Failed(error);
  return new Undefined(() => ({ message: error.message, hint: error.hint, at: error.at }));
}

export function firstUndefined(values: Iterable<Value>): Undefined | undefined {
  for (const value of values) if (value instanceof Undefined) return value;
  return undefined;
}
