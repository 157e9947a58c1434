// Tells what `--rollback` did, as tasks of its own, so that every reporter shows it.
import type { Problem } from '../../errors/error.ts';
import { describeFinding, isUndone, resourcesUndone, type Finding } from '../../undo/findings.ts';
import { describeOmission, type RunRecord } from '../../undo/record.ts';
import { groupBy } from '../../values/group-by.ts';
import { SecretSet } from '../../values/secret-set.ts';
import { Dict } from '../../values/value.ts';
import type { Emit, ResultInfo, TaskInfo } from '../events.ts';
import type { Run } from '../run-state.ts';

export interface Rolled {
  readonly findings: readonly Finding[];
  /** Why it is not known what became of the host. */
  readonly problem?: Problem | undefined;
  readonly byTimer?: boolean | undefined;
}

export type HostResult = Pick<ResultInfo, 'host' | 'status' | 'result' | 'problem' | 'resources'>;

const INTENDED =
  'If the run is meant to change the way in, say so with a variable such as runner_confirm_port or runner_confirm_user.';

export function reportLockOut(run: Run, playId: number, lockOuts: ReadonlyMap<string, Problem>): void {
  const results = Array.from(lockOuts, ([host, { message }]): HostResult => {
    const problem = { code: 'locked-out', message: `the run has closed the way in: ${message}`, hint: INTENDED };
    return {
      host,
      status: 'failed',
      result: Dict.of({ changed: false, msg: problem.message, hint: INTENDED }),
      problem,
    };
  });
  emitTask(run.emit, { id: run.nextId(), playId, name: 'Log in anew' }, results);
}

export function reportRollback(run: Run, playId: number, rolled: ReadonlyMap<string, Rolled>, record: RunRecord): void {
  const omissions = groupBy(record.omissions.values(), ({ host }) => host);
  const results = Array.from(rolled, ([host, { findings, problem, byTimer }]): HostResult => {
    const undone = findings.filter(isUndone).map(describeFinding);
    const omitted = new Set(omissions.get(host)?.map(describeOmission));
    const left = [...findings.filter((one) => !isUndone(one)).map(describeFinding), ...omitted];
    const how = byTimer ? 'the host has undone the run by itself' : 'the run is undone';
    const msg = problem
      ? `it is not known whether the host is back: ${problem.message}`
      : `${how}${left.length > 0 ? ', apart from what is left' : ''}`;
    const isBack = !problem && left.length === 0;
    const hint = problem && 'Once it can be reached, "runner undo" says what is left.';
    return {
      host,
      resources: resourcesUndone(findings),
      status: isBack ? 'changed' : 'failed',
      result: Dict.of({ changed: !problem, msg, undone, left }),
      problem: isBack ? undefined : { code: 'not-rolled-back', message: msg, hint },
    };
  });
  emitTask(run.emit, { id: run.nextId(), playId, name: 'Roll back' }, results);
}

export function emitTask(
  emit: Emit,
  info: Pick<TaskInfo, 'id' | 'playId' | 'name'>,
  results: readonly HostResult[],
): void {
  if (results.length === 0) return;
  const task = {
    ...info,
    writtenName: info.name,
    secrets: new SecretSet(),
    action: 'undo',
    at: undefined,
    handler: false,
  };
  emit({ type: 'task-start', task, hosts: results.map(({ host }) => host) });
  const plain = { looped: false, ignored: false, rescued: false, silent: false, replayed: false, milliseconds: 0 };
  for (const one of results)
    emit({ type: 'host-result', task, ...one, ...plain, shown: one.result, diffs: [], delegate: undefined });
  emit({ type: 'task-end', task });
}
