// A host that catches up makes changes that come, in the playbook, before steps which others have long since run.
// Such a step is outdated if it draws on one of those changes, as one that gathers a file from every host does.
import type { Call } from '../pipeline/call.ts';
import { partsOf } from './fingerprint.ts';
import { mentionsOf } from './footprint.ts';
import type { StepRecord } from './format.ts';
import { MarkIndex, marksOf } from './marks.ts';
import type { Change, Involvement } from './shared-guards.ts';

export class LateChanges {
  private readonly paths = new MarkIndex<Change>();
  /** By host, the latest attempt in which it changed something, and in which a step that was done again notified. */
  private readonly changed = new Map<string, number>();
  private readonly notified = new Map<string, number>();

  /** Hears of every step that the walk passes, run or replayed. */
  pass(host: string, step: StepRecord): void {
    const { attempt = 0, touched, appended = [], fetched } = step;
    if (attempt === 0) return;
    const raise = (latest: Map<string, number>): unknown => latest.set(host, Math.max(attempt, latest.get(host) ?? 0));
    if (touched || step.notify?.length) raise(this.changed);
    if (step.redone && step.notify?.length) raise(this.notified);
    if (touched) this.paths.add(machineOf(step), pathsOf(step, [...touched, ...appended]), { host, step });
    if (fetched) this.paths.add('local', [fetched], { host, step });
  }

  /** The host whose change the finished step has missed, if there is one. */
  missedBy({ host, step }: Change, call: Call, involvementOf: (host: string) => Involvement): string | undefined {
    const { attempt = 0, handler, once } = step;
    const isLater = (latest: Map<string, number>, name: string): boolean => (latest.get(name) ?? 0) > attempt;
    if (handler) {
      const notifier = (call.step.taskRun.represented ?? [host]).find(
        (name) => isLater(this.notified, name) || (name !== host && isLater(this.changed, name)),
      );
      if (notifier !== undefined) return notifier;
    }
    if (this.changed.size === 0 || step.pure) return undefined;
    // A host that does the task too makes up for its own changes.
    const isMissed = (late: Change): boolean =>
      late.step.attempt! > attempt &&
      late.step.task !== step.task &&
      (late.step.redone === true || (late.host !== host && (once === true || involvementOf(late.host) !== 'peer')));
    const changes = pathsOf(step, mentionsOf(call)).flatMap((path) => this.paths.related(machineOf(step), path));
    return changes.find(isMissed)?.host;
  }
}

function pathsOf({ folder }: StepRecord, touched: readonly string[]): string[] {
  return marksOf({ touched, folder }).filter((mark) => mark.startsWith('/'));
}

function machineOf({ destination, target }: StepRecord): string {
  return destination === undefined ? target : partsOf(destination).address;
}
