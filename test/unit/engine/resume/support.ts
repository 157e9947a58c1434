import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { RUNNER } from '../../../support/process.ts';
import type { ProjectFolder } from '../../../support/project.ts';

export const TWO_HOSTS = 'a ansible_connection=local\nb ansible_connection=local\n';

/** The words that tasks have appended to a file. */
export const logOf = (project: ProjectFolder, name = 'log') =>
  project.exists(name) ? project.read(name).trim().split('\n').join(' ') : '';

export function journalsOf(project: ProjectFolder) {
  const folder = join(project.home, '.local/state/runner/journals');
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Leaves runner's process id in the file `pid`, for a task that stops its own run. */
export const playWithPid = (project: ProjectFolder, ...flags: string[]) =>
  project.run([
    'sh',
    '-c',
    'echo $$ > pid; exec "$@"',
    'sh',
    ...RUNNER,
    'play',
    'site.yml',
    '-i',
    'inventory',
    ...flags,
  ]);

/** Runs the playbook to its failure, and then makes the file `fixed`. */
export async function failAndFix(project: ProjectFolder, flags: string[] = []) {
  const run = await project.play(flags);
  if (run.status !== 2) throw new Error(`The run exited with ${run.status}\n${run.stdout}${run.stderr}`);
  project.write({ fixed: '' });
}
