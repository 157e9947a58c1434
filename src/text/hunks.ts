// The hunks of a unified diff.
import { createRequire } from 'node:module';
import type * as Diff from 'diff';

/** Undefined if more than `maxEditLength` lines differ. The library is loaded only by a run that compares something. */
export function hunksBetween(
  before: string,
  after: string,
  context: number,
  maxEditLength = Infinity,
): Diff.StructuredPatchHunk[] | undefined {
  const { structuredPatch } = createRequire(import.meta.url)('diff') as typeof Diff;
  return structuredPatch('', '', before, after, '', '', { context, maxEditLength })?.hunks;
}

export function hunkHeader({ oldStart, oldLines, newStart, newLines }: Diff.StructuredPatchHunk): string {
  const range = (start: number, length: number): string =>
    length === 1 ? String(start) : `${length === 0 ? start - 1 : start},${length}`;
  return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`;
}
