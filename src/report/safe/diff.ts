import type { Diff } from '../../engine/events.ts';
import { Dict, type Value } from '../../values/value.ts';
import { printJson } from '../print-json.ts';
import { harmless, harmlessLine, harmlessOutput } from '../terminal/harmless.ts';
import { maskedHunks, maskedNote } from './hunks.ts';
import { Masker } from './masker.ts';
import { safeValue } from './values.ts';

const UNMASKED = new Masker();

/** Writes a result's diffs as text. */
export class DiffWriter {
  /** Most hosts make the same change. */
  private last: { before: string; after: string; masker: Masker; generation: number; hunks: string } | undefined;

  constructor(private readonly context: number) {}

  /** Whole lines, or nothing if there is no difference to show. */
  write({ subject, before, after, note }: Diff, masker: Masker): string {
    if (note !== undefined) return note === '' ? '' : harmlessOutput(maskedNote(note, masker)).replace(/\n?$/, '\n');
    const hunks = this.hunks(textOf(before), textOf(after), masker);
    const title = subject === '' ? '' : `: ${harmlessLine(masker.mask(subject))}`;
    return hunks === '' ? '' : `--- before${title}\n+++ after${title}\n${hunks}\n`;
  }

  private hunks(before: string, after: string, masker: Masker): string {
    if (before === after) return '';
    const last = this.last;
    const { generation } = masker;
    if (last?.before === before && last.after === after && last.masker.isLike(masker) && last.generation === generation)
      return last.hunks;
    const hunks = harmless(`${maskedHunks(before, after, masker, this.context).join('\n')}\n`);
    this.last = { before, after, masker, generation, hunks };
    return hunks;
  }
}

function textOf(side: Value | undefined): string {
  const plain = safeValue(side ?? '', UNMASKED);
  if (typeof plain === 'string') return plain;
  return `${printJson(plain, plain instanceof Dict || Array.isArray(plain))}\n`;
}
