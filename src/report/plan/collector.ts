// Makes the review of a plan from its events.
import type { RunInfo } from '../../engine/events.ts';
import { groupBy } from '../../values/group-by.ts';
import { remember } from '../../values/remember.ts';
import { legendOf } from '../review/entries.ts';
import { describeHosts, subjectKey, type Review, type Tone } from '../review/model.ts';
import { MOST_HOST_NAMES } from '../review/shorten.ts';
import { isFailure, type HostResult, type ItemResult, type Listener, type SafeEvent } from '../safe/events.ts';
import type { SafeProblem } from '../safe/problem.ts';
import { clip } from '../terminal/width.ts';
import { plural } from '../wording.ts';
import { PlanSections, type SectionName } from './sections.ts';

/** Gravest first. */
const STANDINGS = {
  unreachable: 'Unreachable',
  failed: 'Would fail',
  changed: 'Would change',
  due: 'Handlers due',
  unknown: 'May change',
  ok: 'Unchanged',
} as const;
type Standing = keyof typeof STANDINGS;
const ORDER = Object.keys(STANDINGS) as Standing[];

const ASSUMPTION = 'Commands are not run for a plan. What is read after a command assumes that it touched nothing.';

const PROBING = 'With --probe, commands that have changed_when: false are run, and more may be previewed.';

export class PlanCollector implements Listener {
  start: RunInfo | undefined;
  private readonly sorted: PlanSections;
  private readonly standings = new Map<string, Standing>();
  /** By task and host. Only the task's own result says whether an item's failure is ignored. */
  private readonly items = new Map<string, ItemResult[]>();
  private readonly due: SafeProblem[] = [];
  private ending: string | undefined = 'it was cut short';

  constructor(
    exact: boolean,
    private readonly probes = false,
  ) {
    this.sorted = new PlanSections(exact);
  }

  handle(event: SafeEvent): void {
    if (event.type === 'run-start') {
      this.start = event;
      for (const host of event.handlersDue ?? []) this.standings.set(host, 'due');
    } else if (event.type === 'play-start')
      for (const host of event.hosts) remember(this.standings, host, (): Standing => 'ok');
    else if (event.type === 'item-result') remember(this.items, `${event.task.id} ${event.host}`, () => []).push(event);
    else if (event.type === 'host-result') this.addResult(event);
    else if (event.type === 'run-end') this.ending = event.interrupted ? 'it was interrupted' : undefined;
    else if (event.type === 'error') this.ending = clip(event.problem.message.split('\n', 1)[0]!, 200);
    else if (event.type === 'warning' && event.problem.code === 'play-not-planned')
      this.sorted.addUnplannedPlay(event.problem);
    else if (event.type === 'warning' && event.problem.code === 'handlers-due') this.due.push(event.problem);
  }

  hostsThatChange(): string[] {
    return [...this.standings].filter(([, standing]) => standing === 'changed').map(([host]) => host);
  }

  review(about: readonly string[], findings: readonly string[]): Review {
    const { sorted, standings } = this;
    const sections = sorted.sections();
    const count = (wanted: SectionName): number =>
      new Set(sections.flatMap(({ name, entries }) => (name === wanted ? entries.map(subjectKey) : []))).size;
    const byStanding = groupBy(standings.keys(), (host) => standings.get(host)!);
    const totals = ORDER.filter((standing) => byStanding.has(standing) && (standing !== 'ok' || !this.ending)).map(
      (standing) => `${STANDINGS[standing]}: ${describeHosts(byStanding.get(standing)!, MOST_HOST_NAMES)}`,
    );
    const { size: harmless } = sorted.harmless;
    const notes = [
      ...legendOf(sections),
      ...this.due.map(({ message, hint }) => `Not in this plan: ${message}. ${hint}`),
      ...(harmless > 0 ? [`Also unknown, but unable to change anything: ${plural(harmless, 'task')}.`] : []),
      ...(count('failures') > 0 ? ['A host is not planned beyond its failure.'] : []),
      ...(sorted.assumes ? [ASSUMPTION] : []),
      ...(sorted.wouldGainByProbing && !this.probes ? [PROBING] : []),
      ...findings,
    ];
    const title = this.start
      ? `Plan of ${this.start.playbooks.join(', ')} for ${plural(standings.size, 'host')}`
      : 'Plan';
    return { title, about, sections, notes, ...this.verdict(count), totals };
  }

  private addResult(event: HostResult): void {
    const { task, host, status, prediction, ignored, rescued } = event;
    const key = `${task.id} ${host}`;
    this.sorted.add(event, this.items.get(key) ?? []);
    this.items.delete(key);
    const isMoot = isFailure(status) ? ignored || rescued : status === 'unknown' && !prediction?.mayChange;
    const standing = isMoot || status === 'skipped' ? 'ok' : status;
    if (ORDER.indexOf(standing) <= ORDER.indexOf(this.standings.get(host) ?? 'ok')) this.standings.set(host, standing);
  }

  private verdict(count: (name: SectionName) => number): { verdict: string; tone: Tone } {
    const { ending } = this;
    const parts = (
      [
        ['failures', 'task', 'would fail'],
        ['changes', 'resource', 'to change'],
        ['commands', 'command', 'to run'],
        ['handlers', 'handler', 'notified'],
        ['unknown', 'task', 'not previewed'],
      ] as const
    ).flatMap(([name, noun, verb]) => (count(name) > 0 ? `${plural(count(name), noun)} ${verb}` : []));
    const due = this.start?.handlersDue?.length;
    if (due) parts.push(`${plural(due, 'host')} with handlers still due`);
    if (ending !== undefined) return { verdict: `This plan is not complete: ${ending}.`, tone: 'failed' };
    if (this.standings.size === 0 && parts.length === 0) return { verdict: 'No hosts matched.', tone: 'unknown' };
    if (parts.length === 0) return { verdict: 'Nothing to change.', tone: 'ok' };
    return { verdict: `${parts.join(', ')}.`, tone: count('failures') > 0 ? 'failed' : 'changed' };
  }
}
