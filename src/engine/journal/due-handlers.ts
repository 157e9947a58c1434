// A run from the top finds a stopped run's changes made, and so notifies none of the handlers that are still due.
import type { Checkpoint, StepRecord } from './format.ts';

/** The changes whose handlers have not all run, each with those that are left. */
export function dueSteps({ queue, items, owed }: Checkpoint): StepRecord[] {
  const due: StepRecord[] = [];
  const ranSince = new Set<string>();
  for (const step of [...queue, ...items, ...owed].toReversed()) {
    const notify = step.notify?.filter((name) => !ranSince.has(name));
    // A journal of version 1 has no names.
    if (notify && !step.handled && (notify.length > 0 || step.notify!.length === 0))
      due.push({ ...step, notify, recovering: undefined, outcome: undefined });
    if (step.handler && step.outcome && !step.unfinished && !step.recovering)
      ranSince.add(step.name).add(step.name.replace(/^.* : /, ''));
  }
  return due.reverse();
}

export function handlerNames(steps: readonly StepRecord[]): string {
  return [...new Set(steps.flatMap(({ notify }) => (notify?.length ? notify : ['(not named)'])))].join(', ');
}
