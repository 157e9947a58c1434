// The cluster step: the hosts of a task wait for one another, the module's `cluster` runs once, and each goes on with its answer.
import { Unreachable } from '../../../host/failure.ts';
import type { Reader } from '../../../host/host.ts';
import type { ArgsOf, ArgSpecs } from '../../../sdk/args/arg.ts';
import type { Outcome } from '../../../sdk/module.ts';
import { readOnly } from '../../../sdk/read-only.ts';
import type { Answer, Cluster } from '../../../sdk/task.ts';
import { remember } from '../../../values/remember.ts';
import { inModule, type CheckedCall } from '../call.ts';
import { targetOf } from '../connect.ts';
import type { ClusterMember, Step } from '../step.ts';
import type { Next } from '../wrapper.ts';

export async function clusterStep(call: CheckedCall, next: Next<CheckedCall, Outcome>): Promise<Outcome> {
  if (!call.module.cluster) return next(call);
  const { step, args } = call;
  const { barrier } = step.taskRun;
  const own: ClusterMember = { host: step.host, args };
  const members = (await barrier?.arrive(step.host, own)) ?? [own];
  // The first member's host runs the step and keeps its answer, which the others then find.
  const shared = await (members[0]!.shared ??= inModule(call, () => runCluster(call, members)));
  // Hosts wait at the barrier without holding a fork, so theirs is taken only now.
  return barrier && !call.caller ? step.run.forks(next, { ...call, shared }) : next({ ...call, shared });
}

async function runCluster({ step, module, check }: CheckedCall, members: readonly ClusterMember[]): Promise<unknown> {
  const { run, task, taskRun } = step;
  const { stores, unlimitedHosts } = taskRun.batch.playRun;
  const cluster: Cluster<ArgsOf<ArgSpecs>> = {
    members: members.map(({ host, args }) => ({ host, args })),
    playHosts: unlimitedHosts,
    store: remember(stores, module.name, () => new Map()),
    check: check ?? step.check,
    playbookFolder: task.context.playbookFolder,
    match: (pattern) => [...run.inventory.match(pattern)],
    groupsOf: (host) => [...run.inventory.groupNames(host)],
    ask: async (hosts, look) =>
      new Map(await run.forks.map(hosts, async (host) => [host, await ask(step.as(host), look)] as const)),
    warn: (message) => run.warn({ code: 'module-warning', message }),
  };
  return module.cluster!(cluster);
}

async function ask<T>(step: Step, look: (host: Reader) => Promise<T>): Promise<Answer<T>> {
  const { connections, signal } = step.run.options;
  try {
    return { value: await look(readOnly(connections.host(targetOf(step, { signal, unprivileged: true })))) };
  } catch (error) {
    if (error instanceof Unreachable) return { unreachable: error.message };
    throw error;
  }
}
