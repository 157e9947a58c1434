// Everything that happens to a step, in order. Each wrapper does its part on the way in, the way out or both.
import type { Outcome } from '../../sdk/module.ts';
import type { Call, PendingStep } from './call.ts';
import type { Result } from './result.ts';
import type { Step } from './step.ts';
import { Chain } from './wrapper.ts';
import { approval, approvedAction, approvedChanges } from './wrappers/approval.ts';
import { asyncJob } from './wrappers/async.ts';
import { changeLimit } from './wrappers/change-limit.ts';
import { clusterStep } from './wrappers/cluster.ts';
import { condition } from './wrappers/condition.ts';
import { dropEarlyReads } from './wrappers/early-reads.ts';
import { effects } from './wrappers/effects.ts';
import { forecasting, unknownEffects } from './wrappers/forecasting.ts';
import { handOver } from './wrappers/hand-over.ts';
import { interruption } from './wrappers/interruption.ts';
import { invocation } from './wrappers/invocation.ts';
import { journaling, replayWithoutArguments } from './wrappers/journal.ts';
import { planning } from './wrappers/planning.ts';
import { previewing } from './wrappers/previewing.ts';
import { readAhead } from './wrappers/read-ahead.ts';
import { redone } from './wrappers/redone.ts';
import { rendering } from './wrappers/rendering.ts';
import { resourceLocks } from './wrappers/resource-locks.ts';
import { retries } from './wrappers/retries.ts';
import { timeout } from './wrappers/timeout.ts';
import { tracing } from './wrappers/tracing.ts';
import { calledAction, undoRecording } from './wrappers/undo.ts';
import { validation } from './wrappers/validation.ts';
import { verdict } from './wrappers/verdict.ts';

/**
 * The inner part of the chain, which runs for each attempt. A module that calls another with `task.call` enters here.
 * The wrappers after `planning` run for each stage, and see its plan before it is applied.
 */
export const runModule = Chain.of<Call, Outcome>()
  .use(tracing)
  .use(handOver)
  .use(validation)
  .use(clusterStep)
  .use(previewing)
  .use(approvedAction)
  .use(calledAction)
  .use(planning)
  .use(resourceLocks)
  .use(approvedChanges)
  .around(({ prepared }) => prepared.finish());

/**
 * The outer part, outermost first. The wrappers after `rendering` get a `Call`, and those after `retries` run for each
 * attempt. Those before `effects` get back a `Result`, and the rest the module's own `Outcome`.
 */
const chain = Chain.of<PendingStep, Result>()
  .use(readAhead)
  .use(condition)
  .use(replayWithoutArguments)
  .use(rendering)
  .use(forecasting)
  .use(approval)
  .use(changeLimit)
  .use(dropEarlyReads)
  .use(journaling)
  .use(redone)
  .use(undoRecording)
  .use(interruption)
  .use(retries)
  .use(verdict)
  .use(invocation)
  .use(effects)
  .use(unknownEffects)
  .use(timeout)
  .use(asyncJob)
  .around(runModule);

/** `upcoming` gives up to so many steps of the same loop, starting with this one. */
export function runStep(step: Step, upcoming: PendingStep['upcoming']): Promise<Result> {
  return chain({ step, upcoming, runModule, prefetched: undefined });
}
