// The ways of writing a plugin's name.
import { splitQualified } from '../../project/collections.ts';

export const BUILTIN = 'ansible.builtin';

/** `ansible.legacy.NAME` means what `NAME` does, apart from the `collections` keyword. */
export function withoutLegacy(name: string): string {
  return name.replace(/^ansible\.legacy\./, '');
}

/** A name that has no collection is ansible-core's. */
export function qualified(name: string): string {
  const short = withoutLegacy(name);
  return splitQualified(short) ? short : `${BUILTIN}.${short}`;
}

export function isBuiltin(name: string): boolean {
  return name.startsWith(`${BUILTIN}.`);
}
