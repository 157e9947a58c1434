import { indent } from '../describe.ts';
import { paintDiff } from '../plain/parts.ts';
import type { Palette } from '../terminal/palette.ts';
import { captionOf, describeHosts, type Detail, type Entry, type Review, type Tone } from './model.ts';
import { MOST_HOST_NAMES, READABLE, shortened } from './shorten.ts';

/** What hosts wrote is indented further than any heading, so it cannot pass for one. */
export function reviewText(whole: Review, palette: Palette, full: boolean): string {
  const { title, about, sections, notes, verdict, tone, totals } = full ? whole : shortened(whole, READABLE);
  const mostNames = full ? Infinity : MOST_HOST_NAMES;
  const blocks = [
    [palette.strong(title), ...about.map((line) => palette.faint(line))].join('\n'),
    ...sections.map((section) => {
      const entries = section.entries.map((entry) => entryText(entry, section.tone, palette, mostNames));
      return `${palette.strong(section.title)}\n${indent(entries.join('\n'), 2)}`;
    }),
    ...(notes.length > 0 ? [notes.join('\n')] : []),
    [palette.strong(palette[tone](verdict)), ...totals].join('\n'),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function entryText(entry: Entry, tone: Tone, palette: Palette, mostNames: number): string {
  const { heading, place, hosts, remarks, details } = entry;
  const names = hosts.length > 0 ? `  ${palette.note(`on ${describeHosts(hosts, mostNames)}`)}` : '';
  const lines = [
    ...remarks.map((remark) => palette.faint(remark)),
    ...details.flatMap((one, index) => linesOf(one, details[index - 1], palette)),
  ];
  const head = `${palette[tone](heading)}${place ? ` ${palette.faint(`(${place})`)}` : ''}${names}`;
  return [head, ...lines.map((line) => indent(line, 2))].join('\n');
}

function linesOf(detail: Detail, previous: Detail | undefined, palette: Palette): string[] {
  const { text, hunks } = detail;
  const caption = captionOf(detail, previous);
  const body = [text, hunks && paintDiff(hunks, palette)].flatMap((part) => (part ? indent(part, 2) : []));
  return caption ? [palette.faint(caption), ...body] : body;
}
