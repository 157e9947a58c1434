// The `debugger` keyword. A result that it stops at is not settled until the operator accepts it, so a redo has nothing to take back.
import { resultOrError, RunnerError } from '../errors/error.ts';
import { DEBUGGER_CHOICES, type Keyword } from '../project/keywords.ts';
import type { Written } from '../project/model.ts';
import { Dict } from '../values/value.ts';
import { has, isRefused, statusOf, type Result } from './pipeline/result.ts';
import { Step, type TaskRun } from './pipeline/step.ts';
import { itemKey } from './pipeline/wrappers/redone.ts';
import { settle } from './settle.ts';

/** One try of a task on a host, which has ended and is not yet settled. */
export interface Attempt {
  readonly step: Step;
  readonly result: Result;
  readonly milliseconds: number;
}

/** What the operator has changed. It lasts for this task on this host. */
export interface Edits {
  readonly variables: Dict;
  readonly taintedVariables: Set<string>;
  /** One that is removed is `omit`. */
  readonly args: Map<string, Written>;
}

export interface StoppedTask {
  readonly result: Result;
  readonly edits: Edits;
  /** The task with the edits so far. */
  step(): Step;
}

/** Talks to the operator, and says whether to try again. To quit, it interrupts the run. */
export type Debugger = (stopped: StoppedTask) => Promise<'continue' | 'redo'>;

const DEBUGGER_KEYWORDS = new Set<Keyword>(['debugger']);

/** Whether any result of this task could stop in the debugger. */
export function mayStop({ task, batch }: TaskRun): boolean {
  return !batch.run.options.planner && (task.context.keywords.has('debugger') || batch.playRun.debugsFailures);
}

export async function stopsAt({ step, result }: Attempt): Promise<boolean> {
  const { run, task } = step;
  if (isRefused(result) || (result.items?.length ? result.items : [result]).every((one) => one.replayed)) return false;
  await step.renderAhead(DEBUGGER_KEYWORDS);
  const choice = resultOrError(() => step.keywords.choice('debugger', DEBUGGER_CHOICES));
  if (choice instanceof RunnerError) run.warn(choice);
  const failed = has(result, 'failed') && !(result.ignoreErrors && run.settings.get('TASK_DEBUGGER_IGNORE_ERRORS'));
  const unreachable = has(result, 'unreachable');
  const holds = { always: true, on_failed: failed, on_unreachable: unreachable, on_skipped: has(result, 'skipped') };
  if (choice === 'never') return false;
  const byKeyword = typeof choice === 'string' && holds[choice];
  if (!byKeyword && !(step.taskRun.batch.playRun.debugsFailures && (failed || unreachable))) return false;

  const { prompter, approval } = run.options;
  if (prompter.interactive && !approval) return true;
  run.warn({
    code: 'no-debugger',
    message: `the debugger does not stop here, because ${approval ? 'the run is held to a plan' : 'there is no terminal'}`,
    at: task.context.keywords.get('debugger')?.keyAt ?? task.at,
  });
  return false;
}

/** Lets the operator try the task again until a result stands, and settles that. */
export async function debugAndSettle(first: Attempt, attempt: (step: Step) => Promise<Attempt>): Promise<void> {
  const { run, taskRun, host } = first.step;
  const { signal, connections } = run.options;
  const edits: Edits = { variables: new Dict(), taintedVariables: new Set(), args: new Map() };
  const layer = { origin: 'the debugger', values: edits.variables, tainted: edits.taintedVariables };
  const changedItems = new Set<string>();
  // The operator may edit the controller's files meanwhile, so their stamps are taken anew.
  const step = (): Step =>
    new Step({ ...taskRun, editedArguments: edits.args, changedItems, stamps: new Map() }, host, [layer]);
  let latest = first;
  try {
    do {
      const { result } = latest;
      const ask = (): ReturnType<Debugger> | undefined =>
        signal.aborted ? undefined : run.options.debugger!({ result, edits, step });
      const answer = await run.debuggerTurn(ask);
      // What was read ahead may be older than a repair by hand.
      for (const name of taskRun.batch.hosts) connections.earlyReads.drop(name);
      if (answer !== 'redo') break;
      for (const one of result.items ?? [result]) if (statusOf(one) === 'changed') changedItems.add(itemKey(one.item));
      taskRun.loopVariables.delete(host);
      run.announce({ type: 'redo', host });
      latest = await attempt(step());
    } while (await stopsAt(latest));
  } finally {
    settle(latest.step, latest.result, taskRun.position, latest.milliseconds);
  }
}
