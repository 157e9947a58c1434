// The errors that Python raises for a wrong type or value.
import { RunnerError } from '../../errors/error.ts';
import { Undefined } from '../../values/markers.ts';
import type { Value } from '../../values/value.ts';

export function typeError(message: string, hint?: string): RunnerError {
  return new RunnerError('type-error', message, { hint });
}

export function valueError(message: string, hint?: string): RunnerError {
  return new RunnerError('value-error', message, { hint });
}

/** Fails for an `Undefined`, with its own explanation. */
export function defined(value: Value): Value {
  return value instanceof Undefined ? value.raise() : value;
}
