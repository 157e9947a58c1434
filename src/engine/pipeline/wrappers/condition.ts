// `when`.
import { falseConditionOf } from '../../plan/conditions.ts';
import type { PendingStep } from '../call.ts';
import { skipped, type Result } from '../result.ts';
import type { Next } from '../wrapper.ts';

export async function condition(pending: PendingStep, next: Next<PendingStep, Result>): Promise<Result> {
  const { step } = pending;
  const falseCondition = await step.run.rendering(() => falseConditionOf(step));
  return falseCondition === undefined ? next(pending) : skipped(falseCondition);
}
