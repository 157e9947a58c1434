// Unified diffs with their secrets masked. They are compared first, so a secret that changed still shows as a changed line.
import { hunkHeader, hunksBetween } from '../../text/hunks.ts';
import { MASK } from '../../values/secret-set.ts';
import type { StructuredPatchHunk } from 'diff';
import { type Masker } from './masker.ts';
import { maskReplaced } from './replaced.ts';

/** Finding the shortest diff takes quadratic time. Past this many changed lines, all lines are shown as replaced. */
const MOST_EDITS = 1500;
const NO_NEWLINE = '\\ No newline at end of file';

export function maskedHunks(before: string, after: string, masker: Masker, context: number): string[] {
  const [oldLines, newLines] = [masker.maskByLine(before).split('\n'), masker.maskByLine(after).split('\n')];
  const lines = compare(before, after, context).flatMap((hunk) => drawHunk(hunk, oldLines, newLines));
  return masker.generation === 0 ? lines : maskReplaced(lines);
}

/** The old text and the new, each masked as it would be in their diff. */
export function maskedSides(before: string, after: string, masker: Masker): [before: string, after: string] {
  if (before === after || !masker.mask(after).includes(MASK)) return [masker.mask(before), masker.mask(after)];
  const lines = maskedHunks(before, after, masker, Infinity);
  const side = (mark: string, text: string): string => {
    const own = lines.filter((line) => line.startsWith(' ') || line.startsWith(mark));
    return own.map((line) => line.slice(1)).join('\n') + (text.endsWith('\n') ? '\n' : '');
  };
  return [side('-', before), side('+', after)];
}

/** A diff that a module has drawn itself. */
export function maskedNote(note: string, masker: Masker): string {
  if (masker.generation === 0) return note;
  return maskReplaced(masker.maskByLine(note).split('\n')).join('\n');
}

function compare(before: string, after: string, context: number): StructuredPatchHunk[] {
  const hunks = hunksBetween(before, after, context, MOST_EDITS);
  if (hunks) return hunks;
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
  return [hunkHeader(hunk), ...lines];
}
