import { RunnerError } from '../errors/error.ts';
import type { Fields } from './data.ts';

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
