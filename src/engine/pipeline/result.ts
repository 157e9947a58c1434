// A task's result on one host: the fields that a playbook sees, and what the engine needs beside them.
import { Refusal, RunnerError, type Problem } from '../../errors/error.ts';
import { CommandFailed, Unreachable } from '../../host/failure.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Change } from '../../operations/change.ts';
import { differencesOf, isOperation, resourcesOf } from '../../operations/operation.ts';
import type { Task } from '../../project/model.ts';
import { withLines } from '../../sdk/answer.ts';
import { ArgumentError } from '../../sdk/args/validate.ts';
import { toDict, toValue } from '../../sdk/data.ts';
import { diffField } from '../../sdk/diff-field.ts';
import { ModuleFailure } from '../../operations/failure.ts';
import type { Difference, Effect, Outcome } from '../../sdk/module.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { withUnknownsNamed, type Doubt } from '../../values/unknown.ts';
import { Dict, type Value } from '../../values/value.ts';
import { NEEDS_ALL_HOSTS } from '../../vars/slice.ts';
import type { Diff, PredictionInfo, ResultInfo, Status } from '../events.ts';
import type { Prediction } from '../plan/planner.ts';
import type { Step } from './step.ts';

/** Each step of the pipeline fills in its part. Once registered, it is left alone. */
export interface Result {
  readonly fields: Dict;
  problem?: Problem | undefined;
  diffs?: readonly Diff[] | undefined;
  resources?: readonly string[] | undefined;
  /** Its field `diff` is for the playbook alone. Listeners get `diffs`. */
  hasPrivateDiff?: boolean | undefined;
  /** The fields to print without `-v`, or all of them. */
  show?: readonly Value[] | 'all' | undefined;
  delegate?: string | undefined;
  /** The arguments of a call that failed, for `ansible_failed_task`, and of any call for callbacks. */
  args?: Dict | undefined;
  /** The field `invocation`, where only `ansible_failed_result` has it. */
  invocation?: Dict | undefined;
  /** The arguments as listeners get them. */
  maskedArgs?: Dict | undefined;
  /** The handlers to notify if it changed. */
  notify?: readonly string[] | undefined;
  /** What the module itself said, where `changed_when` or `failed_when` have had their say. */
  unjudged?: { readonly changed: boolean; readonly failed: boolean } | undefined;
  /** The results of its loop's items. */
  items?: readonly Result[] | undefined;
  /** What it did to the run. */
  effects?: readonly Effect[] | undefined;
  /** Check mode skipped it, and cannot tell what it would do. */
  readonly unpredicted?: boolean | undefined;
  /** Present in `runner plan`, unless the step is surely skipped. */
  readonly prediction?: Prediction | undefined;
  /** The variables of its loop's item, which are among its fields too. */
  item?: Layer | undefined;
  /** What a `register` that is a mapping has made of it. */
  readonly projected?: Dict | undefined;
  /** It failed after its loop's items were reported, so no item tells why. */
  readonly failsAsWhole?: boolean | undefined;
  /** Its items have `failed`, but only those that `failed_when` has excused. */
  readonly isExcused?: boolean | undefined;
  /** Whether `ignore_unreachable` held for any item of its loop. */
  ignoreUnreachable?: boolean | undefined;
  /** The plan that is being applied called it unknown. */
  unplanned?: boolean | undefined;
  /** It comes from the journal. */
  replayed?: boolean | undefined;
  hidden?: boolean | undefined;
  ignoreErrors?: boolean | undefined;
}

export function has(result: Result, flag: 'changed' | 'failed' | 'skipped' | 'unreachable'): boolean {
  const { fields, failsAsWhole } = result;
  // `failed_when` has the last word, even over retries that ran out and have set `failed`.
  if (flag === 'failed' && !failsAsWhole && result.isExcused) return false;
  const verdict = flag === 'failed' ? fields.get('failed_when_result') : undefined;
  return truthy(verdict ?? fields.get(flag) ?? false);
}

/** For a step that finds nothing to do because an earlier try of it made the change. */
export function countAsChanged(result: Result): void {
  result.fields.set('changed', true);
  if (result.unjudged) result.unjudged = { ...result.unjudged, changed: true };
}

export function isRefused({ problem, items }: Result): boolean {
  return problem instanceof Refusal || (items?.some(isRefused) ?? false);
}

export function statusOf(result: Result): Status {
  const flags = ['unreachable', 'failed', 'skipped', 'changed'] as const;
  const status = flags.find((flag) => has(result, flag)) ?? 'ok';
  return result.prediction?.doubt && status !== 'failed' && status !== 'unreachable' ? 'unknown' : status;
}

export function skipped(falseCondition: Value): Result {
  const fields = {
    changed: false,
    skipped: true,
    skip_reason: 'Conditional result was False',
    false_condition: falseCondition,
  };
  return { fields: Dict.of(fields) };
}

export function fromOutcome(
  { result, show, differences, resources, unpredicted, hidden }: Outcome,
  withDiffs: boolean,
): Result {
  const fields = toDict(result);
  const shown =
    show === 'fields' ? fields.keys().filter((key) => key !== 'failed' && key !== 'changed') : show && 'all';
  const diffs = withDiffs ? differences?.map(toDiff) : undefined;
  return { fields: completed(fields), show: shown, diffs, resources, unpredicted, hidden };
}

