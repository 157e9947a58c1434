// Runs a module in two halves, so that a loop can do the harmless half ahead of time.
import type { Host } from '../host/host.ts';
import type { ArgsOf, ArgSpecs } from './args/arg.ts';
import { fail, StalePlan } from '../operations/failure.ts';
import type { Module, Outcome } from './module.ts';
import { Stages, type Prepared } from './stages.ts';
import type { Task } from './task.ts';

/** Reads and plans. Nothing changes until `finish` is called. */
export async function prepare(module: Module, args: ArgsOf<ArgSpecs>, host: Host, given: Task): Promise<Prepared> {
  if (!('run' in module)) {
    const stages = new Stages(host, given);
    const { task } = stages;
    return stages.prepare({
      read: (reader) => module.read(args, reader, task),
      plan: (before) => module.plan(args, before, task),
    });
  }
  const finish = async (): Promise<Outcome> => {
    if (given.check && !module.runsInCheckMode && !module.pure)
      return {
        result: { skipped: true, msg: `remote module (${module.name}) does not support check mode` },
        unpredicted: !module.readOnly,
      };
    try {
      return await module.run(args, host, given);
    } catch (error) {
      // Nobody knows what else an action has done by now, so it is never run a second time.
      if (error instanceof StalePlan) fail(error.message);
      throw error;
    }
  };
  const applies = !module.pure && !module.readOnly;
  const prepared: Prepared = { idle: false, applies, resources: [], changes: [], finish, again: async () => prepared };
  return prepared;
}
