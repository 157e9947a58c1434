import { setTimeout as sleep } from 'node:timers/promises';
import type { Output } from 'playbook-runner';

/** What apt, dpkg, debconf and rpm say when another program's lock stops them before they have done anything. */
export const LOCKED =
  /Could not get lock|is another process using it|locked by another process|was locked by .* process|transaction lock.*temporarily unavailable|Failed to obtain.*lock/i;

/** When rpm's lock is held, dnf5 fails before its first step and gives no reason. */
const NOT_BEGUN = /^Running transaction\nTransaction failed: Rpm transaction failed\.$(?!\n +-)/m;

/** Runs a command again for as long as it fails on a lock. As for apt's own setting, a negative timeout means for ever. */
export async function whileLocked(
  attempt: (secondsLeft: number) => Promise<Output>,
  lockTimeout: number,
  signal: AbortSignal,
): Promise<Output> {
  const deadline = lockTimeout < 0 ? Infinity : Date.now() + lockTimeout * 1000;
  for (;;) {
    const output = await attempt(lockTimeout < 0 ? -1 : Math.max(0, Math.ceil((deadline - Date.now()) / 1000)));
    const isLocked = LOCKED.test(output.stderr) || NOT_BEGUN.test(output.stderr);
    if (output.rc === 0 || !isLocked || Date.now() >= deadline) return output;
    await sleep(500, undefined, { signal });
  }
}
