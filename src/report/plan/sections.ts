// Sorts a plan's results into the sections of its review.
import { groupBy } from '../../values/group-by.ts';
import { remember } from '../../values/remember.ts';
import { describeResult, describeShown } from '../describe.ts';
import { EntryList, type Subject } from '../review/entries.ts';
import { describeResource, type Detail, type Section, type Tone } from '../review/model.ts';
import { isFailure, type HostResult, type Result, type Task } from '../safe/events.ts';
import type { SafeChange } from '../safe/prediction.ts';
import { describeLine, type SafeProblem } from '../safe/problem.ts';
import { harmlessLine } from '../terminal/harmless.ts';

const SECTIONS = {
  failures: ['Failures', 'failed'],
  changes: ['Changes', 'changed'],
  commands: ['Commands', 'changed'],
  handlers: ['Handlers', 'changed'],
  unknown: ['Not previewed', 'unknown'],
  excused: ['Failures that are ignored or rescued', 'ok'],
  queries: ['Commands that report no change', 'ok'],
} as const satisfies Record<string, readonly [string, Tone]>;

export type SectionName = keyof typeof SECTIONS;

export interface PlanSection extends Section {
  readonly name: SectionName;
}

export class PlanSections {
  /** A command or another opaque step is not run, so later reads may be wrong. */
  assumes = false;
  /** A task that may change something waits on a command that `--probe` could run. */
  wouldGainByProbing = false;
  private readonly queries = new Set<string>();
  /** The keys of the unknown tasks that cannot change anything, such as a `debug` of a command's output. */
  readonly harmless = new Set<string>();
  /** By the name of an unknown task, the first in the chain of those that it waits on. */
  private readonly causes = new Map<string, string>();
  /** By section, and then by the task that its entries wait on. */
  private readonly lists = new Map<SectionName, Map<string, EntryList>>();
  private readonly unplanned: SafeProblem[] = [];

  constructor(private readonly exact: boolean) {}

  /** Takes a task's result on one host, with those of its items. */
  add(whole: HostResult, items: readonly Result[]): void {
    const isToldByItems = whole.looped && (!isFailure(whole.status) || items.some(({ status }) => isFailure(status)));
    for (const result of isToldByItems ? items : [...items, whole]) {
      if (isFailure(result.status)) this.addFailure(result, whole.ignored || whole.rescued);
      else if (result.status !== 'skipped') this.addStep(result);
    }
  }

  addUnplannedPlay(problem: SafeProblem): void {
    this.unplanned.push(problem);
  }

  sections(): PlanSection[] {
    const plays = this.unplanned.map(({ place, message }) => ({
      heading: 'play',
      place: describeLine(place),
      hosts: [],
      remarks: [],
      details: [{ text: message }],
    }));
    return (Object.keys(SECTIONS) as SectionName[]).flatMap((name) => {
      const [title, tone] = SECTIONS[name];
      const own = Array.from(this.lists.get(name) ?? [], ([task, list]) => ({
        title: task === '' ? title : `${title} until "${task}" has run`,
        name,
        tone,
        entries: list.entries(),
      }));
      return name === 'unknown' && plays.length > 0
        ? [{ title: 'Plays not previewed', name, tone, entries: plays }, ...own]
        : own;
    });
  }

  private addFailure(result: Result, isExcused: boolean): void {
    const { shown, problem, status, task } = result;
    const message = (shown ? describeShown(shown) : describeResult(result.result())) || problem?.message;
    const text = [message, problem?.hint && `hint: ${problem.hint}`].filter(Boolean).join('\n');
    const subject = { ...subjectOf(task), place: describeLine(problem?.place ?? task.place) };
    const remark = status === 'unreachable' ? status : undefined;
    this.addToTask(isExcused ? 'excused' : 'failures', result, [{ title: titleOf(result), remark, text }], '', subject);
  }

