// What to say of a task that needs more than runner's module has, where a collection's module of that name has more.
import { RunnerError } from '../../errors/error.ts';
import type { Gap } from '../../sdk/args/validate.ts';
import type { ModuleEntry } from './entry.ts';
import { installHint } from './missing.ts';

export function handOverText(own: ModuleEntry, { what }: Gap): string {
  return `runner's ${own.name} does not support ${what}, so the task goes through the bridge`;
}

export function noBridgeError(own: ModuleEntry, original: ModuleEntry, { what, at, suggestion }: Gap): RunnerError {
  const hint = `${suggestion ? `${suggestion} Otherwise the` : 'The'} collection's own module may. ${installHint(original.lacks ?? [])}`;
  return new RunnerError('unsupported-argument', `runner's ${own.name} does not support ${what}`, { at, hint });
}
