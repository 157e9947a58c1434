// `until`, `retries` and `delay`.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Written } from '../../../project/model.ts';
import { oneOrMany } from '../../../project/written.ts';
import { stopSignalOf, type Call } from '../call.ts';
import { has, type Result } from '../result.ts';
import type { Step } from '../step.ts';
import type { Next } from '../wrapper.ts';

export interface RetryPolicy {
  /** Without any, a try counts if it does not fail. */
  readonly until: readonly Written[];
  /** How many tries may follow the first. */
  readonly retries: number;
  /** In seconds. */
  readonly delay: number;
}

export const NO_RETRIES: RetryPolicy = { until: [], retries: 0, delay: 0 };

export function retryPolicy({ task, keywords, run }: Step): RetryPolicy {
  if (run.options.planner) return NO_RETRIES;
  const until = oneOrMany(task.context.keywords.get('until'));
  const retries = Math.floor(keywords.number('retries') ?? (until.length > 0 ? 3 : 0));
  if (retries <= 0) return NO_RETRIES;
  const delay = keywords.number('delay') ?? 5;
  return { until, retries, delay: delay < 0 ? 1 : delay };
}

export async function retries(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { step, delegate, signal } = call;
  const { until, retries: allowed, delay } = retryPolicy(step);
  if (allowed === 0) return next(call);
  for (let attempt = 1; ; attempt++) {
    const result = await next({ ...call, attempt });
    const isMet = (): boolean => step.withRegistered(result.fields).firstFalse(until) === undefined;
    const holds = until.length > 0 ? await step.run.rendering(isMet, stopSignalOf(call)) : !has(result, 'failed');
    if (holds) return result;
    if (attempt > allowed) return exhausted(result, allowed);
    step.run.emit({
      type: 'retry',
      task: step.taskRun.info,
      host: step.host,
      delegate,
      retriesLeft: allowed - attempt + 1,
    });
    await sleep(delay * 1000, undefined, { signal });
  }
}

function exhausted(result: Result, allowed: number): Result {
  const problem = { code: 'retries-exhausted', message: `"until" did not hold after ${allowed + 1} tries` };
  const reported = has(result, 'failed') ? result : { ...result, problem };
  result.fields.set('attempts', BigInt(allowed)).set('failed', true);
  return reported;
}
