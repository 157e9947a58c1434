// What each host has finished, kept so that `--resume` can go on from there.
import { remember } from '../../values/remember.ts';
import type { Change, Entry, StepRecord } from './format.ts';
import { Progress } from './progress.ts';

/** Where entries go. It never throws: a journal that cannot be written must not fail the run. */
export interface JournalSink {
  append(entry: Entry): void;
  /** Makes sure that all entries so far outlive this process. */
  flush(): void;
}

/** The steps of the task in which a host failed, counted among those that it has done. */
export interface Failure {
  readonly from: number;
  readonly to: number;
}

export interface EarlierRun {
  readonly hosts: ReadonlyMap<string, Progress>;
  /** It reached its end with no host failed. */
  readonly finished: boolean;
}

export function readBack(entries: readonly Entry[]): EarlierRun {
  const hosts = new Map<string, Progress>();
  for (const entry of entries) if (entry.op !== 'finish') progressIn(hosts, entry.host, true).apply(entry);
  return { hosts, finished: entries.at(-1)?.op === 'finish' };
}

function progressIn(hosts: Map<string, Progress>, host: string, keepsDone: boolean): Progress {
  return remember(hosts, host, () => new Progress(keepsDone));
}

export class Journal {
  private readonly hosts = new Map<string, Progress>();
  /** Failures that no `rescue` has dealt with yet. */
  private readonly failures = new Map<string, Failure>();
  private readonly taskStarts = new Map<string, number>();
  /** Hosts at which the play is no longer what it was. */
  private readonly diverged = new Set<string>();
  /** By host, the tasks that have notified handlers since its last flush. */
  private readonly notifiers = new Map<string, Set<string>>();
  /** By host, the tasks whose handlers the run before did not come to. */
  private readonly unhandled = new Map<string, Set<string>>();
  readonly resumes: boolean;

  constructor(
    private readonly sink: JournalSink,
    readonly isSecret: (text: string) => boolean,
    earlier?: EarlierRun,
  ) {
    this.resumes = earlier !== undefined;
    // They are copied, so that this run can be resumed in its turn however early it stops.
    for (const [host, { finished, unhandled }] of earlier?.hosts ?? []) {
      for (const step of finished.toReversed()) this.change(host, { op: 'pending', step });
      for (const task of unhandled) this.change(host, { op: 'notified', task });
      this.unhandled.set(host, new Set(unhandled));
    }
    sink.flush();
  }

  isReplaying(host: string): boolean {
    return this.resumes && this.progressOf(host).pendingCount > 0;
  }

  hasDiverged(host: string): boolean {
    return this.diverged.has(host);
  }

  /** Takes the host's next pending step that `matches`. Beyond the very next, it must be of the same task as written. */
  replay(host: string, task: string, matches: (step: StepRecord) => boolean): StepRecord | undefined {
    const progress = this.progressOf(host);
    for (let index = 0; index < progress.pendingCount; index++) {
      const step = progress.pendingAt(index)!;
      if ((index === 0 || step.task === task) && matches(step)) {
        this.change(host, { op: 'replay', index });
        return step;
      }
      // A later use of the same task is a step of its own, and must not stand in for this one.
      if (step.task === task && !step.loose) break;
    }
    return undefined;
  }

  /** A step is about to run that matched nothing. Returns whether finished steps are given up for it. */
  diverge(host: string): boolean {
    const progress = this.progressOf(host);
    let index = 0;
    while (progress.pendingAt(index)?.loose) index++;
    if (index === progress.pendingCount) return false;
    this.change(host, { op: 'diverge' });
    this.diverged.add(host);
    return true;
  }

  begin(host: string, name: string, notifier: string | undefined): void {
    this.change(host, { op: 'begin', name, notifier });
    this.sink.flush();
  }

  /** Whether the run before stopped between a change by this task and its handlers. Run again, it may find nothing to change. */
  owesHandlers(host: string, task: string): boolean {
    return this.unhandled.get(host)?.has(task) ?? false;
  }

  notified(host: string, task: string): void {
    const tasks = remember(this.notifiers, host, () => new Set());
    if (!tasks.has(task)) this.change(host, { op: 'notified', task });
    tasks.add(task);
  }

  /** The host has been through all the handlers that it notified. */
  handled(host: string): void {
    const tasks = [...(this.notifiers.get(host) ?? [])];
    if (!this.notifiers.delete(host)) return;
    for (const task of tasks) this.unhandled.get(host)?.delete(task);
    this.change(host, { op: 'handled', tasks });
  }

  /** `matters` is false where running the step again would do no harm, so that writing it may wait a moment. */
  done(host: string, step: StepRecord, matters: boolean): void {
    this.change(host, { op: 'done', step });
    if (matters) this.sink.flush();
  }

  /** How many steps the host has done. */
  position(host: string): number {
    return this.progressOf(host).doneCount;
  }

  startTask(host: string): void {
    this.taskStarts.set(host, this.position(host));
  }

  /** The host has failed in its current task. An earlier failure that still stands comes first. */
  failed(host: string): void {
    if (this.failures.has(host)) return;
    const to = this.position(host);
    this.failures.set(host, { from: this.taskStarts.get(host) ?? to, to });
  }

  failureOf(host: string): Failure | undefined {
    return this.failures.get(host);
  }

  setFailure(host: string, failure: Failure | undefined): void {
    if (failure) this.failures.set(host, failure);
    else this.failures.delete(host);
  }

  /** The host is out of the run. */
  dropped(host: string): void {
    this.failed(host);
    this.change(host, { op: 'rewind', ...this.failures.get(host)! });
    this.sink.flush();
  }

  finish(): void {
    this.sink.append({ op: 'finish' });
  }

  private change(host: string, change: Change): void {
    this.progressOf(host).apply(change);
    this.sink.append({ host, ...change });
  }

  private progressOf(host: string): Progress {
    return progressIn(this.hosts, host, false);
  }
}
