import type { Play } from '../project/model.ts';
import { runPlay } from './play.ts';
import { Run, type RunOptions } from './run-state.ts';

/** Ansible's, apart from `changed`. */
const EXIT = { ok: 0, failed: 2, changed: 3, unreachable: 4, interrupted: 99 } as const;

/** Runs the plays in order and returns the exit code. An error that ends the run early is thrown. */
export async function runPlays(plays: readonly Play[], options: RunOptions): Promise<number> {
  const run = new Run(options);
  try {
    for (const play of plays) if (!(await runPlay(play, run))) break;
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    await Promise.all(run.jobs);
  }
  if (run.startAt !== undefined) {
    const hint = '--list-tasks shows the names. A task inside an include cannot be a starting point.';
    run.warn({ code: 'no-such-task', message: `no task matches "${run.startAt}", so nothing was run`, hint });
  }
  const interrupted = options.signal.aborted;
  const exitCode = interrupted ? EXIT.interrupted : exitCodeOf(run);
  if (!interrupted && run.dropped.size === 0) options.journal?.finish();
  run.emit({ type: 'run-end', recap: run.recap, stats: run.stats, interrupted, exitCode });
  return exitCode;
}

function exitCodeOf({ dropped, recap, options }: Run): number {
  const reasons = new Set(dropped.values());
  if (reasons.has('unreachable')) return EXIT.unreachable;
  if (reasons.has('failed')) return EXIT.failed;
  return options.failOnChange && [...recap.values()].some(({ changed }) => changed > 0) ? EXIT.changed : EXIT.ok;
}
