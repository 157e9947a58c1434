// A reading is made again if the host may have failed over it, and replayed if the run has since changed what it read.
import type { StepRecord } from './format.ts';
import { isInert, MarkIndex, marksOf } from './marks.ts';

function isRead(step: StepRecord): boolean {
  return isInert(step) && !step.appended;
}

/**
 * The place from which a host that failed in this play reads again: its first result since it was last changed.
 * `lastChange` is the `order` of the latest change on any host, which may have drawn on a result that all share.
 */
export function firstToReadAgain(steps: readonly StepRecord[], play: string, lastChange: number): number | undefined {
  const failedOverResult = !steps.some(({ unfinished }) => unfinished);
  let first: number | undefined;
  for (let index = steps.length - 1; index >= 0; index--) {
    const step = steps[index]!;
    if (step.section?.split('.')[0] !== play || ((step.once || step.pure) && step.order! < lastChange)) break;
    // Its failure was put off until a `fail` or an `assert`, so it is the step that failed.
    if (!isRead(step) && step.failureIgnored && failedOverResult) return index;
    if (!isRead(step) && !(step.recovering && isInert(step))) break;
    if (step.registers || step.pure) first = index;
  }
  return first;
}

/** Marks as failed the steps whose jobs `async_status` found to have failed, if they are the host's last changes. */
export function withFailedJobs(steps: readonly StepRecord[]): StepRecord[] {
  const last = steps.findLastIndex((step) => !isRead(step));
  const failed = new Set(steps.slice(last + 1).map(({ failedJob }) => failedJob));
  const start = steps.findLastIndex((step) => !isRead(step) && step.task !== steps[last]!.task) + 1;
  return steps.map((step, index) =>
    index >= start && step.job !== undefined && failed.has(step.job) ? { ...step, unfinished: true } : step,
  );
}

/**
 * Of the steps of a block that starts again, the readings that must keep their first answer, since the block would
 * otherwise take its own changes for what was there before. One that may wait for an earlier change is not among them.
 */
export function readsToKeep(block: readonly StepRecord[]): Set<StepRecord> {
  const isChange = (step: StepRecord): boolean => step.touched !== undefined && step.nature !== 'probes';
  const firstChange = block.findIndex((step) => isChange(step) && !isInert(step));
  const changed = new MarkIndex<StepRecord>();
  const conditions = new Set<string>();
  const kept = new Set<StepRecord>();
  let changeFollows = false;
  for (const [index, step] of [...block.entries()].reverse()) {
    if (isChange(step)) {
      changeFollows = true;
      changed.add(step.target, marksOf({ ...step, touched: [...step.touched!, ...(step.appended ?? [])] }), step);
      if (!step.unfinished) for (const name of step.conditions ?? []) conditions.add(name);
    } else if (changeFollows && step.registers && isRead(step) && !step.unfinished) {
      const paths = marksOf({ ...step, touched: step.mentions });
      const wasChanged =
        step.registers.split(' ').some((name) => conditions.has(name)) ||
        paths.some((path) => changed.related(step.target, path)[0]);
      if (firstChange === -1 || index < firstChange || (wasChanged && !step.waits)) kept.add(step);
    }
  }
  return kept;
}
