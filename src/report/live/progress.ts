import type { Status } from '../../engine/events.ts';
import { remember } from '../../values/remember.ts';
import { describeResult, describeShown } from '../describe.ts';
import { isFailure, type HostResult, type Result, type Task } from '../safe/events.ts';
import type { SafeProblem } from '../safe/problem.ts';

export type FinalStatus = Status | 'ignored';

/** A message or diff, with all the hosts that gave the same one. */
export interface HostMessage {
  readonly kind: 'failed' | 'unreachable' | 'shown' | 'diff';
  readonly label: string | undefined;
  readonly text: string;
  readonly hosts: Set<string>;
}

interface Activity {
  readonly since: number;
  /** The host's latest line of output, loop item or retry. */
  latest?: string;
}

/** The progress of one task on all its hosts. Under `strategy: free` they join it one by one. */
export class TaskProgress {
  readonly started = performance.now();
  readonly hosts = new Set<string>();
  /** Hosts that have no result yet, of which `running` have begun. */
  readonly waiting = new Set<string>();
  readonly running = new Map<string, Activity>();
  readonly statusCounts: Record<FinalStatus, number> = {
    failed: 0,
    unreachable: 0,
    ignored: 0,
    changed: 0,
    unknown: 0,
    ok: 0,
    skipped: 0,
  };
  readonly ignored = new Set<string>();
  readonly messages = new Map<string, HostMessage>();
  /** The errors, one for each location in the playbook. */
  readonly problems = new Map<string, SafeProblem>();
  replayed = 0;
  /** The time during which at least one host was running the task. */
  milliseconds = 0;
  private busySince = this.started;

  constructor(readonly task: Task) {}

  join(host: string): void {
    if (this.waiting.size === 0) this.busySince = performance.now();
    this.hosts.add(host);
    this.waiting.add(host);
  }

  leave(host: string): void {
    if (this.waiting.delete(host) && this.waiting.size === 0) this.milliseconds += performance.now() - this.busySince;
    this.running.delete(host);
  }

  note(host: string, latest: string): void {
    const activity = this.running.get(host);
    if (activity) activity.latest = latest;
  }

  add(event: Result, verbose: boolean): void {
    const { host, status, shown, diff, problem } = event;
    if (event.type === 'host-result') this.end(event);
    else this.note(host, `done with ${event.label}`);
    if (diff !== '') this.message(event, 'diff', diff.trimEnd());
    if (event.type === 'host-result' && (event.looped || event.silent)) return;
    if (status === 'failed' || status === 'unreachable') {
      const text = shown ? describeShown(shown) : describeResult(event.result());
      this.message(event, status, text || (problem?.message ?? ''));
    } else if (shown) this.message(event, 'shown', describeShown(shown));
    else if (verbose) this.message(event, 'shown', describeResult(event.result()));
    if (problem) this.problems.set(JSON.stringify([problem.place, problem.hint]), problem);
  }

  private end({ host, status, ignored, silent, replayed }: HostResult): void {
    this.leave(host);
    if (silent) return;
    const isIgnored = ignored && isFailure(status);
    this.statusCounts[isIgnored ? 'ignored' : status]++;
    if (isIgnored) this.ignored.add(host);
    if (replayed) this.replayed++;
  }

  private message(event: Result, kind: HostMessage['kind'], text: string): void {
    if (kind === 'shown' && text === '') return;
    const label = event.type === 'item-result' ? event.label : undefined;
    const key = `${kind}\0${label}\0${text}`;
    remember(this.messages, key, () => ({ kind, label, text, hosts: new Set<string>() })).hosts.add(event.host);
  }
}
