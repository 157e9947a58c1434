// One step of a resume: it is replayed, or runs, or the host stops. While finished changes lie ahead of a host in the
// journal, nothing may change it, since one of those may have lifted a guard.
import { Refusal } from '../../errors/error.ts';
import { keepsResult } from '../../project/register.ts';
import { Dict } from '../../values/value.ts';
import type { Call } from '../pipeline/call.ts';
import { fromError, has, statusOf, type Result } from '../pipeline/result.ts';
import type { Next } from '../pipeline/wrapper.ts';
import { isDeclaredUnchanging } from '../pipeline/wrappers/change-limit.ts';
import { checkCall } from '../pipeline/wrappers/validation.ts';
import { verdict } from '../pipeline/wrappers/verdict.ts';
import { checkArguments } from '../pipeline/render-arguments.ts';
import { differenceOf, hasSameFiles, hasSameSources, isSameCall, isSameDestination } from './fingerprint.ts';
import { footprintOf } from './footprint.ts';
import type { Fingerprint, StepRecord, Timing } from './format.ts';
import { orStartOver, START_OVER } from './hints.ts';
import { isSurelyCheck, titleOf } from './guards.ts';
import { isInert, overlaps } from './marks.ts';
import { awaitOrphan } from './orphan.ts';
import { carryOverChange, restoreEffects, restoreResult } from './outcome.ts';
import { ignoresErrors, runAndRecord } from './recording.ts';
import type { Found, Resumption } from './resumption.ts';
import type { Involvement } from './shared-guards.ts';

interface Resuming {
  readonly resumption: Resumption;
  readonly call: Call;
  readonly print: Fingerprint & Timing;
  readonly next: Next<Call, Result>;
}

export async function resumeStep(resuming: Resuming): Promise<Result> {
  const { resumption, call, print, next } = resuming;
  const { step, module } = call;
  for (const found of resumption.candidates(step, print, module.pure ?? false)) {
    const late = await missedChange(found, resuming);
    if (late !== undefined) return redo(resuming, found, late);
    const result = await resultIfSame(found, resuming);
    if (!result) continue;
    resumption.replay(found, step);
    return module.pure && found.record.rendered === print.rendered ? next(call) : replay(found.record, call, result);
  }
  if (module.pure) return runAndRecord(resumption.journal, call, print, next);
  const previous = resumption.previousVersion(step, print);
  const ahead = resumption.changesAheadOfEdit(previous?.record.touched ? previous.host : step.host);
  return ahead.length === 0 ? goOn(resuming) : reconcile(resuming, previous, ahead);
}

/** The host that has caught up since the step ran, and changed something that it draws on. */
async function missedChange(
  { host, record }: Found,
  { resumption, call, print }: Resuming,
): Promise<string | undefined> {
  if (record.task !== print.task) return undefined;
  const involvementOf = (other: string): Involvement => resumption.involvementIn(call.step)(other);
  const late = resumption.lateChanges.missedBy({ host, step: record }, call, involvementOf);
  return late !== undefined && (await isSameCall(record, print, call, host)) ? late : undefined;
}

/** Runs a finished step again in its place, unless it is a command that may not bear that, or others have built on it. */
function redo(resuming: Resuming, found: Found, late: string): Promise<Result> {
  const { resumption, call, print } = resuming;
  const { step } = call;
  const { record } = found;
  const targets = [record.target, call.delegate ?? step.host];
  const followsAgain = ({ task, handler, once, name }: StepRecord): boolean | undefined =>
    task === record.task ||
    (handler && ((record.handler && once) || record.notify?.includes(name.replace(/^.* : /, ''))));
  const later = [found.host, step.host]
    .flatMap((host) => resumption.changesAhead(host))
    .find((change) => targets.includes(change.target) && !isInert(change) && !followsAgain(change));
  const isCommand = record.opaque && !record.handler && record.touched && (record.appended || !isInert(record));
  if (later || isCommand) {
    const obstacle = later ? `${titleOf(later)} has followed it` : 'may not be safe to repeat';
    const message = `"${record.name}" ran before ${late} had caught up, and ${obstacle}`;
    throw resumption.refuse(step, { message, hint: START_OVER });
  }
  resumption.admit(step, found);
  return runLive({ ...resuming, print: { ...print, redone: true } });
}

/** The recorded result, if the step is still what it was and the result still means the same. */
async function resultIfSame({ record, host }: Found, { call, print }: Resuming): Promise<Result | undefined> {
  const { step } = call;
  if (!(await isSameCall(record, print, call, host)) || !(await hasSameSources(record, step))) return undefined;
  const result = restoreResult(record);
  const failed = has(result, 'failed');
  if ((record.verdict ?? print.verdict) !== print.verdict) {
    const { changed = has(result, 'changed'), failed: hadFailed = failed } = record.outcome!.unjudged ?? {};
    result.fields.set('changed', changed).set('failed', hadFailed).delete('failed_when_result');
    await verdict(call, async () => result);
    if (has(result, 'failed') !== failed) return undefined;
  }
  if (has(result, 'unreachable')) return step.ignoresUnreachable ? result : undefined;
  return !failed || ignoresErrors(step) || step.taskRun.position.rescuable ? result : undefined;
}

