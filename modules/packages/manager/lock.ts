import { setTimeout as sleep } from 'node:timers/promises';
import type { Output } from 'playbook-runner';

export interface Patience {
  /** How many seconds to wait for another program's lock. */
  readonly lockTimeout: number;
  readonly signal: AbortSignal;
}

/** Tries again for as long as a command is turned away, before doing anything, by a lock that it does not wait for. */
export async function whileLocked(
  attempt: (secondsLeft: number) => Promise<Output>,
  refusal: RegExp,
  { lockTimeout, signal }: Patience,
): Promise<Output> {
  // As for apt's own setting, a negative timeout means for ever.
  const deadline = lockTimeout < 0 ? Infinity : Date.now() + lockTimeout * 1000;
  for (;;) {
    const output = await attempt(lockTimeout < 0 ? -1 : Math.max(0, Math.ceil((deadline - Date.now()) / 1000)));
    if (output.rc === 0 || !refusal.test(output.stderr) || Date.now() >= deadline) return output;
    await sleep(500, undefined, { signal });
  }
}
