// Which project a run belongs to, and the state of its git repository.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { isSavedPlan } from '../../files/saved-plan.ts';
import { escapeWildcards, glob } from '../../text/glob.ts';
import { remember } from '../../values/remember.ts';

export interface GitState {
  readonly commit: string;
  /** Whether any file but a saved plan is changed or untracked. Undefined if git took too long to tell. */
  readonly dirty?: boolean | undefined;
}

const GIT_TIMEOUT_MS = 3000;

/** The git work tree that holds the first playbook, or else its folder. With no playbook, the current folder's. */
export function projectOf([playbook]: readonly string[]): string {
  const own = playbook === undefined ? process.cwd() : path.dirname(path.resolve(playbook));
  for (let folder = own; ; folder = path.dirname(folder)) {
    if (isWorkTree(folder)) return folder;
    if (folder === path.dirname(folder)) return own;
  }
}

/** Gives undefined without git, a repository or a commit. */
export type GitReader = (project: string) => Promise<GitState | undefined>;

/** It asks git once, so that a run has one answer. */
export function gitReader(): GitReader {
  const states = new Map<string, Promise<GitState | undefined>>();
  return (project) => remember(states, project, () => readGit(project));
}

async function readGit(project: string): Promise<GitState | undefined> {
  if (!isWorkTree(project)) return undefined;
  const status = await git(project, 'status', '--porcelain=v2', '--branch', '--no-ahead-behind', '-unormal', '-z');
  const listed = /^# branch\.oid ([\da-f]+)\0/.exec(status ?? '')?.[1];
  const isClean = (entry: string): boolean =>
    /^(#|$)/.test(entry) || (entry.startsWith('? ') && holdsOnlyPlans(path.join(project, entry.slice(2))));
  if (listed) return { commit: listed, dirty: !status!.split('\0').every(isClean) };
  const commit = (await git(project, 'rev-parse', '--verify', 'HEAD'))?.trim();
  return commit ? { commit } : undefined;
}

/** A plan is usually saved in the checkout from which it is applied, and is no change to the project. */
function holdsOnlyPlans(untracked: string): boolean {
  const files = untracked.endsWith('/') ? glob(`${escapeWildcards(untracked)}*`) : [untracked];
  return files.length > 0 && files.every(isSavedPlan);
}

function isWorkTree(folder: string): boolean {
  return existsSync(path.join(folder, '.git'));
}

async function git(cwd: string, ...args: string[]): Promise<string | undefined> {
  const { execFile } = await import('node:child_process');
  // Inside a hook, these would point git at another repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const options = { cwd, env, timeout: GIT_TIMEOUT_MS, maxBuffer: 64 * 1024 * 1024 };
  const quietly = ['--no-optional-locks', '-c', 'core.fsmonitor='];
  return new Promise<string | undefined>((resolve) =>
    execFile('git', [...quietly, ...args], options, (error, stdout) => resolve(error ? undefined : stdout)),
  ).catch(() => undefined);
}

export function shortCommit({ commit }: GitState): string {
  return commit.slice(0, 7);
}

export function describeGit(state: GitState): string {
  return `${shortCommit(state)}${state.dirty ? '-dirty' : state.dirty === undefined ? '?' : ''}`;
}
