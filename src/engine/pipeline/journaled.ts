// Writes a step to the journal, and on a resume takes it from there instead of running it.
import type { Task } from '../../project/model.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import { parseJson } from '../../values/json.ts';
import { remember } from '../../values/remember.ts';
import { Dict } from '../../values/value.ts';
import type { Fingerprint, StepRecord } from '../journal/format.ts';
import type { Journal } from '../journal/journal.ts';
import { digest, stamp } from '../journal/stamps.ts';
import { isWithheld, restoreEffects, restoreResult, storeEffects, storeResult } from '../journal/stored-values.ts';
import { isPlanned, type Call } from './call.ts';
import type { Next } from './wrapper.ts';
import { applyEffect } from './apply-effect.ts';
import { fromError, has, type Result } from './result.ts';
import { trackedRender } from './task-api.ts';
import { orElse, registeredName, type Step } from './step.ts';
import { isSame } from './input-tracker.ts';

/** Besides the arguments, these change what a step does. */
const BEARING = ['become', 'become_user', 'remote_user', 'delegate_to', 'check_mode'] as const;

const taskDigests = new WeakMap<Task, string>();

function taskDigest(task: Task): string {
  const written = (): string =>
    fingerprint([task.action, ...[...task.args, task.computedArgs].map((one) => one?.value ?? null)]);
  return remember(taskDigests, task, () => digest(written()));
}

function fingerprintOf({ step, module, given, tracker }: Call): Fingerprint {
  const task = taskDigest(step.task);
  const keywords = BEARING.map((name) => orElse(null, () => step.keywords.value(name) ?? null));
  const environment = step.task.context.environment.map((written) => orElse(null, () => step.render(written)));
  // An unregistered result is not kept whole, so a step that gains `register` has to run again.
  const setting = fingerprint([module.name, registeredName(step) !== undefined, keywords, environment]);
  const args = fingerprint(new Dict(Array.from(given, ([name, { value }]) => [name, value])));
  const { rendered, inputs } = tracker!.fingerprint(setting + args, task + module.name);
  return { task, rendered, inputs };
}

/** Runs the call, unless the run that is being resumed has finished it. `harmless` says that it will change nothing. */
export async function journaled(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { journal } = call.step.run.options;
  if (!journal) return next(call);
  const run = (): Promise<Result> => next(call).catch(fromError);
  const harmless = isPlanned(call) && call.prepared.idle;
  const { step, module } = call;
  const { host, taskRun } = step;
  // A pure step is simply done again, unless it drew on chance or the clock: later steps relied on what came out.
  if (module.pure && !call.tracker!.volatile) return run();
  const print = fingerprintOf(call);
  const earlier = journal.resumes
    ? findEarlier(journal, step, print.task, (record) => isSame(record, print) && usedTheSame(record, step))
    : undefined;
  if (earlier && !module.pure) return noteHandlers(journal, step, await replay(earlier, call));
  if (earlier) return earlier.rendered === print.rendered || !earlier.effects ? run() : replay(earlier, call);

  if (!module.pure && journal.resumes && journal.diverge(host)) {
    const message = `"${taskRun.info.name}" is new or has changed, so it and all steps after it run again`;
    step.run.warn({ code: 'resume-diverged', message, at: step.task.at });
  }
  const matters = !harmless && !module.pure;
  const name = journal.isSecret(taskRun.info.name) ? step.task.action : taskRun.info.name;
  if (matters) journal.begin(host, name, notifierOf(step));
  const result = noteHandlers(journal, step, await run());
  // After a lost connection nobody knows how it went.
  const isLost = has(result, 'unreachable') && !step.ignoresUnreachable;
  if (!isLost) journal.done(host, recordOf(print, call, result, journal), matters);
  return result;
}

function notifierOf({ task }: Step): string | undefined {
  return task.context.keywords.has('notify') ? taskDigest(task) : undefined;
}

