// What follows from a host's result, for that host and for the others.
import type { Written } from '../project/model.ts';
import { ownName } from '../project/selection.ts';
import { sourceText } from '../project/written.ts';
import { Dict, type Value } from '../values/value.ts';
import { addTo, type Place } from './batch.ts';
import { notify } from './notify.ts';
import { describe, has, statusOf, type Result } from './pipeline/result.ts';
import { orElse, registeredName, Turn, type Lap } from './pipeline/turn.ts';
import { renderName } from './task-name.ts';

/** Registers, notifies, counts and reports one host's result, and stops the host if it failed. */
export function settle(turn: Turn, result: Result, place: Place, milliseconds: number): void {
  const { run, lap, task, host } = turn;
  const { batch } = lap;
  const status = statusOf(result);
  const name = registeredName(turn);
  const learners = lap.sharers ?? [host];
  if (name) for (const learner of learners) run.options.variables.memoryOf(learner).set(name, result.fields, true);
  if (status === 'changed' || (status === 'ok' && result.changedEarlier)) notify(turn, result.notify ?? []);
  const { role } = task.context;
  if (role && status !== 'skipped' && status !== 'unreachable') addTo(batch.rolesEntered, role.identity, host);

  const ignored = (status === 'failed' ? result.ignoreErrors : status === 'unreachable' && turn.excusesLoss) ?? false;
  // An include is counted for each file that it brings in.
  const silent = typeof task.runs === 'string' && status === 'ok';
  if (ignored) run.count(host, 'ignored');
  if (status === 'skipped') run.count(host, 'skipped');
  else if (status === 'unreachable' && !ignored) lose(turn);
  else if (status === 'failed' && !ignored) fail(turn, result, place);
  else if (!silent) {
    run.count(host, 'ok');
    if (has(result, 'changed')) run.count(host, 'changed');
  }
  const replayed = (result.items?.length ? result.items : [result]).every((one) => one.replayed);
  const rescued = status === 'failed' && !ignored && place.rescuable;
  const looped = Boolean(result.items?.length);
  run.emit({
    type: 'host-result',
    ...describe(turn, result),
    looped,
    ignored,
    rescued,
    silent,
    replayed,
    milliseconds,
  });
}

function lose({ run, lap, host }: Turn): void {
  run.count(host, 'unreachable');
  lap.batch.lose(host);
}

function fail(turn: Turn, { fields, args, hidden }: Result, place: Place): void {
  const { run, lap, task, host } = turn;
  run.count(host, place.rescuable ? 'rescued' : 'failed');
  lap.batch.fail(host, place);
  if (!place.rescuable) return;
  const name = task.name ? ownName(task, (written) => renderName(turn, written)) : '';
  const asWritten = (list: readonly Written[]): Value[] => list.map(({ value }) => sourceText(value) ?? value);
  const failedTask = Dict.of({
    name,
    action: task.action,
    args: (hidden ? undefined : args) ?? new Dict(),
    tags: asWritten(task.context.tags),
    when: asWritten(task.context.when),
    register: registeredName(turn) ?? null,
    no_log: hidden ?? false,
  });
  for (const learner of lap.sharers ?? [host]) {
    const memory = run.options.variables.memoryOf(learner);
    memory.set('ansible_failed_task', failedTask, true);
    memory.set('ansible_failed_result', fields, true);
  }
}

/** `any_errors_fatal`, and a failed `run_once`, take all the other hosts along. */
export function spreadFailure(lap: Lap, hosts: readonly string[], place: Place): void {
  const { batch } = lap;
  if (batch.going(hosts).length === hosts.length) return;
  const { keywords } = new Turn(lap, hosts[0]!);
  const isFatal = orElse(true, () => keywords.flag('any_errors_fatal')) ?? batch.run.settings.get('ANY_ERRORS_FATAL');
  if (!isFatal && !lap.sharers) return;
  // Hosts elsewhere in the play, such as those that took another include, are stopped too.
  for (const host of batch.going(place.peers)) batch.fail(host, place);
}
