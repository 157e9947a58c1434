// What a run means for the other journals of its playbooks.
import type { Warn } from '../../errors/error.ts';
import { foldHosts } from '../../report/wording.ts';
import { differences, TASK_FLAGS, type RunIdentity } from './identity.ts';
import type { StoredJournal } from './store.ts';

interface Other {
  readonly journal: StoredJournal;
  readonly identity: RunIdentity;
}

export class OtherRuns {
  /** Stopped runs of the same command, which this one replaces, and runs whose hosts it may change under them. */
  private replaced: StoredJournal[] = [];
  private readonly overtaken: StoredJournal[] = [];

  constructor(related: readonly StoredJournal[], own: RunIdentity, key: string, warn: Warn) {
    for (const journal of related) {
      const identity = journal.identity(key);
      if (!identity || !isOfSameHosts(identity, own)) continue;
      const isRunning = journal.state === 'running';
      if (isRunning) warnOfOverlap({ journal, identity }, own, warn);
      if (!isRunning && differences(identity, own).length === 0) this.replaced.push(journal);
      else if (!runsOtherTasks(own, identity)) this.overtaken.push(journal);
    }
  }

  changing(host: string): void {
    this.removeReplaced();
    for (const journal of this.overtaken) journal.overtake(host);
  }

  removeReplaced(): void {
    for (const journal of this.replaced) journal.remove();
    this.replaced = [];
  }
}

export function isOfSameHosts({ options }: RunIdentity, own: RunIdentity): boolean {
  return !options || options['--inventory'] === own.options!['--inventory'];
}

/** A run of some tags is a repair beside the unfinished run, and not another attempt at it. */
export function runsOtherTasks({ options }: RunIdentity, other: RunIdentity): boolean {
  return TASK_FLAGS.some((flag) => options![flag] && options![flag] !== other.options?.[flag]);
}

function warnOfOverlap({ journal, identity }: Other, own: RunIdentity, warn: Warn): void {
  const theirs = new Set(identity.hosts);
  const shared = own.hosts.filter((host) => theirs.has(host));
  if (shared.length === 0) return;
  const { pid, machine } = journal.header.owner!;
  warn({
    code: 'concurrent-run',
    message: `run ${journal.id} of the same playbooks is still going on ${foldHosts(shared)}, as process ${pid} on ${machine}`,
    hint: "The two may undo each other's work. Ctrl-C stops this one.",
  });
}
