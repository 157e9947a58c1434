// The counts of a recap, in Ansible's order.
import type { HostCounts } from '../engine/events.ts';
import type { Palette } from './terminal/palette.ts';

export const COUNT_PAINTS = {
  ok: 'ok',
  changed: 'changed',
  unreachable: 'unreachable',
  failed: 'failed',
  skipped: 'skipped',
  rescued: 'ok',
  ignored: 'ignored',
} as const satisfies Record<keyof HostCounts, keyof Palette>;

export const COUNT_NAMES = Object.keys(COUNT_PAINTS) as (keyof HostCounts)[];

export function gravestOf(counts: Readonly<HostCounts>): 'failed' | 'changed' | 'ok' {
  if (counts.failed + counts.unreachable > 0) return 'failed';
  return counts.changed > 0 ? 'changed' : 'ok';
}
