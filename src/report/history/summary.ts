// Hosts by tasks, from one record or from a run's slices. It is built host by host, so slicing cannot change it.
import type { HostCounts } from '../../engine/events.ts';
import { compareText } from '../../values/compare.ts';
import { groupBy } from '../../values/group-by.ts';
import { remember } from '../../values/remember.ts';
import { describeResource } from '../review/model.ts';
import type { Cell, Ending, Note, Timelines } from './timelines.ts';

/** One task on all hosts, across `serial` batches and slices. */
export interface TaskSummary {
  readonly name: string;
  /** `file:line:column` */
  readonly place: string | undefined;
  /** In the order of the hosts' names. */
  readonly cells: Map<string, Cell>;
}

interface PlaySummary {
  readonly name: string;
  readonly steps: TaskSummary[];
}

export interface Summary {
  readonly runs: readonly Timelines[];
  /** In the order of the hosts' names. */
  readonly recap: ReadonlyMap<string, HostCounts>;
  readonly plays: readonly PlaySummary[];
}

interface PlayDraft extends PlaySummary {
  readonly byKey: Map<string, TaskSummary>;
  /** Where it comes among the plays: the least rank that any record gives it. */
  rank: number;
}

export function summaryOf(runs: readonly Timelines[]): Summary {
  const hosts = runs.flatMap((run) => Array.from(run.recap.keys(), (host) => ({ host, run })));
  hosts.sort((one, other) => compareText(one.host, other.host));
  const recap = new Map<string, HostCounts>();
  const plays = new Map<string, PlayDraft>();
  const ranks = new Map(runs.map((run) => [run, rankPlays(run)]));
  for (const { host, run } of hosts) {
    recap.set(host, sum(recap.get(host), run.recap.get(host)!));
    const visits = groupBy(run.cells.get(host) ?? [], ({ play, round }) => `${run.identityOf(play)} ${round}`);
    for (const [key, cells] of visits) {
      const { play: start } = cells[0]!;
      const play = remember(plays, key, () => ({ name: start.name, steps: [], byKey: new Map(), rank: Infinity }));
      play.rank = Math.min(play.rank, ranks.get(run)!.get(start.play)!);
      addHost(play, host, cells, run);
    }
  }
  const ordered = [...plays.values()].sort((one, other) => one.rank - other.rank);
  return { runs, recap, plays: ordered.map(({ name, steps }) => ({ name, steps })) };
}

/** A play's batches share its rank, since slices have different numbers of them. */
function rankPlays(run: Timelines): Map<number, number> {
  let [rank, previous] = [0, ''];
  return new Map(
    run.plays.map((play) => {
      if (run.identityOf(play) !== previous) [rank, previous] = [rank + 1, run.identityOf(play)];
      return [play.play, rank];
    }),
  );
}

/** A task that no earlier host ran goes just before the next one that some did. */
function addHost({ steps, byKey }: PlayDraft, host: string, cells: readonly Cell[], run: Timelines): void {
  const seen = new Map<string, number>();
  const fresh: TaskSummary[] = [];
  for (const cell of cells) {
    const { name, handler, place, action } = cell.task;
    const identity = run.identityOf(cell.task);
    const turn = (seen.get(identity) ?? 0) + 1;
    seen.set(identity, turn);
    const key = `${identity} ${action} ${turn}`;
    let step = byKey.get(key);
    if (!step) {
      step = { name: handler ? `handler: ${name}` : name, place: place && identity, cells: new Map() };
      byKey.set(key, step);
      fresh.push(step);
    } else if (fresh.length > 0) steps.splice(steps.indexOf(step), 0, ...fresh.splice(0));
    // Every slice can have its own `localhost`: a failure there must not be hidden by another's success.
    if (!step.cells.has(host) || cell.ending === 'failed' || cell.ending === 'unreachable') step.cells.set(host, cell);
  }
  for (const step of fresh) steps.push(step);
}

function sum(earlier: HostCounts | undefined, counts: HostCounts): HostCounts {
  const total = { ...counts };
  for (const name of Object.keys(earlier ?? {}) as (keyof HostCounts)[]) total[name] += earlier![name];
  return total;
}

/** Each different note of a step, with the hosts that have it. */
export function notesOf({ cells }: TaskSummary): { note: Note; ending: Ending; hosts: string[] }[] {
  const all = [...cells].flatMap(([host, { ending, notes }]) => notes.map((note) => ({ host, ending, note })));
  const groups = groupBy(all, ({ ending, note }) => [ending, note.kind, note.label, note.text].join('\0'));
  return Array.from(groups.values(), (group) => ({
    note: group[0]!.note,
    ending: group[0]!.ending,
    hosts: [...new Set(group.map(({ host }) => host))],
  }));
}

/** The tasks that check mode could not predict, each with the hosts that would run it. */
export function unpredictedTasks({ plays }: Summary): { title: string; hosts: string[] }[] {
  return plays.flatMap(({ name: play, steps }) =>
    steps.flatMap(({ name, cells }) => {
      const hosts = [...cells].filter(([, cell]) => cell.unpredicted).map(([host]) => host);
      return hosts.length > 0 ? [{ title: `${play} › ${name}`, hosts }] : [];
    }),
  );
}

/** What a task changed, with the hosts on which it changed the same. A command names no resources. */
export function changesOf({ cells }: TaskSummary): { resources: string[]; more: number; hosts: string[] }[] {
  const changing = [...cells].filter(
    ([, { ending, resources }]) => ending === 'changed' || (resources && ending !== 'unknown'),
  );
  const groups = groupBy(changing, ([, cell]) => JSON.stringify([cell.resources, cell.moreResources]));
  return Array.from(groups.values(), (group) => {
    const { resources, moreResources = 0 } = group[0]![1];
    return {
      resources: [...new Set(resources)].map(describeResource),
      more: moreResources,
      hosts: group.map(([host]) => host),
    };
  });
}

/** The hosts on which the applied plan called a task unknown, by how it ended. */
export function unplannedEndings({ cells }: TaskSummary): Map<string, string[]> {
  const hosts = [...cells.keys()].filter((host) => cells.get(host)!.unplanned);
  return groupBy(hosts, (host) => cells.get(host)!.ending);
}
