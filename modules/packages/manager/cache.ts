// The operation that refreshes a manager's indexes or empties its cache. No package changes.
import { setTimeout as sleep } from 'node:timers/promises';
import { defineOperation, fail, type Operation } from 'playbook-runner';
import { UNREACHABLE_SOURCE } from '../planned/apt.ts';
import { foreseeCache } from '../planned/cache.ts';
import type { Foreseen } from '../planned/model.ts';
import { UNDO_REFRESH } from '../undo/apt.ts';
import { runCommand, type Command } from './command.ts';

interface Retries {
  readonly update_cache_retries: number;
  readonly update_cache_retry_max_delay: number;
}

/** With `retries` it fails if apt's indexes cannot be refreshed. Without, any exit code is returned for the next stage to judge. */
export const cache = defineOperation<{ readonly command: Command; readonly retries?: Retries }, Foreseen>({
  name: 'packages.cache',
  resources: () => ['package-cache'],
  diff: () => [],
  foresee: ({ command }, context) => foreseeCache(command, context),
  inverse: ({ command }) => (command.program === 'apt-get' && command.words[0] === 'update' ? [UNDO_REFRESH] : []),
  async apply({ command, retries }, host, context) {
    for (let tries = 1; ; tries++) {
      const output = await runCommand(host, command, context.signal);
      const { rc, stdout, stderr } = output;
      if (!retries || (rc === 0 && !UNREACHABLE_SOURCE.test(stderr))) return output;
      const reason = stderr.trim();
      if (/^E: Unable to lock/m.test(stderr)) fail(`Failed to lock apt for exclusive operation: ${reason}`, { rc });
      if (tries >= retries.update_cache_retries)
        fail(`Failed to update apt cache after ${tries} retries: ${reason}`, { rc, stdout, stderr });
      context.warn(`Failed to update the apt cache, trying again: ${reason}`);
      const seconds = Math.min(2 ** (tries - 1), retries.update_cache_retry_max_delay) + Math.random();
      await sleep(seconds * 1000, undefined, { signal: context.signal });
    }
  },
});

export function planAptUpdate(
  { update_cache_retries, update_cache_retry_max_delay }: Retries,
  lockTimeout = 60,
): Operation {
  const retries = { update_cache_retries, update_cache_retry_max_delay };
  return cache.plan({ command: { program: 'apt-get', words: ['update'], lockTimeout }, retries });
}
