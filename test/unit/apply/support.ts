import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { scratchProject, type Files, type ProjectFolder } from '../../support/project.ts';

export const KEY = 'a key for tests, of thirty-two characters or more';

/** Its local hosts have a lock of their own, so that tests can run side by side. Their files are no part of it. */
export function site(files: Files): ProjectFolder {
  const project = scratchProject({ 'host/': '', '.gitignore': 'host/\n', ...files });
  execFileSync('git', ['init', '-q', project.dir]);
  Object.assign(project.env, { RUNNER_JOURNAL_KEY: KEY, RUNNER_LOCK_FOLDER: project.home });
  return project;
}

export async function savePlan(project: ProjectFolder, ...args: string[]) {
  const run = await project.runner(['plan', 'site.yml', '-i', 'inventory', '--out', 'release.plan', ...args]);
  expect(run.status, run.stdout + run.stderr).toBeOneOf([0, 3]);
  return run;
}

export function apply(project: ProjectFolder, ...args: string[]) {
  return project.runner(['apply', 'release.plan', ...args]);
}

/** The result events of `--output ndjson`. */
export function resultsOf({ stdout }: { stdout: string }) {
  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const names = new Map(events.filter(({ event }) => event === 'task-start').map(({ task, name }) => [task, name]));
  return events
    .filter(({ event }) => event === 'result')
    .map((result) => ({ ...result, name: names.get(result.task) }));
}
