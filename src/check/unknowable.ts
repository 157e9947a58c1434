// Values that only a run can know.
import { resultOrError, RunnerError } from '../errors/error.ts';
import { Failed } from '../template/runtime/missing.ts';
import type { Value } from '../values/value.ts';

const UNKNOWABLE = 'unknowable';

/** `subject` is what a render would have needed, such as `the fact "ansible_os_family"`. */
export function unknowable(subject: string): RunnerError {
  return new RunnerError(UNKNOWABLE, `it needs ${subject}, which only a run can know`);
}

/** A placeholder for a variable's value. Unlike an undefined value, it is not replaced by the `default` filter. */
export function unknownValue(subject: string): Value {
  return new Failed(unknowable(subject));
}

export function isUnknowable({ code }: RunnerError): boolean {
  return code === UNKNOWABLE || code === 'vault-locked';
}

/** The result of `work`, or undefined if it fails, where a failure means only that the result cannot be known. */
export function orUndefined<T>(work: () => T): T | undefined {
  const result = resultOrError(work);
  return result instanceof RunnerError ? undefined : result;
}
