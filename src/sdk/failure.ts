import { RunnerError } from '../errors/error.ts';
import { Unreachable } from '../host/failure.ts';
import type { Fields } from './data.ts';

/** @internal */
export class ModuleFailure extends RunnerError {
  constructor(
    message: string,
    readonly fields: Fields,
  ) {
    super('failed', message);
  }
}

/** Fails the task on this host. `fields` join its result, beside `msg`. */
export function fail(message: string, fields: Fields = {}): never {
  throw new ModuleFailure(message, fields);
}

/** Whether a command threw because the host cannot be reached or was lost. Code that catches failures should throw this on. */
export function isUnreachable(error: unknown): error is Error & { readonly code: 'unreachable' } {
  return error instanceof Unreachable;
}
