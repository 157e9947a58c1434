// The `meta` statement.
import { RunnerError } from '../errors/error.ts';
import type { Task } from '../project/model.ts';
import { readStatement, toMetaAction, type MetaAction } from '../project/statements.ts';
import { toText } from '../values/print.ts';
import { Dict } from '../values/value.ts';
import type { Position, Walk } from './batch.ts';
import { flushHandlers } from './handlers.ts';
import { allDone, startTaskRun } from './task-run.ts';
import { sharingSlice } from './slicing.ts';
import { targetOf } from './pipeline/connect.ts';
import { describe, skipped } from './pipeline/result.ts';
import { Step } from './pipeline/step.ts';
import { falseConditionOf } from './plan/conditions.ts';
import { Reads } from './plan/planner.ts';

interface Meta {
  /** Whose `when` counts: each host's own, the first host's for everybody, or nobody's. */
  readonly condition: 'each' | 'first' | 'none';
  act(steps: readonly Step[], position: Position, walk: Walk): void | Promise<void>;
}

const ACTIONS: Readonly<Record<MetaAction, Meta>> = {
  noop: { condition: 'none', act() {} },
  flush_handlers: {
    condition: 'each',
    act(steps, position, walk) {
      if (position.flushing) throw misplaced('flush_handlers cannot be used by a handler', steps);
      const hosts = steps.map(({ host }) => host);
      return flushHandlers(hosts, position, walk);
    },
  },
  end_host: {
    condition: 'each',
    act(steps, { batch }) {
      for (const { host } of steps) batch.end(host);
    },
  },
  end_role: {
    condition: 'each',
    act(steps, { batch, flushing }) {
      if (flushing || !steps[0]!.task.context.role)
        throw misplaced("end_role can only be used in a role's tasks", steps);
      for (const { host } of steps) batch.exits.set(host, 'left-role');
    },
  },
  end_batch: { condition: 'first', act: (_, position) => endBatch(position) },
  end_play: {
    condition: 'first',
    act(_, position) {
      endBatch(position);
      position.batch.playRun.ended = true;
    },
  },
  clear_facts: {
    condition: 'first',
    act: (_, { batch }) =>
      allDone(
        batch.hosts.map((host) => batch.run.options.variables.replaceFacts(host, new Dict(), batch.run.options.signal)),
      ),
  },
  clear_host_errors: {
    condition: 'first',
    act(_, { batch }) {
      // The cleared hosts return for the next play, not for this one.
      const rolledBack = batch.run.options.undo?.rollback?.rolledBack;
      for (const host of batch.hosts) if (!rolledBack?.has(host) && batch.run.dropped.delete(host)) batch.end(host);
    },
  },
  refresh_inventory: {
    condition: 'none',
    async act(_, { batch: { run } }) {
      const inventory = await run.options.reloadInventory(run.options.signal);
      for (const edit of run.inventoryEdits) edit(inventory);
      run.options.variables.inventory = inventory;
    },
  },
  reset_connection: {
    condition: 'each',
    act: (steps) =>
      allDone(
        steps.map((step) => {
          const { connections, signal } = step.run.options;
          return connections.host(targetOf(step, { signal })).disconnect();
        }),
      ),
  },
};

export async function runMeta(task: Task, hosts: readonly string[], position: Position, walk: Walk): Promise<void> {
  const { run } = position.batch;
  const { taskRun } = await startTaskRun(task, hosts, position);
  const steps = hosts.map((host) => new Step(taskRun, host));
  const { subject } = readStatement('meta', task, task.at);
  const action = toMetaAction(toText(await run.rendering(() => steps[0]!.render(subject))), subject.at);
  const meta = ACTIONS[action];
  const asked = meta.condition === 'each' ? steps : steps.slice(0, 1);
  const falseConditions = await Promise.all(
    asked.map(async (step) => (meta.condition === 'none' ? undefined : run.rendering(() => falseConditionOf(step)))),
  );
  const acting = asked.filter((step, index) => {
    const falseCondition = falseConditions[index];
    const silent = falseCondition === undefined;
    const doubt = silent && run.options.planner ? step.stateOf(Reads).condition : undefined;
    const prediction = doubt && { doubt, mayChange: false, changes: [] };
    const result = describe(
      step,
      silent ? { fields: Dict.of({ changed: false }), prediction } : skipped(falseCondition),
    );
    if (doubt && action.startsWith('end_'))
      for (const host of meta.condition === 'each' ? [step.host] : position.batch.hosts)
        run.options.planner!.doubtRestOfBatch(position.batch, host, doubt);
    run.emit({
      type: 'host-result',
      ...result,
      looped: false,
      ignored: false,
      rescued: false,
      silent: silent && !doubt,
      replayed: false,
      milliseconds: 0,
    });
    return silent && !doubt;
  });
  run.emit({ type: 'task-end', task: taskRun.info });
  // One host decides for all, and the other slices may decide otherwise.
  if (acting.length > 0 && (action === 'end_play' || action === 'end_batch'))
    sharingSlice(position.batch.playRun)?.refuse(`"meta: ${action}"`, task.at);
  if (acting.length > 0) await meta.act(acting, position, walk);
}

function endBatch({ batch }: Position): void {
  for (const host of batch.going(batch.hosts)) batch.end(host);
}

function misplaced(message: string, steps: readonly Step[]): RunnerError {
  return new RunnerError('misplaced-meta', message, { at: steps[0]?.task.at });
}
