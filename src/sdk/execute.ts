// Runs a module in two halves, so that a loop can do the harmless half ahead of time.
import { isStale } from '../host/files/guard.ts';
import type { Host } from '../host/host.ts';
import { Script, sh } from '../host/script.ts';
import type { ArgsOf, ArgSpecs } from './args/arg.ts';
import type { Fields } from './data.ts';
import { StalePlan } from './failure.ts';
import type { Change, Module, Outcome, Plan } from './module.ts';
import type { Task } from './task.ts';

export interface Prepared {
  /** Finishing is certain to change nothing, on the host or in the run. */
  readonly idle: boolean;
  /** What finishing will change, as far as a plan tells. */
  readonly subjects: readonly string[];
  finish(): Promise<Outcome>;
}

/** Reads and plans. Nothing changes until `finish` is called. */
export async function prepare(module: Module, args: ArgsOf<ArgSpecs>, host: Host, task: Task): Promise<Prepared> {
  if ('run' in module) {
    const skips = task.check && !module.runsInCheckMode && !module.pure;
    const finish = async (): Promise<Outcome> => (skips ? skippedInCheckMode(module) : module.run(args, host, task));
    return { idle: false, subjects: [], finish };
  }
  const plan = module.plan(args, await module.read(args, host, task), task);
  const idle = (task.check || plan.changes.length === 0) && !plan.effects?.length;
  const subjects = task.check ? [] : plan.changes.map(({ subject }) => subject);
  return { idle, subjects, finish: () => carryOut(plan, host, task.check) };
}

function skippedInCheckMode({ name, readOnly }: Module): Outcome {
  const msg = `${name} cannot predict what it would do, so check mode skips it`;
  return { result: { skipped: true, msg }, unpredicted: !readOnly };
}

async function carryOut({ changes, result, effects, diff }: Plan, host: Host, check: boolean): Promise<Outcome> {
  const applied = check ? {} : await applyChanges(changes, host).catch(planAgain);
  const differences = changes.filter(({ before, after, note }) => (before ?? after ?? note) !== undefined);
  return { result: { changed: changes.length > 0, ...result, ...applied }, effects, differences, diff };
}

function planAgain(error: unknown): never {
  throw isStale(error) ? new StalePlan(error.message) : error;
}

/** Exported for an action whose later steps depend on what its earlier ones did, and which so applies its own plans. */
export async function applyChanges(changes: readonly Change[], host: Host): Promise<Fields> {
  const fields = {};
  const waiting: Script[] = [];
  const runWaiting = async (): Promise<void> => {
    if (waiting.length > 0) await host.run(sh.all(waiting.splice(0)));
  };
  for (const { apply } of changes) {
    if (apply instanceof Script) {
      waiting.push(apply);
    } else {
      await runWaiting();
      Object.assign(fields, await apply(host));
    }
  }
  await runWaiting();
  return fields;
}
