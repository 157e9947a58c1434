// Works out from a journal where each host goes on: which steps stand, and which have to run again.
import { remember } from '../../values/remember.ts';
import type { Checkpoint, Entry, Objection, StepRecord } from './format.ts';
import { liftedGuard, START_AFRESH } from './guards.ts';
import { Progress } from './progress.ts';
import type { Stored } from './stored-values.ts';

export interface EarlierRun {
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
  const checkpoints = new Map<string, Checkpoint>();
  const [inFlight, restarts] = [new Map<string, string>(), new Map<string, string>()];
  for (const [host, progress] of hosts) {
    const steps = progress.inFlight ? [...progress.done, progress.inFlight] : progress.done;
    checkpoints.set(host, checkpointOf(steps, progress, host));
    const last = steps.at(-1);
    if (last?.touched && !last.outcome) inFlight.set(host, last.name);
    const restarted = steps.findLast(({ recovering }) => recovering)?.recovering;
    if (restarted) restarts.set(host, steps[restarted.from]!.name);
  }
  return { checkpoints, notes, inFlight, restarts };
}

function checkpointOf(steps: readonly StepRecord[], progress: Progress, host: string): Checkpoint {
  const again = toRunAgain(steps);
  const siblings = itemsBesideFailures(steps, again);
  const where = (wanted: (index: number) => boolean): StepRecord[] => steps.filter((_, index) => wanted(index));
  return {
    queue: [...where((index) => !again.has(index) && !siblings.has(index)), ...progress.queue.values()],
    items: [...where((index) => siblings.has(index)), ...progress.items.values()],
    owed: [...where((index) => again.has(index) && steps[index]!.changed === true), ...progress.owed.values()],
    objection: progress.objection ?? lostJob(progress) ?? undoneGuard(steps, again, siblings, host),
    process: progress.process,
  };
}

/** The steps that failed, and all those of a block whose `rescue` or `always` has run because of a failure. */
function toRunAgain(steps: readonly StepRecord[]): Set<number> {
  const again = new Set<number>();
  let from = Infinity;
  for (let index = steps.length - 1; index >= 0; index--) {
    const { recovering, unfinished } = steps[index]!;
    from = Math.min(from, recovering?.from ?? Infinity);
    if (index >= from || unfinished) again.add(index);
  }
  return again;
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
  return jobs > 0 ? { message, hint: START_AFRESH } : undefined;
}

/** What ran after the failure may have undone something that ran before the place where the host goes on. */
function undoneGuard(
  steps: readonly StepRecord[],
  again: ReadonlySet<number>,
  siblings: ReadonlySet<number>,
  host: string,
): Objection | undefined {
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
  return liftedGuard(before, repeated, after, host) ?? liftedGuard(itemsBefore, repeated, itemsAfter, host);
}
