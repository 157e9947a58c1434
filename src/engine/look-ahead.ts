// Where the way to a host is long, sends the queries of its coming tasks together, so that they share their round trips.
// This only fills `EarlyReads`: each task is still rendered, read and planned in its turn, so a wrong guess costs only time.
import { setImmediate } from 'node:timers/promises';
import { RunnerError } from '../errors/error.ts';
import { readArguments } from '../project/arguments.ts';
import type { PlayNode, Task } from '../project/model.ts';
import { registerOf } from '../project/register.ts';
import { isSelected, tagsOf } from '../project/selection.ts';
import type { Module } from '../sdk/module.ts';
import { FOLLOWING_FAILURES } from '../vars/magic.ts';
import { toText } from '../values/print.ts';
import type { Position } from './batch.ts';
import type { Call } from './pipeline/call.ts';
import { itemsFor } from './pipeline/loop-items.ts';
import { orElse, Step } from './pipeline/step.ts';
import { planCall } from './pipeline/wrappers/planning.ts';
import { WIDEST } from './pipeline/wrappers/read-ahead.ts';
import { renderCall } from './pipeline/wrappers/rendering.ts';
import { checkCall } from './pipeline/wrappers/validation.ts';
import { unannouncedRun } from './task-run.ts';

/** These have no effects of their own. */
const PLAIN_LOOKUPS =
  /^(ansible\.builtin\.)?(items|list|dict|nested|subelements|together|indexed_items|fileglob|first_found|env)$/;
/** After a task with one of these, time has passed or the host is another. */
const PACED = ['async', 'until', 'retries', 'timeout', 'delegate_to', 'run_once', 'throttle'] as const;

/** Call it when the hosts reach a task, whether or not it will run. */
export function lookAhead(task: Task, hosts: readonly string[], position: Position): Promise<unknown> | undefined {
  const { run } = position.batch;
  const { connections, planner, journal } = run.options;
  const { earlyReads } = connections;
  if (planner || run.stepping) return undefined;
  const far = run.settings.get('RUNNER_READ_AHEAD_MS');
  const due = hosts.filter((host) => {
    if (earlyReads.has(host) && run.windows.pass(host, task)) return false;
    earlyReads.drop(host);
    return earlyReads.isFartherThan(far, host) && !journal?.resumption?.isReplaying(host);
  });
  if (due.length === 0 || (far > 0 && run.windows.isControllerBusy())) return undefined;
  return Promise.all(due.map((host) => run.forks(() => readWindow(task, host, position))));
}

async function readWindow(current: Task, host: string, position: Position): Promise<void> {
  const { windows, options } = position.batch.run;
  const window = windows.open(host);
  options.connections.earlyReads.open(host);
  const unset = new Set(['hostvars', 'vars', ...(options.variables.slice ? Object.keys(FOLLOWING_FAILURES) : [])]);
  const reads: Promise<unknown>[] = [];
  for (const task of tasksFrom(current, position)) {
    if (window.tasks.size === window.width) break;
    const step = refusing(new Step(unannouncedRun(task, position), host), new Set(unset));
    const module = await builtInModule(task);
    const runs = await mayRun(step);
    if (runs && !(module && leavesAllAlone(task, module))) break;
    if (runs && !module!.pure) {
      reads.push(readEarly(step, window).catch(passOver));
      // Inspections of one tick become one query, which must be the one that the task itself will make.
      await setImmediate();
    }
    if (runs !== undefined) window.tasks.add(task);
    for (const name of variablesSetBy(step, runs ? module : undefined)) unset.add(name);
  }
  await Promise.all(reads);
  windows.pass(host, current);
}

function* tasksFrom(task: Task, { following }: Position): Generator<Task> {
  yield task;
  yield* tasksOf(following?.() ?? []);
}

/** It ends at a block that loops or is retried. */
function* tasksOf(nodes: Iterable<PlayNode>): Generator<Task, boolean> {
  for (const node of nodes) {
    if (node.kind === 'task') yield node;
    else if ((node.kind === 'block' && node.control) || !(yield* tasksOf(node.body))) return false;
    else if (node.kind === 'block' && !(yield* tasksOf(node.always))) return false;
  }
  return true;
}

/** The step, such that it fails where it needs a lookup, or a variable that an earlier task is yet to set. */
function refusing(step: Step, unset: ReadonlySet<string>): Step {
  const refuse = (): never => {
    throw new RunnerError('too-early', 'this cannot be known before the earlier tasks have run');
  };
  return step.observed({
    variable: (name) => unset.has(name) && refuse(),
    plugin: (kind, name) => kind === 'lookup' && !PLAIN_LOOKUPS.test(name) && refuse(),
  });
}

async function builtInModule({ runs }: Task): Promise<Module | undefined> {
  return typeof runs === 'object' && runs.origin === 'builtin' ? runs.load() : undefined;
}

/** Undefined if the tags leave it out. A condition that cannot be judged yet counts as holding. */
async function mayRun(step: Step): Promise<boolean | undefined> {
  const { run, task } = step;
  if (
    !isSelected(
      tagsOf(task.context, () => []),
      run.settings,
    )
  )
    return undefined;
  // There is no item yet, and a condition such as `item.state is defined` would pass for false.
  const judging = task.loop
    ? refusing(step, new Set([toText(task.loop.control.get('loop_var')?.value ?? 'item')]))
    : step;
  return run.rendering(() => orElse(true, () => judging.firstFalse(task.context.when) === undefined));
}

/** On a converged host it changes nothing, waits for nothing, and sets only variables that it names. */
function leavesAllAlone({ context, loop }: Task, module: Module): boolean {
  if (PACED.some((name) => context.keywords.has(name)) || loop?.control.has('pause')) return false;
  if (module.setsVariables || module.once || module.cluster) return false;
  return 'read' in module ? !module.slowRead : module.pure === true;
}

function variablesSetBy(step: Step, module: Module | undefined): string[] {
  const shape =
    module?.pure && module.extraArgs ? { freeForm: module.freeForm, names: Object.keys(module.args) } : undefined;
  const facts = shape ? orElse([], () => [...readArguments(step.task, shape).named.keys()]) : [];
  return [...facts, ...registerOf(step.task).names];
}

async function readEarly(step: Step, shellKey: object): Promise<void> {
  const { loop, context } = step.task;
  const found = loop && (await step.run.rendering(() => itemsFor(step, loop)));
  if (found && 'falseCondition' in found) return;
  const items = found ? found.items.slice(0, WIDEST).map((_, index) => step.with(found.layerOf(index))) : [step];
  const readItem = async (item: Step): Promise<void> => {
    if ((await item.run.rendering(() => item.firstFalse(context.when))) !== undefined) return;
    const call = await renderCall({ step: item, upcoming: () => [], runModule: readCall });
    await readCall({ ...call, tracker: undefined, shellKey });
  };
  await Promise.all(items.map((item) => readItem(item).catch(passOver)));
}

/** It follows a module that hands its task to another, as `package` does, and gives no outcome. */
async function readCall(call: Call): Promise<never> {
  const { entry, module } = call;
  if (entry.origin === 'builtin' && 'read' in module && !module.slowRead) {
    const { prepared } = await planCall(await checkCall({ ...call, isEarly: true }));
    if (prepared.delegates) await prepared.finish();
  }
  throw new RunnerError('too-early', 'this must wait for its task');
}

/** Whatever goes wrong is met again, and reported, when the task is reached. */
function passOver(): void {}