async function replay(record: StepRecord, call: Call, result: Result): Promise<Result> {
  const { step, module, given } = call;
  // Checking the arguments makes the secret ones known, and the cluster step of other hosts has to count this one in.
  if (module.cluster)
    await step.taskRun.barrier?.arrive(step.host, { host: step.host, args: (await checkCall(call)).args });
  else if (!has(result, 'failed')) await checkArguments(step, module, given);
  await restoreEffects(record, call, result);
  return result;
}

/** The host has come to where it stopped, or is past it. */
function goOn(resuming: Resuming): Promise<Result> {
  resuming.resumption.admit(resuming.call.step);
  return runLive(resuming);
}

async function runLive({ resumption, call, print, next }: Resuming): Promise<Result> {
  const { step, module } = call;
  await awaitOrphan(resumption.journal.progressOf(step.host).process, call);
  const beforeChange: Call['beforeChange'] = async (resources) => {
    resumption.checkGuards(step, 'run' in module && isSurelyCheck(footprintOf(call)));
    await call.beforeChange(resources);
  };
  return runAndRecord(resumption.journal, { ...call, beforeChange }, print, async (inner) => {
    const result = await next(inner);
    const wentWell = ['ok', 'changed'].includes(statusOf(result));
    const debt = wentWell ? resumption.settleDebt(step, print) : undefined;
    if (debt?.changed && !isDeclaredUnchanging(step)) carryOverChange(debt, result);
    return result;
  });
}

/** The step is new or has changed, and the host has been changed by it or since. */
async function reconcile(
  resuming: Resuming,
  previous: Found | undefined,
  ahead: readonly StepRecord[],
): Promise<Result> {
  const { resumption, call, print } = resuming;
  const { step, module } = call;
  const record = previous?.record;
  const isSame = previous !== undefined && (await isSameCall(previous.record, print, call, previous.host));
  if (isSame && ahead.length === 1 && ahead[0] === record && !previous.record.opaque && 'plan' in module) {
    // Only its template or source file differs and nothing has happened since, so running it again replaces all it did.
    resumption.admit(step, previous);
    return goOn(resuming);
  }
  const harmless = (await canProbe(resuming, previous, ahead)) ? await probe(resuming, previous) : undefined;
  if (harmless) return harmless;

  const name = `"${step.taskRun.info.name}"`;
  const isEdited =
    !record || record.task !== print.task || record.keywords !== print.keywords || !hasSameFiles(record, step);
  if (!isEdited) {
    const message = `${name} has run, and would now have ${await differenceOf(record, print, call, previous.host)}`;
    throw resumption.refuse(step, { message, hint: orStartOver('Restore that') });
  }
  // The playbook was mended for another host's sake. This one is left as it is, and the others can go on.
  resumption.leaveAlone(
    step.host,
    record ? `${name} has been edited since it ran` : `${name} is new, and later steps have run`,
    orStartOver('Take back the edit'),
  );
  if (!previous) return { fields: Dict.of({ changed: false, skipped: true }), replayed: true };
  resumption.replay(previous, step);
  const result = restoreResult(previous.record);
  await restoreEffects(previous.record, call, result);
  return result;
}

/** Whether running the step now can show that the edit makes no difference to the host. */
async function canProbe(
  { call, print }: Resuming,
  previous: Found | undefined,
  ahead: readonly StepRecord[],
): Promise<boolean> {
  const { step, module } = call;
  const record = previous?.record;
  // What it would register comes from a host that later steps have changed.
  if (keepsResult(step.task) && ahead.some((later) => later !== record)) return false;
  if (record?.changed && (record.opaque || ahead.some((later) => later !== record && overlaps(later, record))))
    return false;
  if (record && has(restoreResult(record), 'failed')) return false;
  if (record && !(await isSameDestination(record, call, previous.host))) return false;
  return 'plan' in module || (isDeclaredUnchanging(step) && (!record || record.task !== print.task));
}

/** Runs a step that is expected to change nothing. Undefined if it would. */
async function probe(
  { resumption, call, print, next }: Resuming,
  previous: Found | undefined,
): Promise<Result | undefined> {
  const wouldChange = new Refusal('would-change', 'the step would change the host');
  const beforeChange = 'plan' in call.module ? () => Promise.reject(wouldChange) : call.beforeChange;
  const result = await next({ ...call, beforeChange }).catch(fromError);
  if (statusOf(result) !== 'ok' || result.effects) return undefined;
  const { touched, attempt, order } = previous?.record ?? {};
  if (previous?.record.changed) carryOverChange(previous.record, result);
  if (previous) resumption.drop(previous, call.step);
  // It stands in the journal for the change that its earlier version made.
  return runAndRecord(
    resumption.journal,
    { ...call, beforeChange: async () => {} },
    { ...print, attempt, order },
    async (inner) => {
      if (touched) await inner.beforeChange(touched);
      return result;
    },
  );
}
