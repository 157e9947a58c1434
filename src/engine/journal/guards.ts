// A guard is a step that makes a later one safe, as draining a host does for its upgrade. A playbook does not say which
// steps are guards, so these functions look for signs that what a host ran after its failure has undone an earlier step.
import { posix } from 'node:path';
import type { Objection, StepRecord } from './format.ts';
import { START_OVER } from './hints.ts';
import { isInert, MarkIndex, marksOf, overlaps } from './marks.ts';

/** A host's steps: those that stand, those that run again, and those that ran after the failure. */
export interface AroundFailure {
  readonly before: readonly StepRecord[];
  readonly repeated: readonly StepRecord[];
  readonly after: readonly StepRecord[];
}

/** Whether a step `after` the failure touched something that one `before` did, and that none of those `repeated` touches. */
export function liftedGuard({ before, repeated, after }: AroundFailure, host: string): Objection | undefined {
  if (after.length === 0) return undefined;
  // A delegate counts by itself.
  const namesOf = (step: StepRecord): string[] =>
    step.touched && step.target !== host && !isController(step.target) ? [...marksOf(step), ''] : marksOf(step);
  const keysOf = (step: StepRecord): string[] => namesOf(step).map((mark) => `${step.target} ${mark}`);
  const guards = new MarkIndex<StepRecord>();
  const excused = new Set([...repeated.flatMap(keysOf), ...commonKeys(before, keysOf)]);
  for (const step of before) guards.add(step.target, namesOf(step), step);
  for (const step of after) {
    for (const mark of namesOf(step).filter((name) => !excused.has(`${step.target} ${name}`))) {
      const isEvidence = (earlier: StepRecord): boolean => !mark || mark.startsWith('/') || overlaps(earlier, step);
      const guard = guards.related(step.target, mark).findLast(isEvidence);
      if (guard) return undone(guard, step);
    }
  }
  return undefined;
}

/** What all of several commands name, such as a wrapper script or the host, tells none of them apart. */
function commonKeys(steps: readonly StepRecord[], keysOf: (step: StepRecord) => string[]): string[] {
  const commands = steps.filter(({ opaque, touched }) => opaque && touched?.length);
  if (new Set(commands.map(({ task }) => task)).size < 4) return [];
  const keys = commands.map((step) => new Set(keysOf(step)));
  return [...keys[0]!].filter((key) => keys.every((others) => others.has(key)));
}

/** Whether a `rescue` or `always` seems meant for a step that came before its block. */
export function undoneFromOutside({ before, repeated, after }: AroundFailure): Objection | undefined {
  const changes = repeated.filter((step) => !isCheck(step));
  const earlier = before.filter((step) => !isInert(step));
  for (const step of after) {
    if (isInert(step) || step.recovering!.kind === 'retry') continue;
    const guard = earlier.findLast(mayUndo(step, changes));
    if (guard) return undone(guard, step);
  }
  return undefined;
}

/** Tells the earlier steps that `step` may undo, given the `changes` of its own block. One of the two is always a command. */
function mayUndo(step: StepRecord, changes: readonly StepRecord[]): (earlier: StepRecord) => boolean {
  const [marks, own] = [marksOf(step), [...new Set(changes.flatMap(marksOf))]];
  const foreign = marks.filter((mark) => !own.some((one) => areAlike(one, mark)));
  const namesItsBlock = foreign.length < marks.length;
  const namesOnlyItsBlock = marks.length > 0 && marks.every((mark) => own.includes(mark));
  const hasChanged = changes.some(({ unfinished }) => !unfinished);
  // A `rescue` may be meant for the failed step, whereas an `always` is written for a block that ends well too.
  const mayAnswerFailure = step.recovering!.kind === 'rescue' && changes.length > 0;
  return (earlier) => {
    const areCommands = Boolean(step.opaque && earlier.opaque);
    if (areCommands && foreign.some((mark) => isNamedAfter(mark, earlier))) return true;
    if (mayAnswerFailure)
      return areCommands && !namesItsBlock && Boolean(step.reachesFurther && earlier.reachesFurther);
    if (hasChanged) return areCommands && !namesItsBlock;
    return !namesOnlyItsBlock && Boolean(step.opaque || earlier.opaque);
  };
}

/** The very same word is for `liftedGuard` to judge. */
function isNamedAfter(mark: string, earlier: StepRecord): boolean {
  return marksOf(earlier).some((one) => posix.basename(one) !== posix.basename(mark) && areAlike(one, mark));
}

/** As `drain.sh` and `undrain.sh` are, and `node1` and `node15` are not. */
function areAlike(one: string, other: string): boolean {
  const [short = '', long = ''] = [one, other].map((mark) => posix.basename(mark)).sort((a, b) => a.length - b.length);
  const closeNumbers = (name: string): string => name.replaceAll(/\d+/g, '<$&>');
  return one === other || (short.length > 3 && closeNumbers(long).includes(closeNumbers(short)));
}

/** Whether it seems only to look at the host. */
export function isCheck({ touched, nature }: Pick<StepRecord, 'touched' | 'nature'>): boolean {
  return !touched || nature !== undefined;
}

/** A name or an `until` only suggests a check: an upgrade may be retried too, or be named for its wait. */
export function isSurelyCheck({ touched, nature }: Pick<StepRecord, 'touched' | 'nature'>): boolean {
  return !touched || nature === 'probes';
}

export function isController(target: string): boolean {
  return target === 'localhost' || target === '127.0.0.1';
}

export function undone(guard: StepRecord, later: StepRecord): Objection {
  return {
    message: `${titleOf(later)} has run since the failure, and may have undone ${titleOf(guard)}`,
    hint: START_OVER,
  };
}

export function titleOf({ name, place }: StepRecord): string {
  return place ? `"${name}" at ${place}` : `"${name}"`;
}