/** Adds the field `diff`, if the module gives one. */
export function addDiff(result: Result, outcome: Outcome, step: Step): void {
  const diff = diffField(outcome, step.diff, step.hidden);
  if (diff === undefined) return;
  result.fields.set('diff', diff);
  result.hasPrivateDiff = true;
}

function toDiff({ subject, before, after, note }: Difference): Diff {
  const side = (value: Difference['before']): Value | undefined => (value === undefined ? undefined : toValue(value));
  return { subject, before: side(before), after: side(after), note };
}

/** A failed result for an error that is the playbook's or the host's fault. Any other goes on its way. */
export function fromError(error: unknown): Result {
  if (!(error instanceof RunnerError) || error.code === NEEDS_ALL_HOSTS) throw error;
  if (error instanceof Unreachable) {
    return { fields: Dict.of({ changed: false, unreachable: true, msg: error.message }), problem: error };
  }
  const details =
    error instanceof CommandFailed ? pickOutput(error) : error instanceof ModuleFailure ? error.fields : {};
  const msg =
    error instanceof ArgumentError && error.keyPhrase ? `${error.message} (${error.keyPhrase})` : error.message;
  return { fields: completed(toDict({ ...details, failed: true, msg })), problem: error };
}

function pickOutput({ output: { rc, stdout, stderr } }: CommandFailed): Outcome['result'] {
  return { rc, stdout, stderr };
}

/** Adds what Ansible adds to every module's result. */
function completed(fields: Dict): Dict {
  withLines(fields);
  if (!fields.has('failed')) fields.set('failed', !['0', 'None'].includes(toText(fields.get('rc') ?? 0n)));
  if (!fields.has('changed')) fields.set('changed', false);
  return fields;
}

const CENSORED = "the output has been hidden due to the fact that 'no_log: true' was specified for this result";

/** What listeners may know of a result. */
export function describe({ taskRun, host, task }: Step, result: Result): ResultInfo {
  const { fields, show, delegate, hidden } = result;
  const status = statusOf(result);
  const wentWrong = status === 'failed' || status === 'unreachable';
  if (hidden) {
    const failure = wentWrong ? { code: 'failed', message: `the task failed; ${CENSORED}` } : undefined;
    // A refusal is runner's own, and holds no values.
    const problem = result.problem instanceof Refusal ? problemOf(result, task) : failure;
    const censored = Dict.of({ censored: CENSORED, changed: has(result, 'changed') });
    return {
      task: taskRun.info,
      host,
      delegate,
      status,
      result: censored,
      shown: undefined,
      diffs: [],
      problem,
      prediction: describePrediction(result),
    };
  }
  const keys = show === 'all' ? fields.keys().filter((key) => key !== 'failed' && key !== 'skipped') : show;
  const shown = keys && status !== 'skipped' ? new Dict(keys.map((key) => [key, fields.get(key) ?? null])) : undefined;
  const problem = wentWrong ? problemOf(result, task) : undefined;
  return {
    task: taskRun.info,
    host,
    delegate,
    status,
    result: result.prediction ? (withUnknownsNamed(reportedFields(result)) as Dict) : reportedFields(result),
    args: result.prediction ? undefined : result.maskedArgs,
    shown,
    diffs: result.diffs ?? [],
    resources: result.resources,
    problem,
    prediction: describePrediction(result),
  };
}

/** Under `no_log` it says only that there is a doubt, and on which task that waits. */
function describePrediction({ prediction, hidden, diffs }: Result): PredictionInfo | undefined {
  if (!prediction) return undefined;
  const { doubt, inexact, mayChange, command } = prediction;
  const censored = (one: Doubt | undefined): Doubt | undefined => one && { reason: 'no_log hides why', task: one.task };
  if (hidden) return { doubt: censored(doubt), inexact: censored(inexact), mayChange, changes: [], command: undefined };
  const changes = prediction.changes.map((change) => ({
    kind: isOperation(change) ? change.kind : 'opaque',
    resource: headingOf(change),
    diffs: diffs ? differencesOf(change).map(toDiff) : [],
  }));
  return { doubt, inexact, mayChange, changes, command };
}

/** No one of several resources can stand for the others: the first of a transaction may be a mere dependency. */
function headingOf(change: Change): string {
  const resources = resourcesOf(change);
  const isToldByDiff = resources.length > 1 && differencesOf(change).length > 0;
  return isToldByDiff ? change.subject : resources.join(', ') || change.subject;
}

function reportedFields(result: Result): Dict {
  const { fields, items } = result;
  if (items?.some(keepsDiff)) return new Dict(fields).set('results', items.map(reportedFields));
  return keepsDiff(result) ? new Dict(fields.entries().filter(([key]) => key !== 'diff')) : fields;
}

function keepsDiff({ hasPrivateDiff }: Result): boolean {
  return hasPrivateDiff === true;
}

/** A `rescue` may count on `msg`, even where `failed_when` or `until` has failed a module that gave none. */
export function withMessage(failure: Result): Result {
  const { fields, problem } = failure;
  if (!fields.has('msg')) fields.set('msg', problem?.message ?? reasonOf(fields));
  return failure;
}

function problemOf({ problem, fields }: Result, task: Task): Problem {
  const { code, message, at, hint }: Problem = problem ?? { code: 'failed', message: reasonOf(fields) };
  return { code, message, at: at ?? task.name?.keyAt ?? task.at, hint };
}

function reasonOf(fields: Dict): string {
  if (fields.get('failed_when_result') === true) return '"failed_when" holds';
  return toText(fields.get('msg') ?? '') || 'the task failed';
}
