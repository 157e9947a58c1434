import type { Reader } from 'playbook-runner';

/** A variable of the task's environment, by the first of its names that is set. */
export async function environmentVariable(host: Reader, ...names: string[]): Promise<string | undefined> {
  const values = await Promise.all(names.map((name) => host.expand(`$${name}`)));
  return values.find((value, index) => value !== `$${names[index]}`);
}
