// `changed_when` and `failed_when`.
import { RunnerError } from '../../../errors/error.ts';
import type { Keyword } from '../../../project/keywords.ts';
import { oneOrMany } from '../../../project/written.ts';
import { NotKnown } from '../../../values/unknown.ts';
import type { Dict } from '../../../values/value.ts';
import { stopSignalOf, type Call } from '../call.ts';
import { fromError, has, type Result } from '../result.ts';
import type { Next } from '../wrapper.ts';
import { fieldsToJudge } from './forecasting.ts';

/** A condition that is itself wrong fails the task, whose result is kept all the same. */
export async function verdict(call: Call, next: Next<Call, Result>): Promise<Result> {
  const result = await next(call);
  if (call.attempt) result.fields.set('attempts', BigInt(call.attempt));
  if (has(result, 'skipped')) return result;
  const { keywords } = call.step.task.context;
  if (!keywords.has('changed_when') && !keywords.has('failed_when')) return result;
  result.unjudged = { changed: has(result, 'changed'), failed: has(result, 'failed') };
  try {
    await judge(call, result.fields);
    return result;
  } catch (error) {
    const { problem, fields } = fromError(error);
    result.fields.set('failed', true).set('msg', fields.get('msg') ?? null);
    return { ...result, problem };
  }
}

async function judge(call: Call, fields: Dict): Promise<void> {
  const { step, forecast } = call;
  const holds = async (keyword: Keyword): Promise<boolean | undefined> => {
    const conditions = oneOrMany(step.task.context.keywords.get(keyword));
    if (conditions.length === 0) return undefined;
    const judging = step.withRegistered(fieldsToJudge(call, fields));
    try {
      return await step.run.rendering(() => judging.firstFalse(conditions) === undefined, stopSignalOf(call));
    } catch (error) {
      if (!(error instanceof NotKnown)) {
        if (error instanceof RunnerError) fields.set(`${keyword}_result`, error.message);
        throw error;
      }
      // A plan goes on as if a step succeeds, unless it is known to fail.
      if (keyword === 'changed_when') forecast!.unjudged = { reason: '"changed_when" needs its result' };
      return undefined;
    }
  };
  const changed = await holds('changed_when');
  if (changed !== undefined) fields.set('changed', changed);
  const failed = await holds('failed_when');
  if (failed !== undefined) fields.set('failed', failed).set('failed_when_result', failed);
}
