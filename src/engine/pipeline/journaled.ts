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
import type { Call } from './call.ts';
import { applyEffect } from './effects.ts';
import { has, type Result } from './result.ts';
import { witnessedRender } from './task-api.ts';
import { orElse, registeredName, type Turn } from './turn.ts';
import { isSame } from './witness.ts';

/** Besides the arguments, these change what a step does. */
const BEARING = ['become', 'become_user', 'remote_user', 'delegate_to', 'check_mode'] as const;

const taskDigests = new WeakMap<Task, string>();

function taskDigest(task: Task): string {
  const written = (): string =>
    fingerprint([task.action, ...[...task.args, task.computedArgs].map((one) => one?.value ?? null)]);
  return remember(taskDigests, task, () => digest(written()));
}

function fingerprintOf({ turn, module, given, witness }: Call): Fingerprint {
  const task = taskDigest(turn.task);
  const keywords = BEARING.map((name) => orElse(null, () => turn.keywords.value(name) ?? null));
  const environment = turn.task.context.environment.map((written) => orElse(null, () => turn.render(written)));
  // An unregistered result is not kept whole, so a step that gains `register` has to run again.
  const setting = fingerprint([module.name, registeredName(turn) !== undefined, keywords, environment]);
  const args = fingerprint(new Dict(Array.from(given, ([name, { value }]) => [name, value])));
  const { rendered, inputs } = witness!.fingerprint(setting + args, task + module.name);
  return { task, rendered, inputs };
}

/** Runs the call, unless the run that is being resumed has finished it. `harmless` says that it will change nothing. */
export async function journaled(
  journal: Journal,
  call: Call,
  harmless: boolean,
  run: () => Promise<Result>,
): Promise<Result> {
  const { turn, module } = call;
  const { host, lap } = turn;
  // A pure step is simply done again, unless it drew on chance or the clock: later steps relied on what came out.
  if (module.pure && !call.witness!.volatile) return run();
  const print = fingerprintOf(call);
  const earlier = journal.resumes
    ? findEarlier(journal, turn, print.task, (step) => isSame(step, print) && usedTheSame(step, turn))
    : undefined;
  if (earlier && !module.pure) return noteHandlers(journal, turn, await replay(earlier, call));
  if (earlier) return earlier.rendered === print.rendered || !earlier.effects ? run() : replay(earlier, call);

  if (!module.pure && journal.resumes && journal.diverge(host)) {
    const message = `"${lap.info.name}" is new or has changed, so it and all steps after it run again`;
    turn.run.warn({ code: 'resume-diverged', message, at: turn.task.at });
  }
  const matters = !harmless && !module.pure;
  const name = journal.isSecret(lap.info.name) ? turn.task.action : lap.info.name;
  if (matters) journal.begin(host, name, notifierOf(turn));
  const result = noteHandlers(journal, turn, await run());
  // Ctrl-C may have cut it short, and after a lost connection nobody knows how it went.
  turn.run.options.signal.throwIfAborted();
  const isLost = has(result, 'unreachable') && !turn.excusesLoss;
  if (!isLost) journal.done(host, recordOf(print, call, result, journal), matters);
  return result;
}

function notifierOf({ task }: Turn): string | undefined {
  return task.context.keywords.has('notify') ? taskDigest(task) : undefined;
}

/** Sees to it that a change is followed by its handlers, even where a resume runs its step again to no effect. */
function noteHandlers(journal: Journal, turn: Turn, result: Result): Result {
  const notifier = notifierOf(turn);
  if (notifier === undefined || has(result, 'failed') || has(result, 'unreachable')) return result;
  const changedEarlier = !result.replayed && journal.owesHandlers(turn.host, notifier);
  if (changedEarlier || has(result, 'changed')) journal.notified(turn.host, notifier);
  return { ...result, changedEarlier };
}

/**
 * For a step whose arguments need a secret that the journal does not have. If it was finished, it is not needed:
 * the task as written has to stand for its arguments.
 */
export async function replayBlindly(journal: Journal, turn: Turn, pure: boolean): Promise<Result | undefined> {
  if (pure)
    return journal.isReplaying(turn.host)
      ? { fields: Dict.of({ changed: false, failed: false }), replayed: true }
      : undefined;
  const task = taskDigest(turn.task);
  const earlier = findEarlier(journal, turn, task, (step) => step.task === task && usedTheSame(step, turn));
  return earlier && noteHandlers(journal, turn, await replay(earlier, { turn, delegate: undefined }));
}

/** A step that one host runs for all may have been another host's last time. */
function findEarlier(
  journal: Journal,
  { host, lap }: Turn,
  task: string,
  matches: (step: StepRecord) => boolean,
): StepRecord | undefined {
  const others = journal.hasDiverged(host) ? [] : (lap.represented ?? []);
  for (const candidate of new Set([host, ...others])) {
    const step = journal.replay(candidate, task, matches);
    if (step) return step;
  }
  return undefined;
}

function usedTheSame({ files = {}, templates = [] }: StepRecord, turn: Turn): boolean {
  // A file that is gone was most likely a temporary one, removed by a later step.
  const sameFiles = Object.entries(files).every(([path, seen]) => (stamp(path, turn.lap) ?? seen) === seen);
  return sameFiles && templates.every((template) => rendersTheSame(template, turn));
}

function rendersTheSame(template: NonNullable<StepRecord['templates']>[number], turn: Turn): boolean {
  let needsSecret = false;
  const render = (): boolean => {
    try {
      return isSame(template, witnessedRender(turn, template.path, parseJson(template.options) as Dict).print);
    } catch (error) {
      needsSecret = isWithheld(error);
      throw error;
    }
  };
  return orElse(false, render) || needsSecret;
}

async function replay(step: StepRecord, { turn, delegate }: Pick<Call, 'turn' | 'delegate'>): Promise<Result> {
  const origin = `the task "${turn.lap.info.name}"`;
  const fields = restoreResult(step.result, origin);
  const changed = fields.get('changed') ?? false;
  for (const effect of step.effects ? restoreEffects(step.effects, origin) : []) {
    await applyEffect(effect, { turn, delegate, tainted: true }, fields);
  }
  const problem = step.failed && { code: 'failed', message: 'it failed in the run that is being resumed' };
  return { fields: fields.set('changed', changed), problem, replayed: true };
}

function recordOf(print: Fingerprint, { turn, module, witness }: Call, result: Result, journal: Journal): StepRecord {
  const { files, templates } = witness!;
  const { hidden } = turn;
  const isSecret = turn.run.options.variables.templates.secrets.texts.size > 0 ? journal.isSecret : undefined;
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
    result: storeResult(result.fields, failed || registeredName(turn) !== undefined, hidden, isSecret),
    effects: result.effects?.length ? storeEffects(result.effects, hidden, isSecret) : undefined,
    failed: failed || undefined,
    loose: module.pure || undefined,
  };
}
