import type { Value } from './value.ts';

const WORDS = new Map([
  ...['y', 'yes', 'on', '1', 'true', 't'].map((word) => [word, true] as const),
  ...['n', 'no', 'off', '0', 'false', 'f'].map((word) => [word, false] as const),
]);

/** A boolean as Ansible spells it in arguments, keywords and settings; undefined for anything else. */
export function parseBoolean(value: Value): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value === 'string') return WORDS.get(value.trim().toLowerCase());
  return typeof value === 'bigint' || typeof value === 'number' ? WORDS.get(String(value)) : undefined;
}
