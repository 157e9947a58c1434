// `when`.
import type { PendingStep } from '../call.ts';
import { skipped, type Result } from '../result.ts';
import type { Next } from '../wrapper.ts';

export async function condition(pending: PendingStep, next: Next<PendingStep, Result>): Promise<Result> {
  const { step } = pending;
  const falseCondition = await step.run.rendering(() => step.firstFalse(step.task.context.when));
  return falseCondition === undefined ? next(pending) : skipped(falseCondition);
}
