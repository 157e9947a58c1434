// Writes a step to the journal. On a resume, it takes the step from there if it has been done.
import { Dict } from '../../../values/value.ts';
import { fingerprintOf, hasSameSources } from '../../journal/fingerprint.ts';
import { restoreEffects, restoreResult } from '../../journal/outcome.ts';
import { runAndRecord } from '../../journal/recording.ts';
import { isWithheld } from '../../journal/stored-values.ts';
import type { Call, PendingStep } from '../call.ts';
import type { Result } from '../result.ts';
import type { Next } from '../wrapper.ts';
import { notifications } from './rendering.ts';

export async function journaling(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { journal } = call.step.run.options;
  // A pure step is simply done again, unless it drew on chance or the clock: later steps relied on what came out.
  if (!journal || (call.module.pure && !call.tracker!.volatile)) return next(call);
  const print = fingerprintOf(call, journal.describe(call.step.task), journal.digests);
  const { resumption } = journal;
  if (!resumption) return runAndRecord(journal, call, print, next);
  return (await import('../../journal/resume-step.ts')).resumeStep({ resumption, call, print, next });
}

/** A finished step whose arguments need a value that the journal lacks is known by its task as written. */
export function replayWithoutArguments(pending: PendingStep, next: Next<PendingStep, Result>): Promise<Result> {
  const { step } = pending;
  const resumption = step.run.options.journal?.resumption;
  if (!resumption) return next(pending);
  return next(pending).catch(async (error: unknown) => {
    if (!isWithheld(error) || !resumption.isReplaying(step.host)) throw error;
    if (typeof step.task.runs === 'object' && (await step.task.runs.load()).pure)
      return { fields: Dict.of({ changed: false, failed: false }), replayed: true };
    const written = resumption.journal.describe(step.task);
    for (const found of resumption.candidates(step, written, false)) {
      if (found.record.task !== written.task || !(await hasSameSources(found.record, step))) continue;
      resumption.replay(found, step);
      const result = restoreResult(found.record);
      await restoreEffects(found.record, { step }, result);
      return { ...result, notify: notifications(step) };
    }
    throw error;
  });
}
