import type { Diff, PredictionInfo } from '../../engine/events.ts';
import { equals } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import type { Doubt } from '../../values/unknown.ts';
import { Dict, type Value } from '../../values/value.ts';
import { printJson } from '../print-json.ts';
import { harmlessLine, harmlessOutput } from '../terminal/harmless.ts';
import type { DiffWriter } from './diff.ts';
import type { Masker } from './masker.ts';
import { safeDict } from './values.ts';

export interface SafeDoubt {
  readonly reason: string;
  /** The name of a task. */
  readonly waitsOn?: string | undefined;
}

export interface SafeChange {
  readonly kind: string;
  readonly resource: string;
  /** Changed properties, such as `mode: 0644 → 0600`, and what modules say in place of a diff. */
  readonly lines: readonly string[];
  /** The hunks of a unified diff, with no header and no final newline. */
  readonly hunks: string;
}

export interface Prediction {
  readonly unknown: SafeDoubt | undefined;
  readonly inexact: SafeDoubt | undefined;
  readonly mayChange: boolean;
  readonly command: string | undefined;
  /** Comparing takes time, so it waits until someone asks. */
  readonly changes: () => SafeChange[];
}

export function safePrediction(info: PredictionInfo, masker: Masker, writer: DiffWriter): Prediction {
  const line = (text: string): string => harmlessLine(harmlessOutput(masker.mask(text)));
  const doubt = (one: Doubt | undefined): SafeDoubt | undefined =>
    one && { reason: line(one.reason), waitsOn: one.task && line(one.task) };
  return {
    unknown: doubt(info.doubt),
    inexact: doubt(info.inexact),
    mayChange: info.mayChange,
    // An escape sequence is spelt out and not dropped, since the host will get it.
    command: info.command && masker.mask(info.command).trimEnd().split('\n').map(harmlessLine).join('\n'),
    changes: () => info.changes.map((change) => safeChange(change, masker, writer)),
  };
}

function safeChange(
  { kind, resource, diffs }: PredictionInfo['changes'][number],
  masker: Masker,
  writer: DiffWriter,
): SafeChange {
  const [lines, hunks]: [string[], string[]] = [[], []];
  for (const diff of diffs) {
    const isOwn = diff.subject === diffs[0]!.subject;
    const prefix = isOwn ? '' : `${harmlessLine(masker.mask(diff.subject))}: `;
    const properties = diff.note === undefined ? changedProperties(diff, masker) : undefined;
    const text = properties ? '' : writer.write({ ...diff, subject: '' }, masker).replace(/\n+$/, '');
    if (properties?.length) lines.push(prefix + properties.join(', '));
    else if (text === '') continue;
    else if (diff.note !== undefined) lines.push(prefix + text);
    else hunks.push((prefix && `${prefix}\n`) + text.slice(text.indexOf('@@')));
  }
  return { kind, resource: harmlessLine(masker.mask(resource)), lines, hunks: hunks.join('\n') };
}

/** Undefined unless the sides are dicts. They are compared before they are masked, so that a changed secret shows. */
function changedProperties({ before, after }: Diff, masker: Masker): string[] | undefined {
  const [old, wanted] = [before ?? new Dict(), after ?? new Dict()];
  if (!(old instanceof Dict && wanted instanceof Dict)) return undefined;
  const names = [...new Set([...wanted.keys(), ...old.keys()])];
  return names
    .filter((name) => !equals(old.get(name) ?? null, wanted.get(name) ?? null))
    .map((name) => {
      const sides = safeDict(Dict.of({ before: old.get(name), after: wanted.get(name) ?? null }), masker);
      const from = (sides.get('before') ?? null) === null ? '' : `${printed(sides.get('before')!)} → `;
      return `${harmlessLine(masker.mask(toText(name)))}: ${from}${printed(sides.get('after')!)}`;
    });
}

function printed(value: Value): string {
  if (value === null) return '(none)';
  return typeof value === 'string' && /^[^\s,]+$/.test(value) ? harmlessLine(value) : printJson(value);
}
