// Keeps what each host has done, so that `--resume` can go on from there. Steps reach it through
// `pipeline/wrappers/journal.ts`, and it follows blocks and handlers by listening to the walk.
import type { Task } from '../../project/model.ts';
import { remember } from '../../values/remember.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { FlowEvent, Recovery } from '../flow.ts';
import type { EarlierRun } from './checkpoint.ts';
import { describeTask, type WrittenTask } from './fingerprint.ts';
import type { Entry, HostEntry, StepRecord } from './format.ts';
import { Progress } from './progress.ts';
import { Resumption } from './resumption.ts';
import { restore, store, type Stored } from './stored-values.ts';

/** Where entries go. It never throws: a journal that cannot be written must not fail the run. */
export interface JournalSink {
  append(entry: Entry): void;
  /** Makes sure that all entries so far outlive this process. */
  flush(): void;
  /** Hears that the run is about to change this host for the first time. */
  changing(host: string): void;
}

/** A block that a host is in, and what it is doing there because of a failure. */
interface OpenBlock {
  readonly from: number;
  recovery?: Recovery;
}

export class Journal {
  /** Present under `--resume` and `--start-over`. */
  readonly resumption: Resumption | undefined;
  readonly digests = new Map<string, string>();
  private readonly hosts = new Map<string, Progress>();
  private readonly blocks = new Map<string, OpenBlock[]>();
  private readonly redoPoints = new Map<string, number>();
  private readonly tasks = new WeakMap<Task, WrittenTask>();
  private readonly notes: Map<string, Stored>;
  private readonly changedHosts = new Set<string>();
  private readonly attempt: number;
  private steps: number;

  constructor(
    private readonly sink: JournalSink,
    earlier?: EarlierRun,
  ) {
    [this.attempt, this.steps] = [earlier?.attempt ?? 0, earlier?.steps ?? 0];
    // All that it takes over is written again, so that this run can be resumed however early it stops.
    this.notes = new Map(earlier?.notes);
    for (const [key, value] of this.notes) sink.append({ op: 'note', key, value });
    for (const [host, checkpoint] of earlier?.checkpoints ?? []) this.write(host, { op: 'checkpoint', ...checkpoint });
    this.resumption = earlier && new Resumption(this, earlier);
    sink.flush();
  }

  progressOf(host: string): Progress {
    return remember(this.hosts, host, () => new Progress(false));
  }

  describe(task: Task): WrittenTask {
    return remember(this.tasks, task, () => describeTask(task));
  }

  write(host: string, entry: HostEntry): void {
    this.progressOf(host).apply(entry);
    this.sink.append({ host, ...entry });
  }

  /** A step that may change a host is on disk before it starts, and as soon as it ends. Others can wait a moment. */
  record(host: string, op: 'begin' | 'done', step: StepRecord): void {
    if (op === 'begin' && !this.changedHosts.has(host)) {
      this.changedHosts.add(host);
      this.sink.changing(host);
    }
    const timed = { attempt: this.attempt, order: this.steps++, ...step, recovering: this.recoveryOf(host) };
    this.write(host, { op, step: timed });
    if (op === 'done') this.resumption?.lateChanges.pass(host, timed);
    if (step.touched) this.sink.flush();
  }

  /** The value that the run had under this key before it was resumed, or else a new one. */
  async recall(key: string, make: () => Promise<Value>): Promise<Value> {
    const known = this.notes.get(key);
    if (known !== undefined) return restore(known, key);
    const value = await make();
    this.note(key, store(value));
    return value;
  }

  /** The facts that the host had in the cache when the run began, which the run itself may since have replaced there. */
  recallFacts(host: string, read: () => Dict): Dict {
    const key = `facts ${host}`;
    const known = this.notes.get(key);
    if (known !== undefined) return restore(known, key) as Dict;
    const facts = read();
    this.note(key, store(facts));
    return facts;
  }

  onFlow(event: FlowEvent): void {
    switch (event.type) {
      case 'block-start':
        for (const host of event.hosts) this.blocksOf(host).push({ from: this.progressOf(host).doneCount });
        return;
      case 'failure':
        return this.write(event.host, { op: 'failure', play: `${event.position.batch.playRun.number}` });
      case 'handlers-done':
        for (const host of event.hosts)
          if (this.progressOf(host).unhandledFrom !== undefined) this.write(host, { op: 'handled' });
        return;
      case 'recovery':
        for (const host of event.hosts) this.blocksOf(host).at(-1)!.recovery = event.kind;
        return;
      case 'block-end':
        for (const host of event.hosts) this.leaveBlock(host, event.hasFailed(host));
        return;
      case 'redo-point':
        for (const host of event.hosts) this.redoPoints.set(host, this.progressOf(host).doneCount);
        return;
      case 'redo':
        return this.write(event.host, { op: 'redo', from: this.redoPoints.get(event.host)! });
      case 'handlers-due':
        return this.resumption?.notifyOwed(event.hosts, event.position);
      case 'machine':
        return this.noteMachine(event);
      case 'process':
        if (this.progressOf(event.host).inFlight) this.write(event.host, { op: 'process', process: event.process });
        return;
      case 'run-end':
        return this.resumption?.finish(event.run);
    }
  }

  private blocksOf(host: string): OpenBlock[] {
    return remember(this.blocks, host, () => []);
  }

  private leaveBlock(host: string, hasFailed: boolean): void {
    const open = this.blocksOf(host);
    const { from, recovery } = open.pop()!;
    if (recovery && !hasFailed) this.write(host, { op: 'recovered', from, depth: open.length });
  }

  /** The controller is left out, since a job in CI may well be resumed on another. */
  private noteMachine({ target, destination, machineId }: Extract<FlowEvent, { type: 'machine' }>): void {
    if (destination.startsWith('local ')) return;
    const key = `machine ${target} ${destination}`;
    this.resumption?.checkMachine(key, target, machineId);
    if (this.notes.get(key) !== machineId) this.note(key, machineId);
  }

  private note(key: string, value: Stored): void {
    this.notes.set(key, value);
    this.sink.append({ op: 'note', key, value });
  }

  recoveryOf(host: string): StepRecord['recovering'] {
    const open = this.blocksOf(host);
    const depth = open.findIndex(({ recovery }) => recovery);
    if (depth === -1) return undefined;
    const kinds = open.flatMap(({ recovery }) => recovery ?? []);
    return { from: open[depth]!.from, depth, kind: kinds.includes('rescue') ? 'rescue' : kinds.at(-1)! };
  }
}