/** Sees to it that a change is followed by its handlers, even where a resume runs its step again to no effect. */
function noteHandlers(journal: Journal, step: Step, result: Result): Result {
  const notifier = notifierOf(step);
  if (notifier === undefined || has(result, 'failed') || has(result, 'unreachable')) return result;
  const changedEarlier = !result.replayed && journal.owesHandlers(step.host, notifier);
  if (changedEarlier || has(result, 'changed')) journal.notified(step.host, notifier);
  return { ...result, changedEarlier };
}

/**
 * For a step whose arguments need a secret that the journal does not have. If it was finished, it is not needed:
 * the task as written has to stand for its arguments.
 */
export async function replayBlindly(journal: Journal, step: Step, pure: boolean): Promise<Result | undefined> {
  if (pure)
    return journal.isReplaying(step.host)
      ? { fields: Dict.of({ changed: false, failed: false }), replayed: true }
      : undefined;
  const task = taskDigest(step.task);
  const earlier = findEarlier(journal, step, task, (record) => record.task === task && usedTheSame(record, step));
  return earlier && noteHandlers(journal, step, await replay(earlier, { step, delegate: undefined }));
}

/** A step that one host runs for all may have been another host's last time. */
function findEarlier(
  journal: Journal,
  { host, taskRun }: Step,
  task: string,
  matches: (record: StepRecord) => boolean,
): StepRecord | undefined {
  const others = journal.hasDiverged(host) ? [] : (taskRun.represented ?? []);
  for (const candidate of new Set([host, ...others])) {
    const record = journal.replay(candidate, task, matches);
    if (record) return record;
  }
  return undefined;
}

function usedTheSame({ files = {}, templates = [] }: StepRecord, step: Step): boolean {
  // A file that is gone was most likely a temporary one, removed by a later step.
  const sameFiles = Object.entries(files).every(([path, seen]) => (stamp(path, step.taskRun) ?? seen) === seen);
  return sameFiles && templates.every((template) => rendersTheSame(template, step));
}

function rendersTheSame(template: NonNullable<StepRecord['templates']>[number], step: Step): boolean {
  let needsSecret = false;
  const render = (): boolean => {
    try {
      return isSame(template, trackedRender(step, template.path, parseJson(template.options) as Dict).print);
    } catch (error) {
      needsSecret = isWithheld(error);
      throw error;
    }
  };
  return orElse(false, render) || needsSecret;
}

async function replay(record: StepRecord, { step, delegate }: Pick<Call, 'step' | 'delegate'>): Promise<Result> {
  const origin = `the task "${step.taskRun.info.name}"`;
  const fields = restoreResult(record.result, origin);
  const changed = fields.get('changed') ?? false;
  for (const effect of record.effects ? restoreEffects(record.effects, origin) : []) {
    await applyEffect(effect, { step, delegate, tainted: true }, fields);
  }
  const problem = record.failed && { code: 'failed', message: 'it failed in the run that is being resumed' };
  return { fields: fields.set('changed', changed), problem, replayed: true };
}

function recordOf(print: Fingerprint, { step, module, tracker }: Call, result: Result, journal: Journal): StepRecord {
  const { files, templates } = tracker!;
  const { hidden } = step;
  const isSecret = step.run.options.variables.templates.secrets.texts.size > 0 ? journal.isSecret : undefined;
  const failed = has(result, 'failed');
  const holdsSecret = ({ path, options }: { path: string; options?: string }): boolean =>
    isSecret?.(path + options) ?? false;
  const kept = templates.filter((template) => !holdsSecret(template));
  const stamps = Object.entries(files).filter(([path]) => !holdsSecret({ path }));
  return {
    task: print.task,
    rendered: print.rendered,
    inputs: print.inputs,
    files: stamps.length > 0 ? Object.fromEntries(stamps) : undefined,
    templates: kept.length > 0 ? kept : undefined,
    result: storeResult(result.fields, failed || registeredName(step) !== undefined, hidden, isSecret),
    effects: result.effects?.length ? storeEffects(result.effects, hidden, isSecret) : undefined,
    failed: failed || undefined,
    loose: module.pure || undefined,
  };
}
