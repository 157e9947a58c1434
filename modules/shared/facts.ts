import type { Data, Reader, Task } from 'playbook-runner';

/** A fact that was gathered about this host. There is none for a delegate, since the facts at hand are not its own. */
export function gatheredFact(host: Reader, task: Task, name: string): Data | undefined {
  const facts = host.name === task.hostName ? task.variable('ansible_facts')?.entries() : undefined;
  return facts?.find(([fact]) => fact === name)?.[1];
}
