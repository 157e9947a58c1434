// Cuts a review down to what can be read in a minute. Wherever something is left out, it says how much.
import { groupBy } from '../../values/group-by.ts';
import { clip } from '../terminal/width.ts';
import { plural } from '../wording.ts';
import { subjectKey, type Detail, type Entry, type Review } from './model.ts';

export interface Limits {
  /** Of one diff or text. */
  readonly lines: number;
  /** The lines of one entry or series, after which the rest is only named. */
  readonly together: number;
  /** Entries of one subject and the same tasks, each for other hosts. */
  readonly variants: number;
}

export const READABLE: Limits = { lines: 20, together: 40, variants: 4 };
export const MOST_HOST_NAMES = 8;
const WIDEST_LINE = 300;
const SHORTENED = 'This is shortened. --full shows all of it, and so does --output html.';

export function shortened(review: Review, limits: Limits): Review {
  const sections = review.sections.map((section) => ({
    ...section,
    entries: fewerInSeries(
      fewerVariants(section.entries, limits).map((entry) => shortEntry(entry, limits)),
      limits,
    ),
  }));
  const isWhole = JSON.stringify(sections) === JSON.stringify(review.sections);
  return isWhole ? review : { ...review, sections, notes: [...review.notes, SHORTENED] };
}

function fewerVariants(entries: readonly Entry[], { variants }: Limits): Entry[] {
  // What other tasks do to a resource, such as another tier's packages, is no mere version of the same.
  const keyOf = (entry: Entry): string => subjectKey(entry) + entry.details.map(({ place }) => place).join();
  return [...groupBy(entries, keyOf).values()].flatMap((own) => {
    if (own.length <= variants) return own;
    const rest = own.slice(variants - 1);
    const remarks = [`${plural(rest.length, 'other version')}, not shown`];
    return [...own.slice(0, variants - 1), { ...rest[0]!, hosts: hostsOf(rest), remarks, details: [] }];
  });
}

function fewerInSeries(entries: readonly Entry[], limits: Limits): Entry[] {
  const replacements = new Map<Entry, Entry[]>();
  for (const [series, own] of groupBy(entries, (entry) => entry.series ?? '')) {
    const subjects = [...groupBy(own, ({ heading }) => heading)];
    const parts = subjects.map(([, variants]) => variants.flatMap(({ details }) => details));
    if (series === '' || countThatFit(parts, limits.together) === parts.length) continue;
    // A few are enough to show what the rest of a tree is like.
    const rest = subjects.slice(countThatFit(parts, limits.together / 4));
    const hidden = rest.flatMap(([, variants]) => variants);
    for (const entry of hidden) replacements.set(entry, []);
    const { title, place } = hidden[0]!.details[0] ?? {};
    const names = rest.map(([heading]) => heading);
    const details = [{ title, place, text: listOf(names, limits) }];
    replacements.set(hidden[0]!, [
      { heading: `and ${plural(rest.length, 'more resource')}`, hosts: hostsOf(hidden), remarks: [], details },
    ]);
  }
  return entries.flatMap((entry) => replacements.get(entry) ?? entry);
}

function hostsOf(entries: readonly Entry[]): string[] {
  return [...new Set(entries.flatMap(({ hosts }) => hosts))];
}

function shortEntry(entry: Entry, limits: Limits): Entry {
  const details: Detail[] = entry.details.map((detail) => ({
    ...detail,
    title: detail.title && clip(detail.title, WIDEST_LINE),
    remark: detail.remark && clip(detail.remark, WIDEST_LINE),
    text: detail.text && shortText(detail.text, limits.lines, countLines),
    hunks: detail.hunks && shortText(detail.hunks, limits.lines, countChanges),
  }));
  const parts = details.map((detail) => [detail]);
  const rest = details.splice(countThatFit(parts, limits.together));
  const names = [...new Set(rest.flatMap(({ title }) => title ?? []))];
  if (rest.length > 0) details.push({ title: `and ${rest.length} more`, text: listOf(names, limits) });
  return { ...entry, details };
}

/** Naming a last one would save little, so that is shown too. */
function countThatFit(parts: readonly (readonly Detail[])[], most: number): number {
  let lines = 0;
  for (const [index, details] of parts.entries()) {
    if (lines >= most && index < parts.length - 1) return index;
    for (const { text, hunks } of details) lines += 1 + [text, hunks].filter(Boolean).join('\n').split('\n').length;
  }
  return parts.length;
}

function listOf(names: readonly string[], { lines }: Limits): string {
  return shortText(names.join('\n'), lines / 2, ({ length }) => `${length} more`);
}

function shortText(text: string, most: number, describe: (rest: readonly string[]) => string): string {
  const lines = text.split('\n');
  const kept = lines.length > most + 1 ? lines.slice(0, Math.ceil(most * 0.6)) : lines;
  const rest = lines.slice(kept.length);
  const ending = rest.length > 0 ? [`… ${describe(rest)}`] : [];
  return [...kept.map((line) => clip(line, WIDEST_LINE)), ...ending].join('\n');
}

function countLines(lines: readonly string[]): string {
  return plural(lines.length, 'more line');
}

function countChanges(lines: readonly string[]): string {
  const count = (mark: string): number => lines.filter((line) => line.startsWith(mark)).length;
  return `${countLines(lines)} (${count('+')} added, ${count('-')} removed)`;
}
