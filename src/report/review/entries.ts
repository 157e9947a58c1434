// Gathers what happens on each host, and puts the hosts together on which the same happens.
import { compareText } from '../../values/compare.ts';
import { groupBy } from '../../values/group-by.ts';
import { remember } from '../../values/remember.ts';
import { subjectKey, type Detail, type Entry, type Section } from './model.ts';

export interface Subject extends Pick<Entry, 'heading' | 'place' | 'series'> {
  /** Subjects are listed by this, and then as they came. */
  readonly rank: number;
}

interface Known {
  readonly id: number;
  readonly detail: Detail;
  /** Details that differ only in the lines around a change have the same. */
  readonly likeness: number;
}

interface Visit {
  readonly host: string;
  readonly subject: Subject;
  readonly known: Known[];
}

const HOST = '<host>';
const CONTEXT = /^[ @].*\n?/gm;

export class EntryList {
  /** Each different detail is kept once, however many hosts have it. */
  private readonly details = new Map<string, Known>();
  private readonly likenesses = new Map<string, number>();
  private readonly visits = new Map<string, Map<string, Visit>>();

  /** With `exact`, hosts share an entry only if the lines around their changes are the same too. */
  constructor(private readonly exact: boolean) {}

  add(host: string, subject: Subject, detail: Detail): void {
    const known = remember(this.details, JSON.stringify(detail), () => ({
      id: this.details.size,
      detail,
      likeness: remember(this.likenesses, this.essenceOf(detail), () => this.likenesses.size),
    }));
    const own = remember(this.visits, host, () => new Map());
    remember(own, subjectKey(subject), () => ({ host, subject, known: [] })).known.push(known);
  }

  /** The entries of one subject follow one another, the commonest first. */
  entries(): Entry[] {
    const hosts = [...this.visits.keys()].sort(compareText);
    const visits = hosts.flatMap((host) => [...this.visits.get(host)!.values()]);
    visits.sort((one, other) => one.subject.rank - other.subject.rank);
    const alike = groupBy(
      visits,
      ({ subject, known }) => `${subjectKey(subject)}\0${known.map((one) => one.likeness).join()}`,
    );
    const groups = groupBy(alike, ([key, group]) => (group.length > 1 ? key : this.keyWithoutHost(group[0]!)));
    const entries = Array.from(groups.values(), (parts) =>
      entryOf(
        parts.flatMap(([, group]) => group),
        parts.length > 1,
      ),
    );
    const bySubject = groupBy(entries, subjectKey).values();
    return [...bySubject].flatMap((own) => own.sort((one, other) => other.hosts.length - one.hosts.length));
  }

  private essenceOf(detail: Detail): string {
    return JSON.stringify({ ...detail, hunks: this.exact ? detail.hunks : detail.hunks?.replace(CONTEXT, '') });
  }

  private keyWithoutHost(visit: Visit): string {
    const { heading, details } = withoutHost(visit);
    return JSON.stringify([heading, visit.subject.place, details.map((detail) => this.essenceOf(detail))]);
  }
}

/** The note that a review needs if any entry has a host's name replaced. */
export function legendOf(sections: readonly Section[]): string[] {
  const isNeeded = sections.some(({ entries }) => entries.some(({ namesHosts }) => namesHosts));
  return isNeeded ? [`${HOST} stands for each host's own name.`] : [];
}

function entryOf(visits: readonly Visit[], namesHosts: boolean): Entry {
  const first = visits[0]!;
  const shown = namesHosts
    ? withoutHost(first)
    : { heading: first.subject.heading, details: first.known.map(({ detail }) => detail) };
  const hunksOf = (visit: Visit): string =>
    namesHosts
      ? JSON.stringify(withoutHost(visit).details.map(({ hunks }) => hunks))
      : visit.known.map(({ id }) => id).join();
  const hunks = hunksOf(first);
  const remarks = visits.some((visit) => hunksOf(visit) !== hunks)
    ? [`the unchanged lines are those of ${first.host}`]
    : [];
  const { place, series } = first.subject;
  return { ...shown, place, series, hosts: visits.map(({ host }) => host), remarks, namesHosts };
}

function withoutHost({ host, subject, known }: Visit): Pick<Entry, 'heading' | 'details'> {
  const hide = (text: string | undefined): string | undefined => text && replaceWord(text, host, HOST);
  const details = known.map(({ detail }) => ({
    ...detail,
    title: hide(detail.title),
    remark: hide(detail.remark),
    text: hide(detail.text),
    hunks: hide(detail.hunks),
  }));
  return { heading: hide(subject.heading)!, details };
}

function replaceWord(text: string, word: string, replacement: string): string {
  const isInWord = (at: number): boolean => /[a-z\d]/i.test(text[at] ?? '');
  return text.replaceAll(word, (_, at: number) =>
    isInWord(at - 1) || isInWord(at + word.length) ? word : replacement,
  );
}
