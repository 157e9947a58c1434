import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { RunnerError } from '../errors/error.ts';
import { withoutLogin } from './urls.ts';

/** Git sets these for its hooks. If runner is started by one, they would point our git commands at the user's repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX)$/;

/** Clones into an empty folder, and checks out a branch, tag or commit; by default, the remote's HEAD. */
export async function checkOut(
  url: string,
  reference: string | undefined,
  into: string,
  signal: AbortSignal,
): Promise<void> {
  if (reference?.startsWith('-')) throw new RunnerError('bad-version', `"${reference}" is not a branch, tag or commit`);
  // Not every server can make a shallow clone, so a clone is always whole.
  await git(['clone', '--quiet', '--', url, into], `clone ${url}`, signal);
  if (reference === undefined || reference === 'HEAD') return;
  await git(['-C', into, 'checkout', '--quiet', reference, '--'], `find "${reference}" in ${url}`, signal);
}

/** What git would export of a checkout: no `.git`, and nothing marked `export-ignore`. */
export async function exportArchive(checkout: string, file: string, signal: AbortSignal): Promise<void> {
  await git(['-C', checkout, 'archive', '--format=tar', `--output=${file}`, 'HEAD'], 'export the repository', signal);
}

async function git(args: readonly string[], aim: string, signal: AbortSignal): Promise<void> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name)));
  const running = promisify(execFile)('git', args, { env });
  // Unlike the `signal` option, this waits for git to end, so it cannot write into a folder that is being removed.
  const stop = (): void => {
    running.child.kill();
    // An ssh that git started would keep these pipes open for as long as it waits for its server.
    for (const stream of running.child.stdio) stream?.destroy();
  };
  signal.addEventListener('abort', stop);
  try {
    await running;
  } catch (error) {
    const { code, stderr = '' } = error as { code?: unknown; stderr?: string };
    const reason = code === 'ENOENT' ? 'git is not installed' : stderr.trim();
    throw new RunnerError('git-failed', withoutLogin(`could not ${aim}: ${reason}`));
  } finally {
    signal.removeEventListener('abort', stop);
  }
}
