// The state of a resume: what is left of each host's checkpoint, and which hosts cannot go on.
import { Refusal } from '../../errors/error.ts';
import { groupBy } from '../../values/group-by.ts';
import { remember } from '../../values/remember.ts';
import { addTo, type Position } from '../batch.ts';
import { handlerIndex } from '../notify.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import type { Run } from '../run-state.ts';
import type { EarlierRun } from './checkpoint.ts';
import { dueSteps, handlerNames } from './due-handlers.ts';
import type { Fingerprint, Objection, StepRecord } from './format.ts';
import { titleOf } from './guards.ts';
import { RUN_BY_HAND, START_OVER } from './hints.ts';
import type { Journal } from './journal.ts';
import { LateChanges } from './late-changes.ts';
import { SharedGuards, type GuardPair, type Involvement } from './shared-guards.ts';

/** A step in a host's checkpoint. */
export interface Found {
  readonly host: string;
  readonly id: number;
  readonly record: StepRecord;
}

export class Resumption {
  readonly lateChanges = new LateChanges();
  private readonly guards: SharedGuards;
  private readonly involvements = new WeakMap<object, (host: string) => Involvement>();
  private readonly guardPairs = new WeakMap<object, readonly GuardPair[]>();
  /** By host, the tasks that it has replayed or run. */
  private readonly tasksDone = new Map<string, Set<string>>();
  /** Why each of these hosts must not be changed. */
  private readonly objections = new Map<string, Objection>();
  private readonly stopped = new Set<string>();
  private readonly notified = new Set<StepRecord>();
  private readonly machinesSeen = new Set<string>();

  constructor(
    readonly journal: Journal,
    private readonly earlier: EarlierRun,
  ) {
    this.guards = new SharedGuards(earlier.checkpoints);
    for (const [host, { objection }] of earlier.checkpoints) if (objection) this.objections.set(host, objection);
  }

  isReplaying(host: string): boolean {
    const { queue, items } = this.journal.progressOf(host);
    return queue.size + items.size > 0;
  }

  /** The records that may be of this step: the host's next, later ones of the same task, and items of a failed loop. */
  *candidates(step: Step, { task }: Pick<Fingerprint, 'task'>, pure: boolean): Generator<Found> {
    for (const host of ownersOf(step)) {
      const { queue, items } = this.journal.progressOf(host);
      let isNext = host === step.host;
      for (const [id, record] of queue) {
        if (pure && record.touched) break;
        if ((record.pure ?? false) !== pure) continue;
        if (isNext || record.task === task) yield { host, id, record };
        // A later use of the same task is a step of its own, and must not stand in for this one.
        if (record.task === task) break;
        isNext = false;
      }
      for (const [id, record] of items) if (record.task === task) yield { host, id, record };
    }
  }

  /** The record of what this step was before it, or a value that it uses, was changed. */
  previousVersion(step: Step, print: Fingerprint): Found | undefined {
    for (const host of ownersOf(step)) {
      for (const [id, record] of this.journal.progressOf(host).queue) {
        if (!record.pure && isVersionOf(record, print) && (host === step.host || record.once))
          return { host, id, record };
        if (record.touched) break;
      }
    }
    return undefined;
  }

  changesAhead(host: string): StepRecord[] {
    return [...this.journal.progressOf(host).queue.values()].filter(({ touched }) => touched);
  }

  /** The same for a step that is new or edited. If it comes before finished ones, the step that broke off counts too. */
  changesAheadOfEdit(host: string): StepRecord[] {
    const { queue, brokenOff } = this.journal.progressOf(host);
    const isAmongFinished = [...queue.values()].some(({ pure }) => !pure);
    return [...this.changesAhead(host), ...(brokenOff && isAmongFinished ? [brokenOff] : [])];
  }

  replay(found: Found, step: Step): void {
    this.skipTo(found, step);
    this.take('replay', found);
    addTo(this.tasksDone, step.host, found.record.task);
  }

  drop(found: Found, step: Step): void {
    this.skipTo(found, step);
    this.take('drop', found);
  }

