// `changed_when` and `failed_when`.
import type { Keyword } from '../../../project/keywords.ts';
import { oneOrMany } from '../../../project/written.ts';
import type { Dict } from '../../../values/value.ts';
import { stopSignalOf, type Call } from '../call.ts';
import { fromError, has, type Result } from '../result.ts';
import type { Step } from '../step.ts';
import type { Next } from '../wrapper.ts';

/** A condition that is itself wrong fails the task, whose result is kept all the same. */
export async function verdict(call: Call, next: Next<Call, Result>): Promise<Result> {
  const result = await next(call);
  if (call.attempt) result.fields.set('attempts', BigInt(call.attempt));
  if (has(result, 'skipped')) return result;
  const { keywords } = call.step.task.context;
  if (!keywords.has('changed_when') && !keywords.has('failed_when')) return result;
  result.unjudged = { changed: has(result, 'changed'), failed: has(result, 'failed') };
  try {
    await judge(call.step.withRegistered(result.fields), result.fields, stopSignalOf(call));
    return result;
  } catch (error) {
    const { problem, fields } = fromError(error);
    result.fields.set('failed', true).set('msg', fields.get('msg') ?? null);
    return { ...result, problem };
  }
}

async function judge(step: Step, fields: Dict, signal: AbortSignal): Promise<void> {
  const holds = (keyword: Keyword): boolean | Promise<boolean> | undefined => {
    const conditions = oneOrMany(step.task.context.keywords.get(keyword));
    return conditions.length > 0
      ? step.run.rendering(() => step.firstFalse(conditions) === undefined, signal)
      : undefined;
  };
  const changed = await holds('changed_when');
  if (changed !== undefined) fields.set('changed', changed);
  const failed = await holds('failed_when');
  if (failed !== undefined) fields.set('failed', failed).set('failed_when_result', failed);
}
