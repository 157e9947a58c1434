// A list of changes for a person to approve. `terminal.ts`, `markdown.ts` and `page.ts` each draw it. Its text has passed the gate.
import { foldHosts } from '../wording.ts';

export type Tone = 'ok' | 'changed' | 'unknown' | 'failed';

/** What one task, or one item of its loop, does to an entry's subject. */
export interface Detail {
  /** The task or item, unless the entry's heading says it. */
  readonly title?: string | undefined;
  /** `file:line` */
  readonly place?: string | undefined;
  /** Such as why it is not certain. */
  readonly remark?: string | undefined;
  /** Changed properties, a command or a message. */
  readonly text?: string | undefined;
  /** The hunks of a unified diff. */
  readonly hunks?: string | undefined;
}

/** One resource or task, on the hosts where the same happens to it. */
export interface Entry {
  readonly heading: string;
  readonly place?: string | undefined;
  readonly hosts: readonly string[];
  readonly remarks: readonly string[];
  readonly details: readonly Detail[];
  /** Its hosts differ only in their own names, which are replaced. */
  readonly namesHosts?: boolean | undefined;
  /** Entries of one series, such as the files of a tree, are cut short together. */
  readonly series?: string | undefined;
}

export interface Section {
  readonly title: string;
  readonly tone: Tone;
  readonly entries: readonly Entry[];
}

export interface Review {
  readonly title: string;
  /** Such as the command and the commit. */
  readonly about: readonly string[];
  readonly sections: readonly Section[];
  /** Sentences that hold for the whole. */
  readonly notes: readonly string[];
  /** The outcome in one sentence. */
  readonly verdict: string;
  readonly tone: Tone;
  readonly totals: readonly string[];
}

/** `web[01:40] (40 hosts)`. Past `most` names and ranges, the rest are only counted. */
export function describeHosts(hosts: readonly string[], most = Infinity): string {
  const names = foldHosts(hosts).split(', ');
  const list = names.length > most ? `${names.slice(0, most).join(', ')}, …` : names.join(', ');
  return hosts.length > 3 ? `${list} (${hosts.length} hosts)` : list;
}

/** `file:/etc/motd` as `file /etc/motd`. */
export function describeResource(resource: string): string {
  return resource.replace(/^([\w-]+):(?!\/\/)/, '$1 ');
}

/** The same for the entries of one resource or task. */
export function subjectKey({ heading, place }: Pick<Entry, 'heading' | 'place'>): string {
  return `${heading}\0${place}`;
}

/** The line above a detail's text. The items of a loop that edit one file stand under one. */
export function captionOf(detail: Detail, previous?: Detail): string {
  const caption = spellCaption(detail);
  return detail.hunks && !detail.text && previous && spellCaption(previous) === caption ? '' : caption;
}

function spellCaption({ title, place, remark }: Detail): string {
  return [title, place && `(${place})`, remark && (title || place ? `- ${remark}` : remark)].filter(Boolean).join(' ');
}
