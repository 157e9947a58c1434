// Checks on the values that methods and globals are given.
import { RunnerError } from '../../errors/error.ts';
import { Undefined } from '../../values/markers.ts';
import { typeName } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';

export function typeError(message: string, hint?: string): RunnerError {
  return new RunnerError('type-error', message, { hint });
}

export function valueError(message: string, hint?: string): RunnerError {
  return new RunnerError('value-error', message, { hint });
}

export function defined(value: Value): Value {
  return value instanceof Undefined ? value.raise() : value;
}

export function expectInteger(value: Value): bigint {
  if (typeof value === 'bigint' || typeof value === 'boolean') return BigInt(value);
  throw typeError(`expected an int, but got ${typeName(defined(value))}`, 'Convert it first, with "| int".');
}

/** An integer that counts or indexes something, so that JavaScript's own numbers are enough. */
export function expectCount(value: Value): number {
  return Number(expectInteger(value));
}
