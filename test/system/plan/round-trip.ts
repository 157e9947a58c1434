// Plans some tasks on a lab host, runs them, and undoes the run.
import { expect } from 'vitest';
import { scratchProject, type LabHost } from '../support/lab.ts';
import { planAndRun } from './compare.ts';

/** A task, its status in the run, and its status in the plan if that is another. */
export type Planned = readonly [task: object, ran: string, planned?: 'unknown'];

export interface RoundTrip {
  readonly tasks: readonly Planned[];
  /** Shell code that prints what undo must bring back. Without it nothing is undone. */
  readonly state?: string;
}

/** Gives the diffs of the plan, by task. */
export async function expectRoundTrip(host: LabHost, { tasks, state }: RoundTrip): Promise<(string | undefined)[]> {
  const project = scratchProject({ inventory: host.inventoryLine(), 'ansible.cfg': '[runner]\nundoable = true\n' });
  const before = state && (await host.sh(state));
  const outcomes = await planAndRun(
    host,
    project,
    tasks.map(([task]) => task),
  );
  for (const [index, { task, planned, ran }] of outcomes.entries()) {
    const [, status, foreseen = status] = tasks[index]!;
    const context = JSON.stringify({ task, planned, ran: ran.result });
    expect.soft([ran.status, planned.status], context).toEqual([status, foreseen]);
  }
  if (state) {
    expect(await host.sh(state)).not.toBe(before);
    expect.soft((await project.runner(['undo', '--check'])).stdout).not.toContain('has changed since');
    (await project.runner(['undo'])).succeeded();
    expect(await host.sh(state)).toBe(before);
  }
  return outcomes.map(({ planned }) => planned.diff);
}
