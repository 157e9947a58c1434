// Plans some tasks on a lab host, runs them, and gives both accounts of each.
import { expect } from 'vitest';
import { resultsOf, type PlannedResult } from '../../unit/plan/support.ts';
import type { LabHost, LabProject } from '../support/lab.ts';

// SQLite touches its side files whenever rpm reads the database.
const SNAPSHOT = `find / -xdev \\( -path /var/log -o -path /tmp -o -path /var/tmp -o -path '*/.ansible' \\
  -o -name 'rpmdb.sqlite-*' \\) -prune -o \\
  -type d -printf '%p %m %U %G\\n' -o -printf '%p %m %U %G %s %l %C@\\n'
systemctl list-units --type service --state active --plain --no-legend | grep -v 'user\\|timedated\\|hostnamed'
hostname; cat /proc/mounts | grep -v /run/user; iptables -S 2>/dev/null; true`;

export interface Outcome {
  readonly task: object;
  readonly planned: PlannedResult & { inexact?: unknown };
  readonly ran: PlannedResult;
}

/** It fails if planning changes the host, or does not reach the end. */
export async function planAndRun(host: LabHost, project: LabProject, tasks: readonly object[]): Promise<Outcome[]> {
  const named = tasks.map((task, index) => ({ name: `task ${index}`, ...task }));
  project.write({
    'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, ignore_errors: true, tasks: named }]),
  });
  const before = await host.sh(SNAPSHOT);
  const plan = await resultsOf(project, ['--diff'], { host: host.name });
  expect(await host.sh(SNAPSHOT)).toBe(before);
  expect(Object.keys(plan.results), plan.run.stderr).toEqual(named.map(({ name }) => name));
  const run = await resultsOf(project, ['--diff'], { command: 'play', host: host.name });
  return named.map((task) => ({ task, planned: plan.results[task.name]!, ran: run.results[task.name]! }));
}
