import type { Written } from '../../project/model.ts';
import { oneOrMany } from '../../project/written.ts';
import type { Turn } from './turn.ts';

export interface RetryPolicy {
  /** Without any, a try counts if it does not fail. */
  readonly until: readonly Written[];
  /** How many tries may follow the first. */
  readonly retries: number;
  /** In seconds. */
  readonly delay: number;
}

export const NO_RETRIES: RetryPolicy = { until: [], retries: 0, delay: 0 };

export function retryPolicy({ task, keywords }: Turn): RetryPolicy {
  const until = oneOrMany(task.context.keywords.get('until'));
  const retries = Math.floor(keywords.number('retries') ?? (until.length > 0 ? 3 : 0));
  if (retries <= 0) return NO_RETRIES;
  const delay = keywords.number('delay') ?? 5;
  return { until, retries, delay: delay < 0 ? 1 : delay };
}
