// In Ansible an opened `!vault` value remembers its envelope until something makes a new text of it, so `to_yaml` writes it
// encrypted even after `set_fact` or as a loop's item. Our strings cannot, so each task notes the envelopes by their text.
import type { Encrypted } from './markers.ts';
import { remember } from './remember.ts';
import type { SecretSet } from './secret-set.ts';
import { collectedSecrets, mapScalars, Secret } from './secrets.ts';
import type { Value } from './value.ts';

/** The envelopes of each task, keyed by the task's set of secrets. Null stands for a text that the task has also made anew, which is how authors ask for the plain one. */
const opened = new WeakMap<SecretSet, Map<string, Encrypted | null>>();

function openedNow(): Map<string, Encrypted | null> | undefined {
  const task = collectedSecrets();
  return task && opened.get(task);
}

export function noteEnvelope(text: string, envelope: Encrypted): void {
  const task = collectedSecrets();
  const known = task && remember(opened, task, () => new Map<string, Encrypted | null>());
  if (known && !known.has(text)) known.set(text, envelope);
}

/** For texts that a filter, method or operator has made. */
export function forgetEnvelopes(made: Value): void {
  const known = openedNow();
  if (!known) return;
  mapScalars(made, (scalar) => {
    if (typeof scalar === 'string' && known.has(scalar)) known.set(scalar, null);
    return scalar;
  });
}

/** For a value that a task leaves to later ones. */
export function keepEnvelopes(value: Value, task: SecretSet): Value {
  const known = opened.get(task);
  if (!known) return value;
  return mapScalars(value, (scalar) => {
    const envelope = typeof scalar === 'string' && known.get(scalar);
    return envelope ? new Secret(scalar, undefined, envelope) : scalar;
  });
}

/** With `!vault` values in place of their texts: the given ones, or those that the running task has opened. */
export function closeAgain(value: Value, given?: ReadonlyMap<string, Encrypted>): Value {
  return mapScalars(value, (scalar) => (typeof scalar === 'string' && (given ?? openedNow())?.get(scalar)) || scalar);
}
