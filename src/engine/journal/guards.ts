// A guard is a step that makes a later one safe, as draining a host does for its upgrade. A playbook does not say which
// steps are guards, so these functions look for signs that one has been undone while the step that it guards is yet to run.
import { remember } from '../../values/remember.ts';
import type { Objection, StepRecord } from './format.ts';

export const START_AFRESH = 'Run the playbook without --resume, with --limit for the hosts that are named here.';

/** These only test or print, so their operands say nothing of what a command changes. */
const INERT = new Set(['echo', 'printf', 'test', '[', 'sleep', 'exit', 'cd', 'grep']);

/** The paths and names that a command line works on. A file that is only appended to is not among them. */
export function operandsOf(command: string): string[] {
  return command.split(/[;&|\n]+/).flatMap((part) => {
    const written = Array.from(part.matchAll(/(?<!>)>\s*([^\s>]+)/g), ([, path]) => path!);
    const [program = '', ...words] = part.replace(/\d?>>?\s*\S*/g, '').match(/[^\s'"]+/g) ?? [];
    const operands = words.filter((word) => !word.startsWith('-'));
    // A subcommand, as in `systemctl restart app`, is common to unrelated commands.
    if (operands.length > 1 && /^[a-z-]+$/.test(operands[0]!)) operands.shift();
    const named = INERT.has(program) ? [] : [...(program.includes('/') ? [program] : []), ...operands];
    return [...written, ...named].filter((word) => word !== '/dev/null');
  });
}

/** Whether a step `after` the failure touched something that one `before` did, and that none of those `repeated` touches. */
export function liftedGuard(
  before: readonly StepRecord[],
  repeated: readonly StepRecord[],
  after: readonly StepRecord[],
  host: string,
): Objection | undefined {
  if (after.length === 0) return undefined;
  const guards = new Map<string, StepRecord[]>();
  for (const step of before) for (const mark of marksOf(step, host)) remember(guards, mark, () => []).push(step);
  for (const mark of [...repeated.flatMap((step) => marksOf(step, host)), ...commonMarks(before, host)])
    guards.delete(mark);
  for (const step of after) {
    for (const mark of marksOf(step, host)) {
      const guard = guards.get(mark)?.findLast((earlier) => mark === step.target || overlaps(earlier, step));
      if (guard) return undone(guard, step);
    }
  }
  return undefined;
}

/** What all of several commands name, such as a wrapper script or the host, tells none of them apart. */
function commonMarks(steps: readonly StepRecord[], host: string): string[] {
  const commands = steps.filter(({ opaque, touched }) => opaque && touched?.length);
  if (new Set(commands.map(({ task }) => task)).size < 4) return [];
  const marks = commands.map((step) => new Set(marksOf(step, host)));
  return [...marks[0]!].filter((mark) => marks.every((others) => others.has(mark)));
}

/** What a step touched, in words that a plan's resources and a command's operands share. A delegate counts by itself. */
function marksOf({ touched, target }: StepRecord, host: string): string[] {
  if (!touched) return [];
  const marks = touched.map((name) => `${target} ${bareName(name)}`);
  return target === host || target === 'localhost' || target === '127.0.0.1' ? marks : [...marks, target];
}

function undone(guard: StepRecord, later: StepRecord, hint = START_AFRESH): Objection {
  return { message: `"${later.name}" has run since the failure, and may have undone "${guard.name}"`, hint };
}

/** Another host does the present task too, or is in the play and skips the task, or is not in the play. */
export type Involvement = 'peer' | 'bystander' | 'outsider';

interface Change {
  readonly host: string;
  readonly step: StepRecord;
}

/** A change that has been replayed, and one that came later in the first run and may have undone it. */
export interface GuardPair {
  readonly guard: Change;
  readonly objection: Objection;
}

/**
 * One host's failure does not stop the others, so a `run_once` step or another play may have lifted a guard that it had
 * set for that host. This follows which of the first run's changes the resume has passed, and which lie ahead.
 */
export class SharedGuards {
  private readonly targets = new Map<string, { passed: Change[]; ahead: Map<StepRecord, Change> }>();

  expect(host: string, step: StepRecord): void {
    if (!step.touched) return;
    const changes = remember(this.targets, targetOf(host, step), () => ({ passed: [], ahead: new Map() }));
    changes.ahead.set(step, { host, step });
  }

  /** A step that was not `replayed` runs again, and so is no longer a matter of the first run. */
  pass(host: string, step: StepRecord, replayed: boolean): void {
    const changes = this.targets.get(targetOf(host, step));
    if (changes?.ahead.delete(step) && replayed) changes.passed.push({ host, step });
  }

  pairs(involvementOf: (host: string) => Involvement): GuardPair[] {
    const isShared = ({ host, step }: Change): boolean => step.once === true || involvementOf(host) !== 'peer';
    const isForOthers = ({ host, step }: Change): boolean => step.once === true || involvementOf(host) === 'outsider';
    const mayUndo = (later: Change, guard: Change): boolean => {
      const isSameThing = overlaps(later.step, guard.step);
      if (isForOthers(later) && isForOthers(guard)) return isSameThing || !!later.step.opaque || !!guard.step.opaque;
      // Hosts of one play often differ in which tasks they skip, and a handler follows up its own host's change.
      return isSameThing && !later.step.handler;
    };
    return [...this.targets.values()].flatMap(({ passed, ahead }) => {
      const later = passed.length > 0 ? [...ahead.values()].filter(isShared) : [];
      return (later.length > 0 ? passed.filter(isShared) : []).flatMap((guard) => {
        const undoing = later.find((change) => mayUndo(change, guard));
        const hint = 'Run the playbook without --resume.';
        return undoing ? [{ guard, objection: undone(guard.step, undoing.step, hint) }] : [];
      });
    });
  }
}

/** Any host may be the one that runs a step for all. */
function targetOf(host: string, { once, target }: StepRecord): string {
  return once && target === host ? '' : target;
}

export function overlaps(one: StepRecord, other: StepRecord): boolean {
  const namesOf = ({ touched = [] }: StepRecord): readonly string[] =>
    one.opaque || other.opaque ? touched.map(bareName) : touched;
  const names = new Set(namesOf(one));
  return namesOf(other).some((name) => names.has(name));
}

/** A resource without its kind, as a command would name it. */
function bareName(resource: string): string {
  return resource.replace(/^[a-z-]+:/, '');
}