  /** Lets a host go on, or throws. What it had only read beyond this point is read again, and `redone` is done again. */
  admit(step: Step, redone?: Found): void {
    const { host } = step;
    if (this.objections.has(host)) throw this.refuse(step);
    const { task } = this.journal.describe(step.task);
    addTo(this.tasksDone, host, task);
    if (redone) {
      this.skipTo(redone, step);
      if (this.objections.has(host)) throw this.refuse(step);
      return this.take('owe', redone);
    }
    for (const [id, record] of this.journal.progressOf(host).queue) this.take('drop', { host, id, record });
    for (const owner of ownersOf(step)) {
      const brokenOff = this.earlier.checkpoints.get(owner)?.brokenOff;
      if (brokenOff && (owner === host || brokenOff.task === task)) this.guards.pass(owner, brokenOff, false);
    }
  }

  /** What other hosts have to do with the step's task. */
  involvementIn(step: Step): (host: string) => Involvement {
    const { taskRun, task } = step;
    return remember(this.involvements, taskRun.batch.free ? task : taskRun, () => {
      const members = new Set(taskRun.batch.allHosts);
      const known = new Map<string, Involvement>();
      const runsTask = (other: string): boolean => orElse(true, () => !step.as(other).firstFalse(task.context.when));
      return (other) =>
        remember(known, other, () => (!members.has(other) ? 'outsider' : runsTask(other) ? 'peer' : 'bystander'));
    });
  }

  /** Throws if the step needs a guard that others have lifted since, or would build on what a `rescue` has rolled back. */
  checkGuards(step: Step, isCheck: boolean): void {
    const { taskRun, task, host } = step;
    const { free } = taskRun.batch;
    const own = this.tasksDone.get(host);
    const pairs = remember(this.guardPairs, free ? task : taskRun, () => this.guards.pairs(this.involvementIn(step)));
    const objection =
      // A task that the host has done for itself too was no guard on its behalf.
      pairs.find(({ guard }) => guard.step.once || !own?.has(guard.step.task))?.objection ??
      this.guards.liftedOnDelegate(host, this.journal.describe(task).task, !free) ??
      (isCheck || this.journal.recoveryOf(host) ? undefined : this.journal.progressOf(host).rollback);
    if (objection) throw this.refuse(step, objection);
  }

  /** What the step did when it ran before. That is then settled, since its new record says so. */
  settleDebt({ host, taskRun }: Step, print: Fingerprint): StepRecord | undefined {
    const { owed, items } = this.journal.progressOf(host);
    const { section } = taskRun.position;
    const debts = [...owed, ...items].filter(([, record]) => (record.section ?? section) === section);
    const debt =
      debts.find(([, { rendered }]) => rendered === print.rendered) ??
      // A journal of version 1 does not say which item a record is of.
      debts.find(([id, record]) => isVersionOf(record, print) && (owed.has(id) || record.item !== undefined));
    if (debt) this.journal.write(host, { op: 'drop', id: debt[0] });
    return debt?.[1];
  }

  /** Notifies the handlers of changes whose steps have not run again, because they were renamed or removed. */
  notifyOwed(hosts: readonly string[], { batch, section }: Position): void {
    for (const host of hosts) {
      for (const record of this.owingHandlers(host)) {
        if (record.section !== section || !record.notify!.every((name) => handlerIndex(batch).has(name))) continue;
        for (const name of record.notify!) addTo(batch.notified, host, name);
        this.notified.add(record);
      }
    }
  }

  /** Throws if steps stand for the host, and another machine now answers in its place. */
  checkMachine(key: string, host: string, machineId: string): void {
    const hasRun = this.earlier.checkpoints.get(host)?.queue.some(({ pure }) => !pure);
    // Later on, the playbook itself may replace the machine.
    if (hasRun && !this.machinesSeen.has(key) && (this.earlier.notes.get(key) ?? machineId) !== machineId)
      throw new Refusal('cannot-resume', `${host} is not the machine that the run began on`, { hint: START_OVER });
    this.machinesSeen.add(key);
  }

