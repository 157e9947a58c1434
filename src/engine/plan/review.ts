// Settles what a plan says of a result: which failures are certain, and what an unknown step leaves in doubt.
import { registerOf } from '../../project/register.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { NotKnown, type Doubt } from '../../values/unknown.ts';
import { Dict } from '../../values/value.ts';
import { has, statusOf, type Result } from '../pipeline/result.ts';
import { moduleOf, orElse, type Step } from '../pipeline/step.ts';
import { isDeclaredUnchanging } from '../pipeline/wrappers/change-limit.ts';
import { notifications } from '../pipeline/wrappers/rendering.ts';
import { Reads, type Planner, type Prediction } from './planner.ts';
import { doubtWhatItTouches } from './unplanned.ts';

/** For one item, and then for the task as a whole. */
export async function review(planner: Planner, step: Step, result: Result, isWholeTask: boolean): Promise<Result> {
  const { host, task } = step;
  const reviewed = result.items?.length ? ofLoop(result) : await ofStep(planner, step, result);
  if (!result.items?.length) await planner.record?.add(step, reviewed, step.stateOf(Reads).unsteady !== undefined);
  const { doubt, incomplete, changes = [] } = reviewed.prediction ?? {};
  if (doubt || (incomplete && changes.length === 0)) planner.noteRisk(host, 'unrun');
  else if (changes.length > 0) planner.noteRisk(host, 'changes');
  if (!isWholeTask) return reviewed;
  planner.handled(step);
  const isChanged = statusOf(reviewed) === 'changed';
  if (isChanged || reviewed.prediction?.mayChange) {
    planner.mayChange = true;
    planner.notify(step, reviewed.notify ?? [], isChanged);
  }
  const setsAssumed = step.stateOf(Reads).assumption && typeof task.runs === 'object';
  noteAssumption(planner, step, [...registerOf(task).names, ...(setsAssumed ? variablesSetBy(reviewed) : [])]);
  return reviewed;
}

/** The variables that a step sets assume whatever the step does. */
export function noteAssumption(planner: Planner, step: Step, names: readonly string[]): void {
  const { assumption } = step.stateOf(Reads);
  for (const name of names) {
    const assumed = remember(planner.assumed, step.host, () => new Map());
    if (assumption) assumed.set(name, assumption);
    else assumed.delete(name);
  }
}

function variablesSetBy(result: Result): string[] {
  const effects = (result.items ?? [result]).flatMap((one) => one.effects ?? []);
  return effects.flatMap((effect) => (effect.type === 'variables' ? [...effect.variables.keys()] : []));
}

function ofLoop(result: Result): Result {
  const all = result.items!.flatMap(({ prediction }) => prediction ?? []);
  const doubt = all.find((one) => one.doubt)?.doubt;
  const isSettled = has(result, 'changed') || has(result, 'failed') || has(result, 'unreachable');
  const prediction: Prediction = {
    doubt: isSettled ? undefined : doubt,
    mayChange: all.some(({ mayChange }) => mayChange),
    changes: [],
  };
  return { ...result, prediction };
}

async function ofStep(planner: Planner, step: Step, result: Result): Promise<Result> {
  const { condition } = step.stateOf(Reads);
  if (result.prediction && !has(result, 'failed')) return result;
  // An include that may not happen. Its tasks are shown, each as unknown.
  if (statusOf(result) === 'ok' && condition)
    return { ...result, prediction: { doubt: condition, mayChange: false, changes: [] } };
  const doubt = has(result, 'failed') ? doubtOfFailure(planner, step, result) : undefined;
  if (!doubt) return result;
  const module = await moduleOf(step.task);
  if (module) await doubtWhatItTouches(planner, step, module, result.problem instanceof NotKnown);
  else planner.unseen.set(step.host, step.taskRun.info.name);
  const mayChange = !module?.pure && !module?.readOnly && !isDeclaredUnchanging(step);
  return {
    fields: Dict.of({ changed: false, failed: false }),
    delegate: result.delegate,
    notify: orElse(undefined, () => notifications(step)),
    prediction: { ...result.prediction, changes: result.prediction?.changes ?? [], doubt, mayChange },
  };
}

/** Undefined if the run would fail here too. */
function doubtOfFailure(planner: Planner, step: Step, { problem, prediction, fields }: Result): Doubt | undefined {
  const { condition, unsteady, assumption } = step.stateOf(Reads);
  if (problem instanceof NotKnown) return problem.doubt;
  const doubt = condition ?? prediction?.doubt ?? prediction?.inexact ?? prediction?.incomplete ?? unsteady;
  if (doubt) return doubt;
  // The hint lists the places on the controller where the file was sought.
  const sought = problem?.code === 'missing-file' ? (problem.hint?.match(/\/.*?(?=, |\.?$)/g) ?? []) : undefined;
  const local = sought?.map((path) => planner.doubtOfLocalFile(path)).find(Boolean);
  if (local) return local;
  const task = assumption ?? planner.unseen.get(step.host) ?? (sought && planner.controller.latestUnforeseen);
  const message = step.hidden ? '' : ` (${toText(fields.get('msg') ?? problem?.message ?? '')})`;
  return task === undefined ? undefined : { reason: `it fails${message}, unless "${task}" puts that right`, task };
}
