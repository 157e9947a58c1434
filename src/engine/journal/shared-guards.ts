// One host's failure does not stop the others, so they may have lifted a guard that was there for that host too.
import { remember } from '../../values/remember.ts';
import type { Checkpoint, Objection, StepRecord } from './format.ts';
import { isController, undone } from './guards.ts';
import { isInert, overlaps } from './marks.ts';

/** Another host does the present task too, or is in the play and skips the task, or is not in the play. */
export type Involvement = 'peer' | 'bystander' | 'outsider';

export interface Change {
  readonly host: string;
  readonly step: StepRecord;
}

/** A change that has been replayed, and one that came later in the first run and may have undone it. */
export interface GuardPair {
  readonly guard: Change;
  readonly objection: Objection;
}

/** Follows which of the first run's changes the resume has passed, and which lie ahead. */
export class SharedGuards {
  private readonly targets = new Map<string, { passed: Change[]; ahead: Map<StepRecord, Change> }>();
  /** By host, the steps of others that may have lifted a guard which it had set on a delegate. */
  private readonly liftings: Map<string, Lifting[]>;

  constructor(checkpoints: ReadonlyMap<string, Checkpoint>) {
    for (const [host, { queue, brokenOff }] of checkpoints) {
      for (const step of [...queue.filter(({ touched }) => touched), ...(brokenOff ? [brokenOff] : [])]) {
        const changes = remember(this.targets, targetOf(host, step), () => ({ passed: [], ahead: new Map() }));
        changes.ahead.set(step, { host, step });
      }
    }
    this.liftings = delegatedLiftings(checkpoints);
  }

  /** A step that was not `replayed` runs again, and so is no longer a matter of the first run. */
  pass(host: string, step: StepRecord, replayed: boolean): void {
    const changes = this.targets.get(targetOf(host, step));
    if (changes?.ahead.delete(step) && replayed) changes.passed.push({ host, step });
  }

  /** Of guards that `run_once` steps, or hosts that do not do the present task, have set. */
  pairs(involvementOf: (host: string) => Involvement): GuardPair[] {
    const isShared = ({ host, step }: Change): boolean => step.once === true || involvementOf(host) !== 'peer';
    const isForOthers = ({ host, step }: Change): boolean => step.once === true || involvementOf(host) === 'outsider';
    const isUndoing = (later: Change, guard: Change): boolean => {
      if (isForOthers(later) && isForOthers(guard)) return mayUndo(later.step, guard.step);
      // Hosts of one play often differ in which tasks they skip, and a handler follows up its own host's change.
      return overlaps(later.step, guard.step) && !later.step.handler;
    };
    return [...this.targets.values()].flatMap(({ passed, ahead }) => {
      const later = passed.length > 0 ? [...ahead.values()].filter(isShared) : [];
      return (later.length > 0 ? passed.filter(isShared) : []).flatMap((guard) => {
        const undoing = later.find((change) => isUndoing(change, guard));
        return undoing ? [{ guard, objection: undone(guard.step, undoing.step) }] : [];
      });
    });
  }

  /** For a host that is about to run this task. Without lockstep, the other host's replay may be further on. */
  liftedOnDelegate(host: string, task: string, isLockstep: boolean): Objection | undefined {
    const left = (this.liftings.get(host) ?? []).filter(({ by }) => by.task !== task);
    this.liftings.set(host, left);
    const lifting = left.find(({ by }) => !isLockstep || this.targets.get(by.target)!.ahead.has(by));
    return lifting && undone(lifting.guard, lifting.by);
  }
}

interface Lifting {
  readonly guard: StepRecord;
  readonly by: StepRecord;
}

/** A step that several hosts ran alike on one delegate set one guard for them all, which any of them may have lifted. */
function delegatedLiftings(checkpoints: ReadonlyMap<string, Checkpoint>): Map<string, Lifting[]> {
  const alike = new Map<string, (Change & { readonly later: () => StepRecord[] })[]>();
  for (const [host, { queue }] of checkpoints) {
    const delegated = queue.filter(({ target, once, pure }) => target !== host && !once && !pure);
    for (const [index, step] of delegated.entries()) {
      const later = (): StepRecord[] => delegated.slice(index + 1).filter(({ target }) => target === step.target);
      remember(alike, `${step.task} ${step.rendered} ${step.target}`, () => []).push({ host, step, later });
    }
  }
  const liftings = new Map<string, Lifting[]>();
  for (const uses of alike.values()) {
    const guard = uses.find(({ step }) => !isInert(step))?.step;
    if (!guard || uses.every(({ host }) => host === uses[0]!.host)) continue;
    const lastByTask = new Map<string, StepRecord>();
    for (const { host, later } of uses) {
      for (const step of later()) {
        // All kinds of unrelated work is done on the controller.
        const lifts = isController(step.target) ? overlaps(step, guard) : mayUndo(step, guard);
        const isLater = step.order! > (lastByTask.get(step.task)?.order ?? -1);
        if (lifts && isLater && !names(step, host)) lastByTask.set(step.task, step);
      }
    }
    for (const { host, step, later } of uses) {
      const own = new Set([step, ...later()].map(({ task }) => task));
      for (const by of lastByTask.values())
        if (by.order! > step.order! && !own.has(by.task)) remember(liftings, host, () => []).push({ guard, by });
    }
  }
  return liftings;
}

function mayUndo(later: StepRecord, guard: StepRecord): boolean {
  return overlaps(later, guard) || (!isInert(later) && !isInert(guard) && Boolean(later.opaque || guard.opaque));
}

function names({ touched = [] }: StepRecord, host: string): boolean {
  return touched.some((name) => name.split(/[^\w.-]+/).includes(host));
}

/** Any host may be the one that runs a step for all. */
function targetOf(host: string, { once, target }: StepRecord): string {
  return once && target === host ? '' : target;
}
