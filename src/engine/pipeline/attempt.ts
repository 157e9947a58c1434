// One item of one task on one host: condition, run, judge, retry.
import { setTimeout as sleep } from 'node:timers/promises';
import { CommandFailed } from '../../host/failure.ts';
import type { Keyword } from '../../project/keywords.ts';
import { oneOrMany } from '../../project/written.ts';
import { ArgumentError } from '../../sdk/args/validate.ts';
import type { Prepared } from '../../sdk/execute.ts';
import { ModuleFailure } from '../../sdk/failure.ts';
import type { Outcome } from '../../sdk/module.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { isWithheld } from '../journal/stored-values.ts';
import { Call } from './call.ts';
import { applyEffect } from './effects.ts';
import { journaled, replayBlindly } from './journaled.ts';
import { addDiff, fromError, fromOutcome, has, skipped, withMessage, type Result } from './result.ts';
import { retryPolicy } from './retries.ts';
import { withDeadline } from './timeout.ts';
import { registeredName, type Turn } from './turn.ts';

/** A call whose harmless half was done ahead of time. */
export interface HeadStart {
  readonly call: Call;
  readonly prepared: Prepared;
}

class TimedOut extends ModuleFailure {}

export async function attempt(turn: Turn, headStart?: HeadStart): Promise<Result> {
  const falseCondition = turn.firstFalse(turn.task.context.when);
  if (falseCondition !== undefined) return skipped(falseCondition);
  const { journal, signal } = turn.run.options;
  const reported = (result: Result, delegate?: string): Result =>
    Object.assign(result, { delegate, notify: notifications(turn) });
  let call: Call;
  try {
    call = headStart?.call ?? (await Call.of(turn));
  } catch (error) {
    const replayed = journal && isWithheld(error) && (await replayBlindly(journal, turn, await isPure(turn)));
    if (replayed) return reported(replayed);
    throw error;
  }
  await turn.run.pauses.due();
  signal.throwIfAborted();
  const run = (): Promise<Result> => runUntilDone(turn, call, headStart?.prepared).catch(fromError);
  const result = await (journal ? journaled(journal, call, headStart?.prepared.idle ?? false, run) : run());
  return reported(has(result, 'failed') ? { ...withMessage(result), args: argumentsOf(call) } : result, call.delegate);
}

function argumentsOf({ given, module }: Call): Dict {
  return new Dict(Array.from(given, ([name, { value }]) => [name === module.freeForm ? '_raw_params' : name, value]));
}

async function isPure({ task }: Turn): Promise<boolean> {
  return typeof task.runs === 'object' && (await task.runs.load()).pure === true;
}

async function runUntilDone(turn: Turn, call: Call, prepared: Prepared | undefined): Promise<Result> {
  const { run, lap, host } = turn;
  const { until, retries, delay } = retryPolicy(turn);
  for (let attempts = 1; ; attempts++) {
    let result = await runOnce(turn, call, prepared);
    if (retries > 0) result.fields.set('attempts', BigInt(attempts));
    const judging = seeing(turn, result);
    if (!has(result, 'skipped')) result = judged(judging, result);
    if (retries === 0 || (until.length > 0 ? judging.firstFalse(until) === undefined : !has(result, 'failed')))
      return result;
    if (attempts > retries) return exhausted(result, retries);
    run.emit({ type: 'retry', task: lap.info, host, delegate: call.delegate, retriesLeft: retries - attempts + 1 });
    await sleep(delay * 1000, undefined, { signal: run.options.signal });
  }
}

/** Only the module's own failures become a result here, for `failed_when` and `until` to have their say. */
async function runOnce(turn: Turn, call: Call, prepared: Prepared | undefined): Promise<Result> {
  let result: Result;
  try {
    const outcome = await (prepared ? prepared.finish() : execute(turn, call));
    result = fromOutcome(outcome, turn.diff);
    if (outcome.diff && registeredName(turn)) addDiff(result, outcome, turn);
    if (outcome.effects && !has(result, 'failed')) result.effects = outcome.effects;
    for (const effect of result.effects ?? []) await applyEffect(effect, call, result.fields);
  } catch (error) {
    const isOwn = error instanceof ModuleFailure || error instanceof CommandFailed || error instanceof ArgumentError;
    if (!isOwn || error instanceof TimedOut) throw error;
    result = fromError(error);
  }
  const warnings = [...new Set(call.warnings.splice(0))];
  if (warnings.length > 0) result.fields.set('warnings', warnings);
  for (const message of turn.hidden ? [] : warnings) turn.run.warn({ code: 'module-warning', message });
  return result;
}

function execute({ keywords, run }: Turn, call: Call): Promise<Outcome> {
  const work = async (signal: AbortSignal): Promise<Outcome> => {
    const seconds = keywords.number('async') ?? 0;
    if (seconds > 0) return (await import('./async.ts')).runAsync(call, seconds, signal);
    return (await call.prepare({ signal })).finish();
  };
  const period = keywords.number('timeout') ?? run.settings.get('TASK_TIMEOUT');
  const late = (): TimedOut => new TimedOut(`Timed out after ${period} second(s).`, { timedout: { period } });
  return period > 0 ? withDeadline(period, run.options.signal, late, work) : work(run.options.signal);
}

/** The turn with this result under the task's `register` name. */
export function seeing(turn: Turn, { fields }: Result): Turn {
  const name = registeredName(turn);
  return name ? turn.with({ origin: 'register', values: new Dict([[name, fields]]), tainted: true }) : turn;
}

/** A condition that is itself wrong fails the task, whose result is kept all the same. */
function judged(turn: Turn, result: Result): Result {
  try {
    judge(turn, result.fields);
    return result;
  } catch (error) {
    const { problem, fields } = fromError(error);
    result.fields.set('failed', true).set('msg', fields.get('msg') ?? null);
    return { ...result, problem };
  }
}

function judge(turn: Turn, fields: Dict): void {
  const verdict = (keyword: Keyword): boolean | undefined => {
    const conditions = oneOrMany(turn.task.context.keywords.get(keyword));
    return conditions.length > 0 ? turn.firstFalse(conditions) === undefined : undefined;
  };
  const changed = verdict('changed_when');
  if (changed !== undefined) fields.set('changed', changed);
  const failed = verdict('failed_when');
  if (failed !== undefined) fields.set('failed', failed).set('failed_when_result', failed);
}

function exhausted(result: Result, retries: number): Result {
  const problem = { code: 'retries-exhausted', message: `"until" did not hold after ${retries + 1} tries` };
  const reported = has(result, 'failed') ? result : { ...result, problem };
  result.fields.set('attempts', BigInt(retries)).set('failed', true);
  return reported;
}

function notifications({ keywords }: Turn): string[] | undefined {
  const notify = keywords.value('notify');
  return notify === undefined ? undefined : [notify].flat().map(toText);
}
