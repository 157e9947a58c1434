// When a private key that is there may be replaced.
import { fail, resolveMode } from 'playbook-runner';

export const REGENERATE = ['never', 'fail', 'partial_idempotence', 'full_idempotence', 'always'] as const;

export const REGENERATE_DOC =
  'When a key is replaced: never; never, and a mismatch fails; on a mismatch; also if it cannot be read; always.';

interface Rules {
  readonly regenerate: (typeof REGENERATE)[number];
  readonly force: boolean;
}

export function isForced({ force, regenerate }: Rules): boolean {
  return force || regenerate === 'always';
}

/** Whether a key that cannot be read is replaced. Otherwise the task fails. */
export function replacesUnreadable({ regenerate }: Rules): true {
  return regenerate === 'full_idempotence' || failUnreadable();
}

export function failUnreadable(): never {
  const hint = 'To replace it with a new key, give force: true.';
  return fail('Unable to read the key. It is broken, or the passphrase is wrong, missing or not needed.', {}, hint);
}

/** Whether a key that differs from the task in this respect is replaced. */
export function replacesMismatch({ regenerate }: Rules, respect: string): boolean {
  const hint = 'To replace it with a new key, give regenerate: partial_idempotence.';
  if (regenerate === 'fail') fail(`Key has wrong ${respect}. Will not proceed.`, {}, hint);
  return regenerate !== 'never';
}

/** A mode such as `g+r` starts from 0600, so that a new key is open to nobody whom the task does not name. */
export function privateMode(mode: string, umask: number): string {
  const bits = resolveMode(mode, { mode: 0o600, isFolder: false, umask });
  return bits.toString(8).padStart(4, '0');
}
