// Works out from a journal where each host goes on: which steps stand, and which have to run again.
import { remember } from '../../values/remember.ts';
import type { Checkpoint, Entry, Objection, StepRecord } from './format.ts';
import { START_OVER } from './hints.ts';
import { isCheck, liftedGuard, undoneFromOutside } from './guards.ts';
import { isInert } from './marks.ts';
import { Progress } from './progress.ts';
import { firstToReadAgain, readsToKeep, withFailedJobs } from './reads.ts';
import type { Stored } from './stored-values.ts';

export interface EarlierRun {
  /** The `attempt` and the `order` of the next step. */
  readonly attempt: number;
  readonly steps: number;
  readonly checkpoints: ReadonlyMap<string, Checkpoint>;
  readonly notes: ReadonlyMap<string, Stored>;
  /** By host, the names of the step that was cut short, and of the step at which a block starts again. */
  readonly inFlight: ReadonlyMap<string, string>;
  readonly restarts: ReadonlyMap<string, string>;
}

export function readBack(entries: Iterable<Entry>): EarlierRun {
  const hosts = new Map<string, Progress>();
  const notes = new Map<string, Stored>();
  for (const entry of entries) {
    if (entry.op === 'note') notes.set(entry.key, entry.value);
    else remember(hosts, entry.host, () => new Progress(true)).apply(entry);
  }
  let [attempt, count, lastChange] = [1, 0, -1];
  for (const { done, inFlight, queue, items, owed } of hosts.values()) {
    for (const step of [
      ...done,
      ...(inFlight ? [inFlight] : []),
      ...queue.values(),
      ...items.values(),
      ...owed.values(),
    ]) {
      attempt = Math.max(attempt, (step.attempt ?? 0) + 1);
      count = Math.max(count, (step.order ?? 0) + 1);
      if (step.touched && (step.appended || !isInert(step))) lastChange = Math.max(lastChange, step.order ?? 0);
    }
  }
  const checkpoints = new Map<string, Checkpoint>();
  const [inFlight, restarts] = [new Map<string, string>(), new Map<string, string>()];
  for (const [host, progress] of hosts) {
    const steps = progress.inFlight ? [...progress.done, progress.inFlight] : progress.done;
    checkpoints.set(host, checkpointOf(progress.failedIn ? withFailedJobs(steps) : steps, progress, host, lastChange));
    const last = steps.at(-1);
    if (last?.touched && !last.outcome) inFlight.set(host, last.name);
    const restarted = steps[restartOf(steps)];
    if (restarted) restarts.set(host, restarted.name);
  }
  return { attempt, steps: count, checkpoints, notes, inFlight, restarts };
}

function checkpointOf(steps: readonly StepRecord[], progress: Progress, host: string, lastChange: number): Checkpoint {
  const restart = restartOf(steps);
  const mayReadAgain = progress.queue.size === 0 && [...progress.owed.values()].every(isInert);
  const reread = progress.failedIn && mayReadAgain ? firstToReadAgain(steps, progress.failedIn, lastChange) : undefined;
  const kept = readsToKeep(steps.slice(restart).filter(({ recovering }) => !recovering));
  const again = new Set<number>();
  for (const [index, step] of steps.entries()) {
    const isInRestart = index >= restart && !kept.has(step);
    if (step.unfinished || step.superseded || step.recovering || isInRestart || index >= (reread ?? Infinity))
      again.add(index);
  }
  const siblings = itemsBesideFailures(steps, again);
  const isLoose = (index: number): boolean => !again.has(index) && (siblings.has(index) || kept.has(steps[index]!));
  const where = (wanted: (index: number) => boolean): StepRecord[] => steps.filter((_, index) => wanted(index));
  const { objection, rollback } = undoneGuard(steps, again, siblings, host);
  return {
    queue: [...where((index) => !again.has(index) && !isLoose(index)), ...progress.queue.values()],
    items: [...where(isLoose), ...progress.items.values()],
    owed: [...where((index) => again.has(index) && isOwed(steps[index]!)), ...progress.owed.values()],
    objection: progress.objection ?? lostJob(progress) ?? objection,
    rollback: progress.rollback ?? rollback,
    process: progress.process,
    brokenOff: steps.findLast((step) => step.unfinished && !isCheck(step)) ?? progress.brokenOff,
  };
}

function isOwed({ changed, superseded, notify, handled }: StepRecord): boolean {
  return changed === true && (!superseded || (notify !== undefined && !handled));
}

/** The start of the block whose `rescue`, `always` or retry has changed the host because of a failure, or else the end. */
function restartOf(steps: readonly StepRecord[]): number {
  let from = steps.length;
  for (const { recovering, touched } of steps) if (recovering && touched) from = Math.min(from, recovering.from);
  return from;
}

/** The items that went well in a loop in which another did not. */
function itemsBesideFailures(steps: readonly StepRecord[], again: ReadonlySet<number>): Set<number> {
  const siblings = new Set<number>();
  for (let start = 0, end = 1; start < steps.length; start = end++) {
    while (end < steps.length && isNextItem(steps[end - 1]!, steps[end]!)) end++;
    const loop = Array.from({ length: end - start }, (_, offset) => start + offset);
    if (loop.some((index) => steps[index]!.unfinished))
      for (const index of loop) if (!again.has(index)) siblings.add(index);
  }
  return siblings;
}

function isNextItem(before: StepRecord, after: StepRecord): boolean {
  return before.task === after.task && (after.item ?? -1) > (before.item ?? Infinity);
}

function lostJob({ jobs }: Progress): Objection | undefined {
  const message = 'an "async" task was still going on in the controller when the run stopped, and was cut off';
  return jobs > 0 ? { message, hint: START_OVER } : undefined;
}

/** What ran after the failure may have undone something that ran before the place where the host goes on. */
function undoneGuard(
  steps: readonly StepRecord[],
  again: ReadonlySet<number>,
  siblings: ReadonlySet<number>,
  host: string,
): Pick<Checkpoint, 'objection' | 'rollback'> {
  const failure = steps.findIndex(({ unfinished }) => unfinished);
  const [before, repeated, after]: [StepRecord[], StepRecord[], StepRecord[]] = [[], [], []];
  const itemsBefore: StepRecord[] = [];
  const itemsAfter: StepRecord[] = [];
  for (const [index, step] of steps.entries()) {
    if (step.recovering) after.push(step);
    else if (again.has(index)) repeated.push(step);
    else if (siblings.has(index)) (index < failure ? itemsBefore : itemsAfter).push(step);
    else before.push(step);
  }
  const around = { before, repeated, after };
  const inLoop = liftedGuard({ before: itemsBefore, repeated, after: itemsAfter }, host);
  const inBlock = liftedGuard(around, host) ?? undoneFromOutside(around);
  // After a check, a `rescue` may as well be a repair, which the resume comes to again.
  const mayBeRepair =
    repeated.every(isCheck) && after.every((step) => !step.touched || step.recovering!.kind === 'rescue');
  return mayBeRepair ? { objection: inLoop, rollback: inBlock } : { objection: inBlock ?? inLoop };
}
