// Finds the run that `--resume` goes on with, and says what the operator has to know about it.
import { readBack, type EarlierRun } from '../../engine/journal/checkpoint.ts';
import type { Entry } from '../../engine/journal/format.ts';
import { START_OVER } from '../../engine/journal/hints.ts';
import { migrateVersion1 } from '../../engine/journal/version-1.ts';
import { RunnerError, type Problem } from '../../errors/error.ts';
import { listRuns, type PastRun } from '../../report/history/runs.ts';
import { duration, foldHosts, plural } from '../../report/wording.ts';
import { groupBy } from '../../values/group-by.ts';
import type { CommandContext } from '../context.ts';
import { differences, type RunIdentity } from './identity.ts';
import { SILENCE_MS } from './owner.ts';
import { JOURNAL_VERSION, type StoredJournal } from './store.ts';

/** `related` are the journals of the same playbooks, oldest first. */
export function findJournal(related: readonly StoredJournal[], identity: RunIdentity, key: string): StoredJournal {
  const known = related.filter(({ header }) => header.journal === JOURNAL_VERSION);
  const opened = known.flatMap((journal) => {
    const earlier = journal.identity(key);
    return earlier ? [{ journal, unlike: differences(earlier, identity) }] : [];
  });
  const same = opened.filter(({ unlike }) => unlike.length === 0).map(({ journal }) => journal);
  for (const journal of same) requireDead(journal);
  // A later run of the same command removes this journal once it changes a host. If it is still here, it is the one.
  if (same[0]) return same[0];
  const latest = opened.at(-1);
  if (latest) {
    const message = `run ${latest.journal.id} was another command: ${latest.unlike.join('; ')}`;
    throw new RunnerError('other-run', message, {
      hint: 'Give the same options and variables, or --start-over in place of --resume.',
    });
  }
  if (known[0]) {
    const hint = 'Give the key that the run had, in RUNNER_JOURNAL_KEY or its file, or leave out --resume.';
    throw new RunnerError('bad-journal', `${known.at(-1)!.path} is sealed with another key, or damaged`, { hint });
  }
  if (related[0]) {
    const hint = 'Resume with that release, or leave out --resume.';
    throw new RunnerError('bad-journal', `${related[0].path} was written by a newer release of runner`, { hint });
  }
  throw new RunnerError('no-journal', 'no unfinished run of these playbooks has a journal', {
    hint: 'A journal goes when its run ends well, or after some days. "runner history" lists past runs.',
  });
}

function requireDead({ id, state, header: { owner } }: StoredJournal): void {
  if (state === 'running') {
    throw new RunnerError('still-running', `run ${id} is still going, as process ${owner!.pid} on ${owner!.machine}`, {
      hint: `Wait for it, or stop it. One on another machine counts as stopped after ${SILENCE_MS / 1000} s of silence.`,
    });
  }
  if (state === 'restarted') {
    const message = `this machine went down during run ${id}, so its journal may lack the last steps that ran`;
    throw new RunnerError('bad-journal', message, { hint: START_OVER });
  }
}

export function readJournal(journal: StoredJournal, key: string): EarlierRun {
  const texts = journal.texts(key);
  const earlier = readBack(journal.header.holds ? migrateVersion1(texts, journal.path) : entriesIn(texts));
  const checkpoints = new Map(earlier.checkpoints);
  const objection = {
    message: 'a later run of the same playbooks, or an undo, has changed the host',
    hint: START_OVER,
  };
  for (const host of journal.overtakenHosts) {
    const checkpoint = checkpoints.get(host);
    if (checkpoint) checkpoints.set(host, { ...checkpoint, objection });
  }
  return { ...earlier, checkpoints };
}

function* entriesIn(texts: Iterable<string>): Generator<Entry> {
  for (const text of texts) yield* JSON.parse(text) as Entry[];
}

export function announceResume(id: string, earlier: EarlierRun, { settings, warn, notice }: CommandContext): void {
  const runs = listRuns(settings);
  const resumed = runs.find((run) => run.id === id);
  const age = resumed?.start ? `, which started ${duration(Math.max(0, Date.now() - resumed.start.time))} ago` : '';
  notice?.(`Resuming run ${id}${age}`, 0);
  const byStep = (steps: ReadonlyMap<string, string>): [string, string][] =>
    Array.from(
      groupBy([...steps.keys()], (host) => steps.get(host)!),
      ([step, hosts]) => [step, foldHosts(hosts)],
    );
  for (const [step, hosts] of byStep(earlier.restarts))
    notice?.(`The block that failed on ${hosts} starts again, at "${step}"`, 0);
  for (const [step, hosts] of byStep(earlier.inFlight))
    warn({
      code: 'resume-in-flight',
      message: `"${step}" was in flight on ${hosts}: like a step that failed, it runs again`,
    });
  if (resumed)
    laterRuns(
      resumed,
      runs.filter((run) => run.id > id),
    ).forEach(warn);
}

/** Other playbooks and one-off tasks are how a failure is often mended. The other slices of a run have other hosts. */
function laterRuns(resumed: PastRun, later: readonly PastRun[]): Problem[] {
  const { folder, slice } = resumed.start ?? {};
  const changing = later.filter(({ start, end }) => {
    // One that could not write its record may have done anything.
    if (!start) return true;
    const isOtherSlice = slice && start.slice?.count === slice.count && start.slice.index !== slice.index;
    return start.folder === folder && !start.check && !isOtherSlice && end?.changed !== 0;
  });
  if (changing.length === 0) return [];
  const message = `${plural(changing.length, 'later run')} from the same folder may have changed hosts, and steps that are replayed do not look at them again`;
  const hint = '"runner history" lists the runs. --start-over runs everything again.';
  return [{ code: 'resume-overtaken', message, hint }];
}
