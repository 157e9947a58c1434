import { createRequire } from 'node:module';
import type { StructuredPatchHunk } from 'diff';
import type { Diff } from '../../engine/events.ts';
import { Dict, type Value } from '../../values/value.ts';
import { printJson } from '../print-json.ts';
import { harmless, harmlessLine, harmlessOutput } from '../terminal/harmless.ts';
import { Masker } from './masker.ts';
import { safeValue } from './values.ts';

/** Finding the shortest diff takes quadratic time. Past this many changed lines, all lines are shown as replaced. */
const MOST_EDITS = 1500;
const NO_NEWLINE = '\\ No newline at end of file';

/** Writes unified diffs. It compares before it masks, so a secret that changed still shows as a changed line. */
export class DiffWriter {
  private readonly unmasked = new Masker();
  /** Most hosts make the same change. */
  private last: { before: string; after: string; generation: number; hunks: string } | undefined;

  constructor(
    private readonly masker: Masker,
    private readonly context: number,
  ) {}

  /** Whole lines, or nothing if there is no difference to show. */
  write({ subject, before, after, note }: Diff): string {
    if (note !== undefined) return note === '' ? '' : harmlessOutput(this.masker.mask(note)).replace(/\n?$/, '\n');
    const hunks = this.hunks(this.textOf(before), this.textOf(after));
    const title = subject === '' ? '' : `: ${harmlessLine(this.masker.mask(subject))}`;
    return hunks === '' ? '' : `--- before${title}\n+++ after${title}\n${hunks}\n`;
  }

  private textOf(side: Value | undefined): string {
    const plain = safeValue(side ?? '', this.unmasked);
    if (typeof plain === 'string') return plain;
    return `${printJson(plain, plain instanceof Dict || Array.isArray(plain))}\n`;
  }

  private hunks(before: string, after: string): string {
    if (before === after) return '';
    const { last, masker } = this;
    if (last?.before === before && last.after === after && last.generation === masker.generation) return last.hunks;
    const [oldLines, newLines] = [masker.maskByLine(before).split('\n'), masker.maskByLine(after).split('\n')];
    const lines = compare(before, after, this.context).flatMap((hunk) => drawHunk(hunk, oldLines, newLines));
    this.last = { before, after, generation: masker.generation, hunks: harmless(`${lines.join('\n')}\n`) };
    return this.last.hunks;
  }
}

function compare(before: string, after: string, context: number): StructuredPatchHunk[] {
  const { structuredPatch } = createRequire(import.meta.url)('diff') as typeof import('diff');
  const patch = structuredPatch('', '', before, after, '', '', { context, maxEditLength: MOST_EDITS });
  if (patch) return patch.hunks;
  const [removed, added] = [allLines('-', before), allLines('+', after)];
  const count = (lines: string[]): number => lines.length - Number(lines.at(-1) === NO_NEWLINE);
  return [{ oldStart: 1, oldLines: count(removed), newStart: 1, newLines: count(added), lines: removed.concat(added) }];
}

function allLines(mark: string, text: string): string[] {
  const lines = text.split('\n').map((line) => mark + line);
  return lines.at(-1) === mark ? lines.slice(0, -1) : [...lines, NO_NEWLINE];
}

/** Draws a hunk with the masked lines in place of those that were compared. */
function drawHunk(hunk: StructuredPatchHunk, oldLines: string[], newLines: string[]): string[] {
  let [oldAt, newAt] = [hunk.oldStart - 1, hunk.newStart - 1];
  const lines = hunk.lines.map((line) => {
    if (line.startsWith('-')) return `-${oldLines[oldAt++]}`;
    if (line.startsWith('+')) return `+${newLines[newAt++]}`;
    if (!line.startsWith(' ')) return NO_NEWLINE;
    // A line may be part of a secret on one side only.
    const [one, other] = [oldLines[oldAt++], newLines[newAt++]];
    return ` ${one === line.slice(1) ? other : one}`;
  });
  return [`@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`, ...lines];
}

function range(start: number, length: number): string {
  return length === 1 ? String(start) : `${length === 0 ? start - 1 : start},${length}`;
}
