// The `meta` statement.
import { RunnerError } from '../errors/error.ts';
import type { Task } from '../project/model.ts';
import { readStatement, toMetaAction, type MetaAction } from '../project/statements.ts';
import { toText } from '../values/print.ts';
import { Dict } from '../values/value.ts';
import type { Place, Walk } from './batch.ts';
import { flushHandlers } from './handlers.ts';
import { allDone, startLap } from './lap.ts';
import { targetOf } from './pipeline/connect.ts';
import { describe, skipped } from './pipeline/result.ts';
import { Turn } from './pipeline/turn.ts';

interface Meta {
  /** Whose `when` counts: each host's own, the first host's for everybody, or nobody's. */
  readonly condition: 'each' | 'first' | 'none';
  act(turns: readonly Turn[], place: Place, walk: Walk): void | Promise<void>;
}

const ACTIONS: Readonly<Record<MetaAction, Meta>> = {
  noop: { condition: 'none', act() {} },
  flush_handlers: {
    condition: 'each',
    act(turns, place, walk) {
      if (place.flushing) throw misplaced('flush_handlers cannot be used by a handler', turns);
      const hosts = turns.map(({ host }) => host);
      return flushHandlers(hosts, place, walk);
    },
  },
  end_host: {
    condition: 'each',
    act(turns, { batch }) {
      for (const { host } of turns) batch.end(host);
    },
  },
  end_role: {
    condition: 'each',
    act(turns, { batch, flushing }) {
      if (flushing || !turns[0]!.task.context.role)
        throw misplaced("end_role can only be used in a role's tasks", turns);
      for (const { host } of turns) batch.exits.set(host, 'left-role');
    },
  },
  end_batch: { condition: 'first', act: (_, place) => endBatch(place) },
  end_play: {
    condition: 'first',
    act(_, place) {
      endBatch(place);
      place.batch.playRun.ended = true;
    },
  },
  clear_facts: {
    condition: 'first',
    act: (_, { batch }) =>
      allDone(batch.hosts.map((host) => batch.run.options.variables.replaceFacts(host, new Dict()))),
  },
  clear_host_errors: {
    condition: 'first',
    act(_, { batch }) {
      // They are back for the next play, not for this one.
      for (const host of batch.hosts) if (batch.run.dropped.delete(host)) batch.end(host);
    },
  },
  refresh_inventory: {
    condition: 'none',
    async act(_, { batch: { run } }) {
      const inventory = await run.options.reloadInventory();
      for (const edit of run.inventoryEdits) edit(inventory);
      run.options.variables.inventory = inventory;
    },
  },
  reset_connection: {
    condition: 'each',
    act: (turns) =>
      allDone(
        turns.map((turn) => {
          const { connections, signal } = turn.run.options;
          return connections.host(targetOf(turn, { signal })).disconnect();
        }),
      ),
  },
};

export async function runMeta(task: Task, hosts: readonly string[], place: Place, walk: Walk): Promise<void> {
  const { run } = place.batch;
  const { lap } = startLap(task, hosts, place);
  const turns = hosts.map((host) => new Turn(lap, host));
  const { subject } = readStatement('meta', task, task.at);
  const meta = ACTIONS[toMetaAction(toText(turns[0]!.render(subject)), subject.at)];
  const { when } = task.context;
  const acting = (meta.condition === 'each' ? turns : turns.slice(0, 1)).filter((turn) => {
    const falseCondition = meta.condition === 'none' ? undefined : turn.firstFalse(when);
    const silent = falseCondition === undefined;
    const result = describe(turn, silent ? { fields: Dict.of({ changed: false }) } : skipped(falseCondition));
    run.emit({
      type: 'host-result',
      ...result,
      looped: false,
      ignored: false,
      rescued: false,
      silent,
      replayed: false,
      milliseconds: 0,
    });
    return silent;
  });
  run.emit({ type: 'task-end', task: lap.info });
  if (acting.length > 0) await meta.act(acting, place, walk);
}

function endBatch({ batch }: Place): void {
  for (const host of batch.going(batch.hosts)) batch.end(host);
}

function misplaced(message: string, turns: readonly Turn[]): RunnerError {
  return new RunnerError('misplaced-meta', message, { at: turns[0]?.task.at });
}
