import type { RemoteProcess } from '../flow.ts';
import type { Checkpoint, HostEntry, Objection, StepRecord } from './format.ts';

/** How far one host has got. The same entries build it while running and while reading a journal back. */
export class Progress {
  /** What is left of the checkpoint, by id. */
  readonly queue = new Map<number, StepRecord>();
  readonly items = new Map<number, StepRecord>();
  readonly owed = new Map<number, StepRecord>();
  objection: Objection | undefined;
  rollback: Objection | undefined;
  process: RemoteProcess | undefined;
  brokenOff: StepRecord | undefined;
  /** The number of the play in which it has failed, if that stands. */
  failedIn: string | undefined;
  /** The place of the first step whose handlers have not run. */
  unhandledFrom: number | undefined;
  /** What this run has done or replayed. Only a journal that is being read back keeps the steps themselves. */
  readonly done: StepRecord[] = [];
  doneCount = 0;
  /** The step that has begun to change the host and has not ended. */
  inFlight: StepRecord | undefined;
  jobs = 0;

  constructor(private readonly keepsDone: boolean) {}

  apply(entry: HostEntry): void {
    switch (entry.op) {
      case 'checkpoint':
        return this.start(entry);
      case 'replay':
        return this.add(this.take(entry.id));
      case 'drop':
        return void this.take(entry.id);
      case 'owe':
        return void this.owed.set(entry.id, this.take(entry.id));
      case 'begin':
        [this.inFlight, this.process] = [entry.step, undefined];
        if (this.queue.size === 0) this.brokenOff = undefined;
        return;
      case 'process':
        this.process = entry.process;
        return;
      case 'done':
        if (this.inFlight && entry.step.outcome) this.process = undefined;
        this.inFlight = undefined;
        if (entry.step.touched && entry.step.recovering?.kind === 'rescue') this.rollback = undefined;
        return this.add(entry.step);
      case 'failure':
        this.failedIn = entry.play;
        return;
      case 'handled':
        return this.markHandled();
      case 'recovered':
        this.failedIn = undefined;
        return this.excuse(entry.from, entry.depth);
      case 'redo':
        return this.supersede(entry.from);
      case 'job-start':
      case 'job-end':
        this.jobs += entry.op === 'job-start' ? 1 : -1;
    }
  }

  private start({ queue, items, owed, objection, rollback, process, brokenOff }: Checkpoint): void {
    let id = 0;
    for (const step of queue) this.queue.set(id++, step);
    for (const step of items) this.items.set(id++, step);
    for (const step of owed) this.owed.set(id++, step);
    this.objection = objection;
    this.rollback = rollback;
    this.process = process;
    this.brokenOff = brokenOff;
  }

  private take(id: number): StepRecord {
    const list = [this.queue, this.items, this.owed].find((one) => one.has(id))!;
    const step = list.get(id)!;
    list.delete(id);
    return step;
  }

  private add(step: StepRecord): void {
    if (this.keepsDone) this.done.push(step);
    if (step.notify) this.unhandledFrom ??= this.doneCount;
    this.doneCount++;
  }

  private markHandled(): void {
    for (let index = this.unhandledFrom ?? Infinity; index < this.done.length; index++)
      if (this.done[index]!.notify) this.done[index] = { ...this.done[index]!, handled: true };
    this.unhandledFrom = undefined;
  }

  private supersede(from: number): void {
    for (let index = from; index < this.done.length; index++)
      this.done[index] = { ...this.done[index]!, unfinished: undefined, superseded: true };
  }

  /** The failures in a block have been dealt with. A block around it may still be recovering from one of its own. */
  private excuse(from: number, depth: number): void {
    for (let index = from; index < this.done.length; index++) {
      const { recovering, ...step } = this.done[index]!;
      const outer = recovering && recovering.depth < depth ? recovering : undefined;
      this.done[index] = { ...step, unfinished: undefined, recovering: outer };
    }
  }
}
