// A review as a comment on a pull request. Any text of a host's or a playbook's is in a code span or a fence, where
// nothing is markup, a link or a mention.
import { plural } from '../wording.ts';
import { captionOf, describeHosts, type Entry, type Review } from './model.ts';
import { MOST_HOST_NAMES, READABLE, shortened, type Limits } from './shorten.ts';

/** GitHub takes 65,536 characters. The rest is for what a CI job puts around it. */
const MOST_BYTES = 60_000;
const ATTEMPTS: readonly Limits[] = [
  READABLE,
  { lines: 8, together: 12, variants: 3 },
  { lines: 1, together: 1, variants: 2 },
];
const LONGEST_SPAN = 500;
const MOST_NOTES = 12;

export function reviewMarkdown(review: Review, full: boolean): string {
  if (full) return documentOf(review, Infinity, Infinity);
  for (const limits of ATTEMPTS) {
    const text = documentOf(shortened(review, limits), MOST_HOST_NAMES, Infinity);
    if (Buffer.byteLength(text) <= MOST_BYTES) return text;
  }
  return documentOf(shortened(review, ATTEMPTS.at(-1)!), MOST_HOST_NAMES, MOST_BYTES);
}

function documentOf(review: Review, mostNames: number, mostBytes: number): string {
  const { title, about, sections, notes, verdict, totals } = review;
  const isCut = mostBytes !== Infinity;
  const code = (text: string): string => span(isCut ? text.slice(0, LONGEST_SPAN) : text);
  const lines = (all: readonly string[]): string =>
    fence((isCut ? all.slice(-MOST_NOTES).map((line) => line.slice(0, LONGEST_SPAN)) : all).join('\n'), 'text');
  const head = [
    `## ${prose(title)}`,
    `**${prose(verdict)}**`,
    ...(about.length > 0 ? [about.map(code).join(' · ')] : []),
  ];
  const tail = [...notes.slice(isCut ? -MOST_NOTES : 0).map(prose), '### Totals', lines([verdict, ...totals])];
  // Each section has a share of the room, so that a long one cannot crowd out those after it.
  let room = mostBytes - Buffer.byteLength([...head, ...tail].join('\n\n')) - 200;
  let lost = 0;
  const body = sections.flatMap((section, index) => {
    const blocks = section.entries.map((entry) => entryOf(entry, mostNames, code));
    blocks[0] = `### ${prose(section.title)}\n\n${blocks[0]}`;
    let share = room / Math.min(3, sections.length - index);
    const kept = blocks.filter((block) => (share -= Buffer.byteLength(block) + 2) >= 0);
    for (const block of kept) room -= Buffer.byteLength(block) + 2;
    lost += blocks.length - kept.length;
    return kept;
  });
  if (lost > 0) body.push(`**Too long for a comment: ${plural(lost, 'more item')} left out.**`);
  return `${[...head, ...body, ...tail].join('\n\n')}\n`;
}

function entryOf(entry: Entry, mostNames: number, code: (text: string) => string): string {
  const { heading, place, hosts, remarks, details } = entry;
  const names = hosts.length > 0 ? ` on ${code(describeHosts(hosts, mostNames))}` : '';
  const head = `**${code(heading)}**${place ? ` (${code(place)})` : ''}${names}`;
  const lines = [
    ...remarks.map((remark) => `# ${remark}`),
    ...details.flatMap((detail, index) => {
      const caption = captionOf(detail, details[index - 1]);
      // Indented, so that a line of a command is not coloured as one of a diff.
      return [caption && `# ${caption}`, detail.text?.replace(/^/gm, '  '), detail.hunks].filter(Boolean);
    }),
  ];
  return lines.length > 0 ? `${head}\n${fence(lines.join('\n'), 'diff')}` : head;
}

/** A sentence of runner's own. Whatever in it is quoted or is no plain word, such as a path, becomes code. */
function prose(text: string): string {
  const plain = /^\(?(?:[a-z\d]+(?:[-'][a-z\d]+)*|\d\d:\d\d:\d\d|--[a-z]+)\)?$/i;
  return text.replace(/\s+/g, ' ').replace(/(?:"[^"]*"|\S)+/g, (token) => {
    const word = token.replace(/(?<=.)[.,:;]$/, '');
    return plain.test(word) ? token : span(word) + token.slice(word.length);
  });
}

function span(text: string): string {
  const line = text.replaceAll('\n', ' ');
  const marks = '`'.repeat(longestRun(line) + 1);
  const gap = line === '' || line.includes('`') ? ' ' : '';
  return marks + gap + line + gap + marks;
}

function fence(text: string, language: string): string {
  const marks = '`'.repeat(Math.max(3, longestRun(text) + 1));
  return `${marks}${language}\n${text}\n${marks}`;
}

function longestRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}
