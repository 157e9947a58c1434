// Kills a program on the controller, with all that it has started.
import { type ChildProcess, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

export function stopChild(child: ChildProcess): void {
  if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) killTree(child.pid);
  for (const stream of child.stdio) stream?.destroy();
}

/**
 * Kills a process and its descendants. Node can give a child a process group of its own only together with a session,
 * in which `ssh` or `sudo` could no longer ask on the terminal.
 */
export function killTree(pid: number): void {
  try {
    // Once stopped it starts no further child.
    process.kill(pid, 'SIGSTOP');
    try {
      childrenOf(pid).forEach(killTree);
    } finally {
      process.kill(pid, 'SIGKILL');
    }
  } catch {
    // It has ended by itself, or is another user's.
  }
}

function childrenOf(pid: number): number[] {
  const listed =
    process.platform === 'linux'
      ? readdirSync(`/proc/${pid}/task`).map((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8'))
      : [spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout];
  return (listed.join(' ').match(/\d+/g) ?? []).map(Number);
}
