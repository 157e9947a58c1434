import { builtinName } from '../../text/plugin-name.ts';
import { randomUUID } from 'node:crypto';
import { noCounts, type HostCounts } from '../../engine/events.ts';
import { remember } from '../../values/remember.ts';
import { Dict, type Value } from '../../values/value.ts';
import { countEnding, endingOf } from '../history/timelines.ts';
import { strictJson } from '../print-json.ts';
import type { HostResult, Listener, Play, Recap, RunEnd, SafeEvent, Task } from '../safe/events.ts';
import type { Place, SafeProblem } from '../safe/problem.ts';
import type { Screen } from '../terminal/screen.ts';

interface Timed<Subject> {
  readonly subject: Subject;
  readonly start: number;
  end: number;
}

interface TaskRecord extends Timed<Task> {
  readonly joined: Set<string>;
  /** The hosts that have started it and have no result. */
  readonly running: Set<string>;
  readonly results: Dict;
}

/** The entries of one task that ran several times. */
interface Alike {
  readonly records: TaskRecord[];
  /** For each host, the index of the first entry that may still lack its result. */
  readonly next: Map<string, number>;
}

/** One document when the run ends, in the shape of the `ansible.posix.json` callback. */
export class JsonDocument implements Listener {
  private readonly plays: (Timed<Play> & { tasks: TaskRecord[] })[] = [];
  private readonly byKey = new Map<string, Alike>();
  private readonly byId = new Map<number, TaskRecord>();
  /** The diffs of a loop's items, until the host's result comes. */
  private readonly diffs = new Map<string, string>();
  /** Counted here too, for a run that ends before its recap. */
  private readonly counts = new Map<string, HostCounts>();
  private end: RunEnd | undefined;
  private error: SafeProblem | undefined;

  constructor(private readonly screen: Screen) {}

  handle(event: SafeEvent): void {
    if (event.type === 'play-start') {
      this.plays.push({ subject: event.play, start: Date.now(), end: Date.now(), tasks: [] });
      this.byKey.clear();
      for (const host of event.hosts) remember(this.counts, host, noCounts);
    } else if (event.type === 'task-start') this.startTask(event.task, event.hosts);
    else if (event.type === 'host-start') this.byId.get(event.task.id)?.running.add(event.host);
    else if (event.type === 'item-result') this.diffs.set(event.host, (this.diffs.get(event.host) ?? '') + event.diff);
    else if (event.type === 'host-result') this.addResult(event);
    else if (event.type === 'run-end') this.end = event;
    else if (event.type === 'error') this.error ??= event.problem;
  }

  /** A run that was cut short prints the results that it has, and why it ended. */
  close(): void {
    const custom = new Dict(this.end?.stats);
    const global = custom.get('_run') ?? new Dict();
    custom.delete('_run');
    const plays = this.plays.map((play) => {
      const tasks = play.tasks.map((task) => {
        const unfinished = task.running.size > 0 ? [...task.running] : undefined;
        return Dict.of({ task: headOf(task), hosts: task.results, unfinished });
      });
      return Dict.of({ play: headOf(play), tasks });
    });
    const stats = new Dict();
    for (const [host, { failed, ...others }] of this.recap()) {
      const counts = Object.entries({ ...others, failures: failed });
      stats.set(host, new Dict(counts.map(([name, count]) => [name, BigInt(count)])));
    }
    const document = Dict.of({ plays, stats, custom_stats: custom, global_custom_stats: global, ...this.ending() });
    this.screen.out(`${strictJson(document, true)}\n`);
  }

  /** After an interruption, a host that has no result yet is listed all the same. */
  private recap(): Recap {
    const { end, counts } = this;
    return end && !end.interrupted ? end.recap : new Map([...counts, ...(end?.recap ?? [])]);
  }

  /** Fields that Ansible's document lacks. A run that has nothing to add has none of them. */
  private ending(): Record<string, Value | undefined> {
    const { end, error } = this;
    return {
      interrupted: end?.interrupted || error?.code === 'interrupted' || undefined,
      error:
        error && Dict.of({ code: error.code, message: error.message, hint: error.hint, path: pathOf(error.place) }),
      unpredicted_tasks: end?.unpredicted && BigInt(end.unpredicted),
    };
  }

  /** Under `strategy: free`, hosts' turns at one task make one entry. */
  private startTask(task: Task, hosts: readonly string[]): void {
    const alike = remember(this.byKey, task.key, () => ({ records: [], next: new Map() }));
    let record = hosts.length === 1 ? firstWithout(hosts[0]!, alike) : undefined;
    if (!record) {
      record = {
        subject: task,
        start: Date.now(),
        end: Date.now(),
        joined: new Set(),
        running: new Set(),
        results: new Dict(),
      };
      alike.records.push(record);
      this.plays.at(-1)?.tasks.push(record);
    }
    for (const host of hosts) record.joined.add(host);
    this.byId.set(task.id, record);
  }

  private addResult(event: HostResult): void {
    const { task, host, status } = event;
    const [record, play] = [this.byId.get(task.id), this.plays.at(-1)];
    const diff = (this.diffs.get(host) ?? '') + event.diff;
    this.diffs.delete(host);
    record?.running.delete(host);
    if (!event.silent) countEnding(remember(this.counts, host, noCounts), endingOf(event));
    if (!record || !play || (event.silent && builtinName(event.task.action) === 'meta')) return;
    const result = new Dict(event.result()).set('action', task.action);
    for (const flag of ['failed', 'skipped']) {
      if (status === flag) result.set(flag, true);
      else result.delete(flag);
    }
    if (diff !== '') result.set('diff', [Dict.of({ prepared: diff })]);
    const { unknown, mayChange } = event.prediction ?? {};
    if (status === 'unknown')
      result.set('unknown', Dict.of({ reason: unknown?.reason, waits_on: unknown?.waitsOn, may_change: mayChange }));
    record.results.set(host, result);
    record.end = play.end = Date.now();
  }
}

function firstWithout(host: string, { records, next }: Alike): TaskRecord | undefined {
  let index = next.get(host) ?? 0;
  while (records[index]?.joined.has(host)) index++;
  next.set(host, index);
  return records[index];
}

function pathOf(place: Place | undefined): string | undefined {
  return place && `${place.path}:${place.line}`;
}

function headOf({ subject: { name, place }, start, end }: Timed<Play | Task>): Dict {
  const stamp = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');
  const path = pathOf(place) ?? '';
  return Dict.of({ name, id: randomUUID(), path, duration: Dict.of({ start: stamp(start), end: stamp(end) }) });
}
