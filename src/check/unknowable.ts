// Values that only a run can know.
import { RunnerError } from '../errors/error.ts';
import { Failed } from '../template/runtime/missing.ts';
import type { Value } from '../values/value.ts';

const UNKNOWABLE = 'unknowable';

/** `subject` is what a render would have needed, such as `the fact "ansible_os_family"`. */
export function unknowable(subject: string): RunnerError {
  return new RunnerError(UNKNOWABLE, `it needs ${subject}, which only a run can know`);
}

/** Stands in a layer for a variable's value. Unlike an undefined one, it is not replaced by a `default`. */
export function unknownValue(subject: string): Value {
  return new Failed(unknowable(subject));
}

export function isUnknowable({ code }: RunnerError): boolean {
  return code === UNKNOWABLE || code === 'vault-locked';
}

/** For work whose failure says only that its result cannot be known here. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof RunnerError) return undefined;
    throw error;
  }
}
