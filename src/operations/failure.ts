import { RunnerError } from '../errors/error.ts';
import { Unreachable } from '../host/failure.ts';
import type { Fields } from './change.ts';

/** @internal */
export class ModuleFailure extends RunnerError {
  constructor(
    message: string,
    readonly fields: Fields,
    hint?: string,
    code = 'failed',
  ) {
    super(code, message, { hint });
  }
}

/** @internal The host is no longer as it was read, and nothing has been changed. The step reads and plans again. */
export class StalePlan extends RunnerError {
  constructor(message: string) {
    super('stale-plan', message);
  }
}

/** Fails the task on this host. `fields` join its result, beside `msg`. A `hint` says what to do about it, and is only printed. */
export function fail(message: string, fields: Fields = {}, hint?: string): never {
  throw new ModuleFailure(message, fields, hint);
}

/** Whether a command threw because the host cannot be reached or was lost. Code that catches failures should throw this on. */
export function isUnreachable(error: unknown): error is Error & { readonly code: 'unreachable' } {
  return error instanceof Unreachable;
}
