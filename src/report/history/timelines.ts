// One record, read into what each host did.
import { noCounts, type HostCounts, type Status } from '../../engine/events.ts';
import { remember } from '../../values/remember.ts';
import { describeResult, describeShown } from '../describe.ts';
import type { Entry, EntryProblem, ResultEntry } from '../formats/entries.ts';
import { isFailure } from '../safe/events.ts';
import type { GitState } from './git.ts';
import type { RunFinish, RunStart } from './runs.ts';

export type Ending = Status | 'ignored' | 'rescued' | 'unfinished';
type PlayStart = Extract<Entry, { event: 'play-start' }>;
type TaskStart = Extract<Entry, { event: 'task-start' }>;

export interface Note {
  readonly kind: 'failure' | 'diff' | 'shown';
  readonly label: string | undefined;
  readonly text: string;
}

/** One task on one host. */
export interface Cell {
  readonly task: TaskStart;
  readonly play: PlayStart;
  /** Which time this host is in this play: a playbook can be imported twice. */
  readonly round: number;
  ending: Ending;
  /** Check mode could not tell what it would do. */
  unpredicted?: boolean | undefined;
  /** A plan could not tell whether it would change anything. */
  mayChange?: boolean | undefined;
  /** The plan that was applied called it unknown. */
  unplanned?: boolean | undefined;
  /** What it changed, as far as the record names it. */
  resources?: string[];
  moreResources?: number;
  milliseconds: number;
  /** Since the run began. */
  ended: number;
  readonly notes: Note[];
}

export class Timelines {
  start: RunStart | undefined;
  end: RunFinish | undefined;
  error: EntryProblem | undefined;
  /** In milliseconds. */
  length = 0;
  readonly warnings: EntryProblem[] = [];
  readonly plays: PlayStart[] = [];
  readonly cells = new Map<string, Cell[]>();
  readonly recap = new Map<string, HostCounts>();
  private readonly rounds = new Map<string, number>();
  private readonly open = new Map<number, { task: TaskStart; cells: Map<string, Cell>; silent: Set<string> }>();

  constructor(
    entries: readonly Entry[],
    readonly git?: GitState,
  ) {
    for (const entry of entries) this.read(entry);
    for (const [id, { task, silent }] of this.open) {
      for (const host of task.hosts) if (!silent.has(host)) this.cellOf(id, host);
    }
    for (const [host, cells] of this.cells) {
      if (!this.recap.has(host)) this.recap.set(host, countEndings(cells));
    }
  }

  /** A name can be a template, and slices can run from different folders: what counts is the place in the project. */
  identityOf({ name, place }: PlayStart | TaskStart): string {
    if (!place) return name;
    const folder = `${this.start?.folder}/`;
    return `${place.path.startsWith(folder) ? place.path.slice(folder.length) : place.path}:${place.line}:${place.column}`;
  }

  private read(entry: Entry): void {
    if (this.start) this.length = Math.max(this.length, entry.time - this.start.time);
    switch (entry.event) {
      case 'run-start':
        return void (this.start = entry);
      case 'play-start':
        for (const key of entry.hosts.map((host) => `${this.identityOf(entry)}\0${host}`)) {
          this.rounds.set(key, (this.rounds.get(key) ?? -1) + 1);
        }
        return void this.plays.push(entry);
      case 'task-start':
        return void this.open.set(entry.task, { task: entry, cells: new Map(), silent: new Set() });
      case 'task-end':
        return void this.open.delete(entry.task);
      case 'item':
      case 'result':
        return this.addResult(entry);
      case 'warning':
        return void this.warnings.push(entry.problem);
      case 'error':
        return void (this.error = entry.problem);
      case 'recap':
        for (const { host, ...counts } of entry.hosts) this.recap.set(host, counts);
        return;
      case 'run-end':
        return void (this.end = entry);
    }
  }

  private addResult(entry: ResultEntry): void {
    const { task, host, status, label, diff, result, shown, problem } = entry;
    if (entry.silent) return void this.open.get(task)?.silent.add(host);
    const cell = this.cellOf(task, host);
    if (!cell) return;
    if (diff) cell.notes.push({ kind: 'diff', label, text: diff.trimEnd() });
    if (entry.resources) (cell.resources ??= []).push(...entry.resources);
    if (entry.moreResources) cell.moreResources = (cell.moreResources ?? 0) + entry.moreResources;
    const summedUp = entry.event === 'result' && cell.notes.some((note) => note.label !== undefined);
    if (isFailure(status) && !(summedUp && cell.notes.some(({ kind }) => kind === 'failure'))) {
      const text = (shown ? describeShown(shown) : result && describeResult(result)) || (problem?.message ?? status);
      cell.notes.push({ kind: 'failure', label, text: problem?.hint ? `${text}\nhint: ${problem.hint}` : text });
    } else if (shown && !summedUp) cell.notes.push({ kind: 'shown', label, text: describeShown(shown) });
    if (entry.event === 'item') return;
    cell.ending = endingOf(entry);
    cell.unpredicted = entry.unpredicted;
    cell.mayChange = entry.mayChange;
    cell.unplanned = entry.unplanned;
    cell.milliseconds = entry.milliseconds ?? 0;
    cell.ended = this.length;
  }

  private cellOf(id: number, host: string): Cell | undefined {
    const [turn, play] = [this.open.get(id), this.plays.at(-1)];
    if (!turn || !play || turn.cells.has(host)) return turn?.cells.get(host);
    const round = this.rounds.get(`${this.identityOf(play)}\0${host}`) ?? 0;
    const { task } = turn;
    const cell: Cell = { task, play, round, ending: 'unfinished', milliseconds: 0, ended: this.length, notes: [] };
    turn.cells.set(host, cell);
    remember(this.cells, host, () => []).push(cell);
    return cell;
  }
}

/** For a run that never reached its recap. */
function countEndings(cells: readonly Cell[]): HostCounts {
  const counts = noCounts();
  for (const { ending } of cells) countEnding(counts, ending);
  return counts;
}

export function countEnding(counts: HostCounts, ending: Ending): void {
  if (ending !== 'unfinished' && ending !== 'unknown') counts[ending]++;
  if (ending === 'changed' || ending === 'ignored') counts.ok++;
}

export function endingOf(result: {
  status: Status;
  ignored?: boolean | undefined;
  rescued?: boolean | undefined;
}): Ending {
  const excuse = result.ignored ? 'ignored' : result.rescued && 'rescued';
  return excuse && isFailure(result.status) ? excuse : result.status;
}
