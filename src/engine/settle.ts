// What follows from a host's result, for that host and for the others.
import { registerOf } from '../project/register.ts';
import { toText } from '../values/print.ts';
import { Dict } from '../values/value.ts';
import { addTo, type Position } from './batch.ts';
import { describeFailedTask } from './failed-task.ts';
import { notify } from './notify.ts';
import { describe, has, isRefused, statusOf, type Result } from './pipeline/result.ts';
import { orElse, Step, type TaskRun } from './pipeline/step.ts';
import { isDeclaredUnchanging } from './pipeline/wrappers/change-limit.ts';
import { registeredFields } from './plan/registered.ts';

/** Registers, notifies, counts and reports one host's result, and stops the host if it failed. */
export function settle(step: Step, result: Result, position: Position, milliseconds: number): void {
  const { run, taskRun, task, host } = step;
  const { batch } = taskRun;
  const status = statusOf(result);
  const { name } = registerOf(task);
  const recipients = taskRun.sharers ?? [host];
  for (const [key, value] of name ? [[name, registeredFields(step, result)]] : (result.projected ?? [])) {
    for (const recipient of recipients) run.options.variables.memoryOf(recipient).set(toText(key!), value!, true);
    run.options.variables.slice?.noteLearnt([toText(key!)]);
  }
  if (status === 'changed' || (status === 'unknown' && result.prediction!.mayChange)) notify(step, result.notify ?? []);
  const { role } = task.context;
  if (role && status !== 'skipped' && status !== 'unreachable') addTo(batch.rolesEntered, role.identity, host);

  const ignored =
    (status === 'failed'
      ? result.ignoreErrors
      : status === 'unreachable' && (result.ignoreUnreachable || step.ignoresUnreachable)) ?? false;
  // An include is counted for each file that it brings in.
  const silent = typeof task.runs === 'string' && status === 'ok';
  if (ignored) run.count(host, 'ignored');
  if (status === 'skipped') run.count(host, 'skipped');
  else if (status === 'unreachable' && !ignored) lose(step);
  else if (isRefused(result)) refuse(step);
  else if (status === 'failed' && !ignored) fail(step, result, position);
  else if (!silent && status !== 'unknown') {
    run.count(host, 'ok');
    if (has(result, 'changed')) run.count(host, 'changed');
  }
  const replayed = (result.items?.length ? result.items : [result]).every((one) => one.replayed);
  const rescued = status === 'failed' && !ignored && !isRefused(result) && position.rescuable;
  const unpredicted = isUnpredicted(step, result);
  if (unpredicted) run.unpredicted.add(`${task.at?.file.path}:${task.at?.start}`);
  const looped = Boolean(result.items?.length) && !result.failsAsWhole;
  run.emit({
    type: 'host-result',
    ...describe(step, result),
    looped,
    ignored,
    rescued,
    silent,
    unpredicted,
    unplanned: (result.items ?? [result]).some((one) => one.unplanned) || undefined,
    replayed,
    milliseconds,
  });
}

/** With `changed_when: false`, the author has said what the task would change: nothing. */
function isUnpredicted(step: Step, result: Result): boolean {
  if (!step.run.options.variables.check || step.run.options.planner) return false;
  return (result.items ?? [result]).some((one) => one.unpredicted) && !isDeclaredUnchanging(step);
}

function lose({ run, taskRun, host }: Step): void {
  run.count(host, 'unreachable');
  taskRun.batch.lose(host);
}

function refuse({ run, taskRun, host }: Step): void {
  run.count(host, 'failed');
  taskRun.batch.refuse(host);
}

function fail(step: Step, result: Result, position: Position): void {
  const { run, taskRun, host } = step;
  run.count(host, position.rescuable ? 'rescued' : 'failed');
  taskRun.batch.fail(host, position);
  run.announce({ type: 'failure', host, position });
  if (!position.rescuable) return;
  const failedTask = describeFailedTask(step, result);
  const fields = result.invocation ? new Dict(result.fields).set('invocation', result.invocation) : result.fields;
  for (const recipient of taskRun.sharers ?? [host]) {
    const memory = run.options.variables.memoryOf(recipient);
    memory.set('ansible_failed_task', step.withSecretsMarked(failedTask), true);
    memory.set('ansible_failed_result', step.withSecretsMarked(fields), true);
  }
}

/** `any_errors_fatal`, and a failed `run_once`, take all the other hosts along. */
export async function spreadFailure(taskRun: TaskRun, hosts: readonly string[], position: Position): Promise<void> {
  const { batch } = taskRun;
  if (batch.going(hosts).length === hosts.length) return;
  const { keywords } = new Step(taskRun, hosts[0]!);
  const isFatal =
    (await batch.run.rendering(() => orElse(true, () => keywords.flag('any_errors_fatal')))) ??
    batch.run.settings.get('ANY_ERRORS_FATAL');
  if (!isFatal && !taskRun.sharers) return;
  // Hosts elsewhere in the play, such as those that took another include, are stopped too.
  const isRefusal = batch.exitedBy('refused', hosts).length > 0;
  for (const host of batch.going(position.peers)) {
    if (isRefusal) batch.refuse(host);
    else batch.fail(host, position);
  }
}
