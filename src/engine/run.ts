import { RunnerError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { onAbort } from '../host/waiting.ts';
import { tasksIn, type Play } from '../project/model.ts';
import { SPECIAL_TAGS, tagsOf } from '../project/selection.ts';
import { NOT_KNOWN } from '../values/unknown.ts';
import { runPlay } from './play.ts';
import { Run, type RunOptions } from './run-state.ts';

/** Ansible's, apart from `changed`. */
export const EXIT = { ok: 0, failed: 2, changed: 3, unreachable: 4, interrupted: 99 } as const;

const STOPPING = 'Interrupted: nothing new will start, and running changes may end. Press Ctrl-C again to kill them.';
const KILLING = 'Killing what is running, apart from package managers. Press Ctrl-C again to exit at once.';

/** Runs the plays in order and returns the exit code. An error that ends the run early is thrown. */
export async function runPlays(plays: readonly Play[], options: RunOptions): Promise<number> {
  const run = new Run(options);
  const sayOn = (signal: AbortSignal, text: string): (() => void) =>
    onAbort(signal, () => run.emit({ type: 'notice', text, verbosity: 0 }));
  const listeners = [sayOn(options.signal, STOPPING), sayOn(options.killSignal, KILLING)];
  let isCutShort = true;
  try {
    for (const [number, play] of plays.entries()) {
      const running = runPlay(play, number, run, number === plays.length - 1);
      if (!(await running.catch((error) => passOverUnknown(error, play, number, run)))) break;
    }
    options.variables.slice?.throwIfRefused();
    isCutShort = options.signal.aborted;
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    await Promise.all(run.jobs.map(({ ended }) => ended));
    await options.undo?.end(run, isCutShort);
    for (const stopListening of listeners) stopListening();
  }
  if (run.startAt !== undefined) {
    const hint = '--list-tasks shows the names. A task inside an include cannot be a starting point.';
    run.warn({ code: 'no-such-task', message: `no task matches "${run.startAt}", so nothing was run`, hint });
  }
  const interrupted = options.signal.aborted;
  if (!interrupted) run.announce({ type: 'run-end', run });
  if (!interrupted && run.dropped.size === 0) warnOfUnknownTags(plays, run);
  const exitCode = interrupted ? EXIT.interrupted : exitCodeOf(run);
  const unpredicted = run.unpredicted.size || undefined;
  if (unpredicted && exitCode === EXIT.changed) {
    const message = `--fail-on-change counts the tasks whose effect check mode cannot predict, of which there are ${unpredicted}`;
    const hint = '"runner report" lists them. Give "changed_when: false" to those that change nothing.';
    run.warn({ code: 'unpredicted-tasks', message, hint });
  }
  run.emit({ type: 'run-end', recap: run.recap, stats: run.stats, unpredicted, interrupted, exitCode });
  return exitCode;
}

/** A plan goes on past a play whose hosts, keywords or files of variables are not known. */
function passOverUnknown(error: unknown, play: Play, number: number, run: Run): true {
  if (!(error instanceof RunnerError && error.code === NOT_KNOWN)) throw error;
  const { planner } = run.options;
  const doubt = { reason: 'an earlier play could not be planned' };
  for (const host of run.inventory.hostNames()) planner!.hostDoubts.set(host, doubt);
  planner!.mayChange = true;
  planner!.record?.passOver(number);
  run.warn({
    code: 'play-not-planned',
    message: `the rest of this play cannot be planned: ${error.message}`,
    at: play.at,
  });
  return true;
}

function warnOfUnknownTags(plays: readonly Play[], run: Run): void {
  const unmet = run.settings.get('TAGS_RUN').filter((tag) => !run.tagsMet.has(tag) && !SPECIAL_TAGS.includes(tag));
  if (unmet.length === 0) return;
  // A play that had no hosts was never walked, but its tags are no mistake.
  const tasks = plays.flatMap(({ sections }) => [...tasksIn(sections.flat())]);
  const known = new Set([...run.tagsMet, ...tasks.flatMap(({ context }) => [...tagsOf(context, () => [])])]);
  for (const tag of unmet.filter((one) => !known.has(one))) {
    const hint = didYouMean(tag, known) ?? 'The tasks of an include are reached only if it has one of the tags too.';
    run.warn({ code: 'no-such-tag', message: `no task that the run could reach has the tag "${tag}"`, hint });
  }
}

function exitCodeOf({ dropped, recap, unpredicted, options }: Run): number {
  const reasons = new Set(dropped.values());
  if (reasons.has('unreachable')) return EXIT.unreachable;
  if (reasons.has('failed')) return EXIT.failed;
  if (options.hasHandlersDue && (options.planner || options.failOnChange)) return EXIT.changed;
  if (options.planner) return options.planner.mayChange ? EXIT.changed : EXIT.ok;
  const mayChange = unpredicted.size > 0 || [...recap.values()].some(({ changed }) => changed > 0);
  return options.failOnChange && mayChange ? EXIT.changed : EXIT.ok;
}
