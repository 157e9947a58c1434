import type { RemoteProcess } from '../flow.ts';
import type { Checkpoint, HostEntry, Objection, StepRecord } from './format.ts';

/** How far one host has got. The same entries build it while running and while reading a journal back. */
export class Progress {
  /** What is left of the checkpoint, by id. */
  readonly queue = new Map<number, StepRecord>();
  readonly items = new Map<number, StepRecord>();
  readonly owed = new Map<number, StepRecord>();
  objection: Objection | undefined;
  process: RemoteProcess | undefined;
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
        return;
      case 'process':
        this.process = entry.process;
        return;
      case 'done':
        if (this.inFlight && entry.step.outcome) this.process = undefined;
        this.inFlight = undefined;
        return this.add(entry.step);
      case 'recovered':
        return this.excuse(entry.from, entry.depth);
      case 'job-start':
      case 'job-end':
        this.jobs += entry.op === 'job-start' ? 1 : -1;
    }
  }

  private start({ queue, items, owed, objection, process }: Checkpoint): void {
    let id = 0;
    for (const step of queue) this.queue.set(id++, step);
    for (const step of items) this.items.set(id++, step);
    for (const step of owed) this.owed.set(id++, step);
    this.objection = objection;
    this.process = process;
  }

  private take(id: number): StepRecord {
    const list = [this.queue, this.items, this.owed].find((one) => one.has(id))!;
    const step = list.get(id)!;
    list.delete(id);
    return step;
  }

  private add(step: StepRecord): void {
    if (this.keepsDone) this.done.push(step);
    this.doneCount++;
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
