// Kills runner, or its host's shells, as the host is about to start its Nth program that changes files.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProjectFolder } from '../../support/project.ts';

const PROGRAMS = ['chmod', 'chown', 'cp', 'ln', 'mkdir', 'mv', 'rm', 'rmdir', 'tar'];

export const ENDINGS = ['controller', 'host', 'both', 'Ctrl-C'] as const;
export type Ending = (typeof ENDINGS)[number];

/** Puts a counting stand-in for each program on the project's PATH. */
export function countPrograms(project: ProjectFolder): void {
  const [count, limit, reached] = ['count', 'limit', 'reached'].map((name) => project.path(name));
  for (const name of PROGRAMS) {
    const real = execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();
    project.write({
      [`bin/${name}`]: `#!/bin/sh
read -r count <'${count}'; read -r limit <'${limit}'; echo $((count + 1)) 1<>'${count}'
if [ "$count" = "$limit" ]; then : >'${reached}'; while [ -e '${reached}' ]; do sleep 0.02; done; fi
exec '${real}' "$@"\n`,
    });
  }
  project.write({ count: '0\n', limit: 'none\n' });
  project.env.PATH = `${project.path('bin')}:${project.env.PATH}`;
}

/** The living processes, each with its parent. */
function processes(): Map<number, number> {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' });
  return new Map(Array.from(rows.matchAll(/(\d+) +(\d+) +[^Z ]/g), ([, pid, parent]) => [Number(pid), Number(parent)]));
}

function descendantsOf(pid: number, all = processes()): number[] {
  return [...all].flatMap(([child, parent]) => (parent === pid ? [child, ...descendantsOf(child, all)] : []));
}

/** Runs runner to its end or to that point, and waits for all that it started. It gives the number of programs. */
export async function runUntil(
  project: ProjectFolder,
  args: string[],
  limit = Infinity,
  ending?: Ending,
): Promise<number> {
  project.write({ count: '0\n', limit: `${limit}\n` });
  const runner = project.start(args);
  const ended = once(runner, 'exit');
  while (runner.exitCode === null && !project.exists('reached')) await sleep(10);
  const host = runner.exitCode === null ? descendantsOf(runner.pid!) : [];
  if (ending === 'controller' || ending === 'both') runner.kill('SIGKILL');
  if (ending === 'Ctrl-C') runner.kill('SIGINT');
  // A process may have ended by itself since it was listed.
  if ((ending === 'host' || ending === 'both') && host.length > 0)
    execFileSync('sh', ['-c', `kill -STOP "$@"; kill -9 "$@"; true`, 'sh', ...host.map(String)], { stdio: 'ignore' });
  rmSync(project.path('reached'), { force: true });
  await ended;
  while (host.length > 0 && [...processes().keys()].some((pid) => host.includes(pid))) await sleep(20);
  project.write({ limit: 'none\n' });
  return Number(project.read('count'));
}
