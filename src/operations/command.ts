// A command as data. What it does is opaque, so its module says what to show.
import { lockFolder, requireOutput } from '../host/files/guard.ts';
import { usePlainPath } from '../host/files/tools.ts';
import type { Output } from '../host/host.ts';
import { sh, type Script } from '../host/script.ts';
import type { Change, Difference, Operation } from './change.ts';
import { inversesFrom, noInverse } from './inverse.ts';
import { defineOperation, resourceNamed } from './operation.ts';
import { runProgram, type ProgramOptions } from './programs.ts';

export interface WantedCommand extends Difference, ProgramOptions, Pick<Change, 'undo'> {
  readonly script: Script;
  readonly stdin?: string | Buffer | undefined;
  /** By default, the subject. */
  readonly resource?: string | undefined;
  /** It runs only if `query` still prints what has this SHA-1. Otherwise the task reads and plans again. */
  readonly expects?: { readonly query: Script; readonly checksum: string } | undefined;
}

/** @internal */
export const command = defineOperation<WantedCommand, Output>({
  name: 'command',
  resources: ({ resource, subject }) => [resource ?? resourceNamed(subject)],
  diff: ({ subject, before, after, note }) => [{ subject, before, after, note }],
  inverse: ({ subject, undo }) => (undo ? inversesFrom(subject, undo) : noInverse(subject)),
  async apply(data, host) {
    const { script, subject, expects } = data;
    if (!expects) return runProgram(host, script, data);
    const account = await host.account();
    // What a command changes has no folder, so the lock is on one that every user shares. A daemon must not inherit it.
    const guard = [
      lockFolder(sh`/tmp`),
      requireOutput(account, subject, sh`PATH=$taskPath; ${expects.query}`, expects.checksum),
    ];
    const guarded = sh`taskPath=$PATH; ${usePlainPath(account)}; ${sh.all([...guard, sh`(PATH=$taskPath; ${sh.all([script])}) 9<&-`])}`;
    return runProgram(host, guarded, data);
  },
});

/** Runs the script as `runProgram` would. */
export function planCommand(wanted: WantedCommand): Operation<WantedCommand, Output> {
  return command.plan(wanted);
}
