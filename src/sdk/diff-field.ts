// A result's `diff`: a dict with `before` and `after`, or a list of them. Sides that are text may be whole files.
import { Dict, type Value } from '../values/value.ts';
import { toValue, type Fields } from './data.ts';
import type { Difference, Outcome } from './module.ts';

const HIDDEN = "the text is hidden by 'no_log: true'\n";

/** The field as the module shapes it, if it has one. */
export function diffField(outcome: Outcome, asked: boolean, hidden: boolean): Value | undefined {
  const made = outcome.diff?.(asked);
  if (made === undefined) return undefined;
  const diff = toValue(made);
  return hidden ? replaceTexts(diff, (differ) => ({ before: '', after: differ ? HIDDEN : '' })) : diff;
}

/** For a planned module that does not shape its own. As in Ansible, there is none unless diffs are on. */
export function defaultDiff(differences: readonly Difference[] = []): Outcome['diff'] {
  if (differences.length === 0) return undefined;
  return (asked) => {
    if (!asked) return undefined;
    return differences.length === 1 ? asAnsibleDiff(differences[0]!) : differences.map(asAnsibleDiff);
  };
}

export function asAnsibleDiff({ subject, before, after, note }: Difference): Fields {
  return note === undefined
    ? { before_header: subject, after_header: subject, before: before ?? '', after: after ?? '' }
    : { after_header: subject, prepared: note };
}

/** A copy in which each pair of texts gives way to other fields. Two empty texts stay. */
export function replaceTexts(diff: Value, replacement: (differ: boolean) => Record<string, Value>): Value {
  if (Array.isArray(diff)) return diff.map((entry) => replaceTexts(entry, replacement));
  if (!(diff instanceof Dict)) return diff;
  const [before, after] = [diff.get('before'), diff.get('after')];
  if (![before, after].some((side) => typeof side === 'string' && side !== '')) return diff;
  const others = diff.entries().filter(([key]) => key !== 'before' && key !== 'after');
  return new Dict([...Dict.of(replacement(before !== after)), ...others]);
}
