import type { ProjectFolder } from '../../support/project.ts';

export interface PlannedResult {
  status: string;
  result?: Record<string, unknown>;
  shown?: Record<string, unknown>;
  diff?: string;
}

/** Runs `runner plan`, or another command, and gives one host's results by the names of their tasks. */
export async function resultsOf(project: ProjectFolder, flags: string[] = [], { command = 'plan', host = 'a' } = {}) {
  const run = await project.runner([command, 'site.yml', '-i', 'inventory', '--output', 'ndjson', ...flags]);
  const events = run.stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  const names = new Map(events.filter(({ event }) => event === 'task-start').map(({ task, name }) => [task, name]));
  const own = events.filter((event) => event.event === 'result' && event.host === host && !event.silent);
  const results: Record<string, PlannedResult> = Object.fromEntries(own.map((one) => [names.get(one.task), one]));
  const statuses = Object.fromEntries(Object.entries(results).map(([name, { status }]) => [name, status]));
  return { run, events, results, statuses };
}

/** Everything below a folder, with its attributes, times and checksum. */
export async function snapshot(project: ProjectFolder, folder: string): Promise<string> {
  const list = [
    'find',
    folder,
    '-printf',
    '%p %y %m %U %G %i %n %T@ %C@ %l\\n',
    '-type',
    'f',
    '-exec',
    'cksum',
    '{}',
    '+',
  ];
  return (await project.run(list)).stdout;
}
