// Reads the coming items of a loop together, so that a converged loop costs one round trip. What was read ahead is
// exact until an item changes something; it is then thrown away.
import { RunnerError } from '../../../errors/error.ts';
import { Unreachable } from '../../../host/failure.ts';
import { OWN_TASK, registerOf } from '../../../project/register.ts';
import type { PendingStep, PlannedCall } from '../call.ts';
import { fromError, statusOf, type Result } from '../result.ts';
import type { Step } from '../step.ts';
import type { Next } from '../wrapper.ts';
import { planCall } from './planning.ts';
import { renderCall } from './rendering.ts';
import { checkCall } from './validation.ts';

export const WIDEST = 64;

interface Prefetch {
  readonly call?: PlannedCall;
  /** The error of an unreachable host, kept so that the item does not wait for the same timeout again. */
  readonly lost?: Unreachable;
  /** The item will leave alone whatever later ones have read. */
  readonly idle: boolean;
}

/** One host's items that have been read ahead, and how many to read next time. */
class Window {
  waiting: Promise<Prefetch>[] = [];
  width = WIDEST;
}

export async function readAhead(pending: PendingStep, next: Next<PendingStep, Result>): Promise<Result> {
  const { step } = pending;
  if (!step.task.loop || !(await canReadAhead(step))) return next(pending);
  const window = step.stateOf(Window);
  if (window.waiting.length === 0 && window.width > 1)
    window.waiting = pending.upcoming(window.width).map((item) => prefetch({ ...pending, step: item }, window));
  const ahead = await window.waiting.shift();
  const { waiting, width } = window;
  // A host that is being changed item by item would waste every look ahead, so the window shuts and opens slowly.
  [window.waiting, window.width] = [[], 1];
  if (ahead?.lost) return { ...fromError(ahead.lost), delegate: step.keywords.text('delegate_to') };
  const result = await next({ ...pending, prefetched: ahead?.call });
  if (ahead ? ahead.idle || wasIdle(ahead, result) : statusOf(result) !== 'changed')
    [window.waiting, window.width] = [waiting, Math.min(width * 2, WIDEST)];
  return result;
}

/** Of an item that hands its work to another module, that is known only afterwards. */
function wasIdle({ call }: Prefetch, result: Result): boolean {
  return (
    call?.prepared.delegates === true && !call.change.begun && statusOf(result) === 'ok' && !result.effects?.length
  );
}

async function canReadAhead({ task, run, host }: Step): Promise<boolean> {
  const { keywords } = task.context;
  if (
    typeof task.runs !== 'object' ||
    task.runs.origin === 'missing' ||
    run.options.journal?.resumption?.isReplaying(host)
  )
    return false;
  const isPaced =
    run.settings.get('TASK_TIMEOUT') > 0 ||
    task.loop?.control.has('pause') ||
    (['async', 'timeout', 'until', 'retries'] as const).some((name) => keywords.has(name));
  if (isPaced) return false;
  const module = await task.runs.load();
  return 'read' in module && !module.cluster && !module.slowRead;
}

/** Whatever goes wrong here is met again, and reported, when the item is reached. */
async function prefetch(pending: PendingStep, shellKey: object): Promise<Prefetch> {
  let [isEarly, spoiled] = [true, false];
  const refuseEarly = (): undefined => {
    if (!isEarly) return undefined;
    spoiled = true;
    throw new RunnerError('too-early', 'this cannot be known before the earlier items have run');
  };
  // A lookup may have effects of its own, and the registered names hold the result of the item before.
  const { names } = registerOf(pending.step.task);
  const step = pending.step.observed({
    variable: (asked) => (asked === OWN_TASK || names.includes(asked)) && refuseEarly(),
    plugin: (kind) => kind === 'lookup' && refuseEarly(),
  });
  try {
    if ((await step.run.rendering(() => step.firstFalse(step.task.context.when))) !== undefined)
      return { idle: !spoiled };
    const call = await planCall(await checkCall({ shellKey, ...(await renderCall({ ...pending, step })) }));
    return spoiled ? { idle: false } : { call, idle: call.prepared.idle };
  } catch (error) {
    return error instanceof Unreachable ? { lost: error, idle: false } : { idle: false };
  } finally {
    isEarly = false;
  }
}