  private addStep(result: Result): void {
    const { task, status, prediction, diff } = result;
    const { unknown, inexact, command, mayChange } = prediction ?? {};
    const changes = byResource(prediction?.changes() ?? []);
    const isQuiet = changes.length === 0 && command === undefined;
    if (isQuiet && status === 'ok') return;
    const cause = unknown?.waitsOn && (this.causes.get(unknown.waitsOn) ?? unknown.waitsOn);
    if (cause) this.causes.set(harmlessLine(task.name), cause);
    if (isQuiet && unknown && !mayChange) return void this.harmless.add(task.key);
    if (command !== undefined && status !== 'ok') this.assumes = true;
    if (command !== undefined && status === 'ok') this.queries.add(harmlessLine(task.name));
    if (cause && mayChange && this.queries.has(cause)) this.wouldGainByProbing = true;
    const title = titleOf(result);
    const remark = unknown
      ? `${task.handler ? 'unknown: ' : ''}${unknown.reason}`
      : inexact && `may differ: ${inexact.reason}`;
    if (!unknown && !task.handler && changes.length > 0) {
      for (const change of changes) this.addChange(result, change, remark);
      if (command === undefined) return;
    }
    const own = isQuiet
      ? { title, remark, text: diff === '' ? silenceOf(result) : undefined, hunks: diff.trimEnd() }
      : { title, remark, text: command && `$ ${command.replaceAll('\n', '\n  ')}` };
    const effects = changes.map((change) => ({ title: describeResource(change.resource), ...bodyOf(change) }));
    if (task.handler) this.addToTask('handlers', result, [own, ...effects]);
    else if (unknown) this.addToTask('unknown', result, [own, ...effects], cause);
    else this.addToTask(command === undefined ? 'changes' : status === 'ok' ? 'queries' : 'commands', result, [own]);
  }

  private addChange({ task, host, delegate }: Result, change: SafeChange, remark: string | undefined): void {
    const where = delegate === undefined || delegate === host ? '' : ` of ${delegate}`;
    const heading = describeResource(change.resource) + where;
    const detail = { title: harmlessLine(task.name), place: describeLine(task.place), remark, ...bodyOf(change) };
    this.listOf('changes').add(host, { heading, rank: task.id, series: task.key }, detail);
  }

  private addToTask(
    name: SectionName,
    { host, task }: Result,
    details: readonly Detail[],
    waitsOn = '',
    subject = subjectOf(task),
  ): void {
    const list = this.listOf(name, waitsOn);
    for (const detail of details) list.add(host, subject, detail);
  }

  private listOf(name: SectionName, waitsOn = ''): EntryList {
    const lists = remember(this.lists, name, () => new Map());
    return remember(lists, waitsOn, () => new EntryList(this.exact));
  }
}

function subjectOf({ name, place, id }: Task): Subject {
  return { heading: harmlessLine(name), place: describeLine(place), rank: id };
}

/** One step may make several changes to a resource, such as enabling and starting a service. */
function byResource(changes: readonly SafeChange[]): SafeChange[] {
  return Array.from(groupBy(changes, ({ resource }) => resource).values(), (own) => ({
    ...own.at(-1)!,
    lines: own.flatMap(({ lines }) => lines),
    hunks: own.flatMap(({ hunks }) => hunks || []).join('\n'),
  }));
}

function titleOf(result: Result): string | undefined {
  const { delegate, host } = result;
  const parts = [
    result.type === 'item-result' && `item ${harmlessLine(result.label)}`,
    delegate !== undefined && delegate !== host && `delegated to ${delegate}`,
  ];
  return parts.filter(Boolean).join(', ') || undefined;
}

function bodyOf({ kind, lines, hunks }: SafeChange): Pick<Detail, 'text' | 'hunks'> {
  // The diff of a file that is removed looks like that of one that is emptied.
  const text = kind === 'file.remove' && lines.length === 0 ? 'removed' : lines.join('\n');
  return { text: text || (hunks ? undefined : '(no diff to show)'), hunks };
}

function silenceOf({ status, result }: Result): string | undefined {
  if (status !== 'changed') return undefined;
  return result().has('censored') ? 'no_log hides what it does' : 'it reports a change, and does not say which';
}
