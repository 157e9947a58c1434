import { quote } from 'shlex';
import { RUNNER } from '../../support/process.ts';
import type { ProjectFolder } from '../../support/project.ts';

/** Runs a line of bash, in which `runner` is the built command. */
export function inShell(project: ProjectFolder, line: string) {
  return project.run(['bash', '-c', `runner() { ${RUNNER.map(quote).join(' ')} "$@"; }; ${line}`]);
}
