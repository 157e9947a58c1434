import { Encrypted } from './markers.ts';
import { repr } from './print.ts';
import { Dict, DictView, type Value } from './value.ts';

/** Text that is equal for equal values, whatever the order of their keys. It opens no vault and looks into no view. */
export function fingerprint(value: Value | undefined): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (value === undefined || value instanceof DictView) return '?';
  if (value instanceof Encrypted) return `vault ${JSON.stringify(value.envelope)}`;
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  return value instanceof Dict ? `{${value.entries().map(fingerprint).sort().join()}}` : repr(value);
}
