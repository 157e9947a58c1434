export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function localTime(time: number): string {
  return new Date(time).toLocaleString('sv-SE');
}

// The HTML page runs the next two functions' source, so they may use nothing from outside themselves.

export function duration(milliseconds: number): string {
  if (milliseconds < 950) return `${Math.round(milliseconds)}ms`;
  if (milliseconds < 9950) return `${(milliseconds / 1000).toFixed(1)}s`;
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${String(seconds % 60).padStart(2, '0')}s`;
  return `${Math.floor(minutes / 60)}h ${String(minutes % 60).padStart(2, '0')}m`;
}

/** Sorted names, with numbered runs written as in an inventory: `db1, web[01:40]`. */
export function foldHosts(hosts: Iterable<string>): string {
  const names = Array.from(hosts, (name) => {
    const [, before = name, digits = '', after = ''] = /^(.*\D|)(\d{1,9})(\D*)$/.exec(name) ?? [];
    return { name, before, digits, after, family: `${before}\0${after}` };
  });
  names.sort((a, b) => (a.family === b.family ? Number(a.digits) - Number(b.digits) : a.family < b.family ? -1 : 1));
  const runs: (typeof names)[] = [];
  for (const host of names) {
    const run = runs.at(-1) ?? [];
    const next = run[0] && String(Number(run[0].digits) + run.length).padStart(run[0].digits.length, '0');
    if (run[0]?.digits && run[0].family === host.family && host.digits === next) run.push(host);
    else runs.push([host]);
  }
  return runs
    .flatMap((run) => {
      const { before, digits, after } = run[0]!;
      return run.length > 3 ? `${before}[${digits}:${run.at(-1)!.digits}]${after}` : run.map(({ name }) => name);
    })
    .join(', ');
}

/** For the tasks that check mode skipped without knowing what they would do. */
export function wouldRun(tasks: number): string {
  return `${plural(tasks, 'task')} would run, with unknown effect`;
}

export const ROLLOUT_HINT =
  'Give all the slices of a rollout the same new --rollout ID or RUNNER_ROLLOUT, such as the id of the CI pipeline.';
