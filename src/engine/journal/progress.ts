import type { Change, StepRecord } from './format.ts';

/** How far one host has got. The same changes build it while running and while reading a journal back. */
export class Progress {
  /** What this run has done or replayed. Only a journal that is being read back keeps them. */
  private readonly done: StepRecord[] | undefined;
  doneCount = 0;
  /** Finished steps of the run before that this one has not come to yet, the next one last. */
  private waiting: StepRecord[] = [];
  /** The step that had begun and not ended. */
  inFlight: string | undefined;
  private notifierInFlight: string | undefined;
  private readonly notifiers = new Set<string>();
  private failure: { readonly from: number; readonly to: number } | undefined;

  constructor(keepsDone: boolean) {
    this.done = keepsDone ? [] : undefined;
  }

  get pendingCount(): number {
    return this.waiting.length;
  }

  pendingAt(index: number): StepRecord | undefined {
    return this.waiting.at(-1 - index);
  }

  /** The tasks that changed something, or may have, and whose handlers have not run since. */
  get unhandled(): string[] {
    return [...this.notifiers, ...(this.notifierInFlight ? [this.notifierInFlight] : [])];
  }

  /** What a resume may replay, in order. */
  get finished(): StepRecord[] {
    const { done = [], failure } = this;
    if (!failure) return [...done, ...this.waiting.toReversed()];
    // The other items of a loop in which one failed are finished, and need not run again.
    const others = done.slice(failure.from, failure.to).filter(({ failed }) => !failed);
    const stillPending = done.length > failure.to ? [] : this.waiting.toReversed();
    return [
      ...done.slice(0, failure.from),
      ...others.map((step) => ({ ...step, loose: true as const })),
      ...stillPending,
    ];
  }

  apply(change: Change): void {
    switch (change.op) {
      case 'pending':
        this.waiting.push(change.step);
        return;
      case 'replay':
        return this.add(this.waiting.splice(-1 - change.index)[0]!);
      case 'diverge':
        this.waiting = [];
        return;
      case 'begin':
        this.inFlight = change.name;
        this.notifierInFlight = change.notifier;
        return;
      case 'notified':
        this.notifiers.add(change.task);
        return;
      case 'handled':
        for (const task of change.tasks) this.notifiers.delete(task);
        return;
      case 'done':
        this.inFlight = this.notifierInFlight = undefined;
        return this.add(change.step);
      case 'rewind':
        this.failure = change;
    }
  }

  private add(step: StepRecord): void {
    this.done?.push(step);
    this.doneCount++;
  }
}