  /** From now on the host is only replayed. It fails at the end, or as soon as it has a step to run. */
  leaveAlone(host: string, message: string, hint = START_OVER): void {
    if (!this.objections.has(host)) this.objections.set(host, { message, hint });
  }

  /** The error that stops the step's host. */
  refuse({ host }: Step, objection?: Objection): Refusal {
    if (objection) this.leaveAlone(host, objection.message, objection.hint);
    this.stopped.add(host);
    const { message, hint } = this.objections.get(host)!;
    const checkpoint = this.earlier.checkpoints.get(host);
    const due = checkpoint && handlerNames(dueSteps(checkpoint));
    return new Refusal('cannot-resume', `the run cannot go on safely: ${message}`, {
      hint: due ? `${hint} Unlike a plain run, that keeps the handlers that are still due: ${due}.` : hint,
    });
  }

  /** Fails the hosts that are not as a whole run would have left them. */
  finish(run: Run): void {
    const hosts = [...this.earlier.checkpoints.keys()].filter(
      (host) => host === 'localhost' || run.inventory.has(host),
    );
    // After a failure, the walk has not come to all that the other hosts did.
    for (const host of run.dropped.size === 0 ? hosts : []) {
      const left = this.changesAhead(host).find(({ changed }) => changed);
      if (left) this.leaveAlone(host, noLongerRuns(left));
      const owing = this.owingHandlers(host).find((record) => !this.notified.has(record));
      if (owing)
        this.leaveAlone(host, `"${owing.name}" notified ${owing.notify!.join(', ')}, which has not run`, RUN_BY_HAND);
      const { rollback } = this.journal.progressOf(host);
      if (rollback) this.leaveAlone(host, rollback.message);
    }
    const failing = hosts.filter((host) => this.objections.has(host) && !run.dropped.has(host));
    for (const host of failing) {
      run.dropped.set(host, 'failed');
      if (!this.stopped.has(host)) run.count(host, 'failed');
    }
    for (const [message, named] of groupBy(failing, (host) => this.objections.get(host)!.message))
      run.warn({
        code: 'cannot-resume',
        message: `${named.join(', ')}: left as it was, since ${message}`,
        hint: this.objections.get(named[0]!)!.hint,
      });
  }

  /** The steps before this one in its host's queue are no longer part of the play. */
  private skipTo({ host, id }: Found, step: Step): void {
    const { queue } = this.journal.progressOf(host);
    if (host !== step.host || !queue.has(id)) return;
    for (const [earlier, record] of queue) {
      if (earlier === id) return;
      const hasChanged = record.touched !== undefined && record.changed === true;
      if (hasChanged) this.leaveAlone(host, noLongerRuns(record));
      this.take(hasChanged ? 'replay' : 'drop', { host, id: earlier, record });
    }
  }

  private take(op: 'replay' | 'drop' | 'owe', { host, id, record }: Found): void {
    this.guards.pass(host, record, op === 'replay');
    if (op === 'replay') this.lateChanges.pass(host, record);
    this.journal.write(host, { op, id });
  }

  /** What a `rescue` notified is due only if that `rescue` runs again. */
  private owingHandlers(host: string): StepRecord[] {
    const { owed, items } = this.journal.progressOf(host);
    return [...owed.values(), ...items.values()].filter(
      ({ notify, recovering }) => notify?.length && recovering?.kind !== 'rescue',
    );
  }
}

/** A step that one host runs for all may have been another host's last time. */
function ownersOf({ host, taskRun }: Step): Iterable<string> {
  return new Set([host, ...(taskRun.sharers ?? taskRun.represented ?? [])]);
}

function isVersionOf(record: StepRecord, print: Fingerprint): boolean {
  const isSameItem = record.label === undefined || record.item === print.item;
  return isSameItem && (record.task === print.task || record.label === print.label);
}

function noLongerRuns(record: StepRecord): string {
  return `${titleOf(record)} has made a change, and is no longer part of the run`;
}
