import type { Definition } from '../../engine/definitions.ts';
import type { PlayInfo, ResultInfo, RunEvent, TaskInfo } from '../../engine/events.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { SecretSet } from '../../values/secret-set.ts';
import { Dict, type Value } from '../../values/value.ts';
import { printJson } from '../print-json.ts';
import { harmless, harmlessLine, harmlessOutput } from '../terminal/harmless.ts';
import { DiffWriter } from './diff.ts';
import type { Listener, Outcome, Output, SafeEvent, Task } from './events.ts';
import type { Masker } from './masker.ts';
import { OutputLines } from './output-lines.ts';
import { safePrediction } from './prediction.ts';
import { placeOf, safeProblem } from './problem.ts';
import { safeDict, safeValue } from './values.ts';

type Streams = Partial<Record<Output['stream'], OutputLines>>;

/** The one way from the engine to listeners. It masks secrets and makes control characters harmless. */
export class Gate {
  private readonly tasks = new WeakMap<TaskInfo, Task>();
  private readonly maskers = new WeakMap<TaskInfo, Masker>();
  /** The tasks that have started and not ended. An event that names no task comes from one of them, if from any. */
  private readonly open = new Set<TaskInfo>();
  /** The tasks that have added to the run's stats. */
  private readonly counting = new Set<TaskInfo>();
  private readonly hosts = new Map([['localhost', 'localhost']]);
  /** Output that is held back, by task and then by host. */
  private readonly running = new Map<number, Map<string, Streams>>();
  private readonly warned = new Set<string>();
  private readonly diffs: DiffWriter;

  constructor(
    private readonly masker: Masker,
    private readonly listeners: readonly Listener[],
    diffContext: number,
  ) {
    this.diffs = new DiffWriter(diffContext);
  }

  pass(event: RunEvent): void {
    if (event.type === 'item-result' || event.type === 'host-result' || event.type === 'retry') {
      this.endOutput(event.task, event.host);
    } else if (event.type === 'task-start') {
      this.open.add(event.task);
    } else if (event.type === 'task-end') {
      this.open.delete(event.task);
      for (const host of this.running.get(event.task.id)?.keys() ?? []) this.endOutput(event.task, host);
      this.running.delete(event.task.id);
    }
    const safe = this.convert(event);
    if (safe) this.send(safe);
  }

  private send(event: SafeEvent): void {
    for (const listener of this.listeners) listener.handle(event);
  }

  private convert(event: RunEvent): SafeEvent | undefined {
    switch (event.type) {
      case 'run-start': {
        const { playbooks, plan, limit, tags, skipTags } = event;
        const line = (text: string): string => harmlessLine(this.masker.mask(text));
        return {
          ...event,
          playbooks: playbooks.map(harmlessLine),
          plan: plan && { file: line(plan.file), digest: plan.digest },
          limit: limit && line(limit),
          tags: tags?.map(line),
          skipTags: skipTags?.map(line),
          handlersDue: event.handlersDue?.map(this.host),
        };
      }
      case 'play-start': {
        const { id, name, at, check, secrets } = event.play;
        const play = {
          id,
          name: safeText(name, this.masker.with(secrets)),
          place: placeOf(at),
          check,
          batch: event.batch,
          definition: () => safeDefinition(event.play, this.masker.with(secrets)),
        };
        return { type: event.type, play, hosts: event.hosts.map(this.host) };
      }
      case 'no-hosts-left':
        return event;
      case 'task-start':
        return { type: event.type, task: this.task(event.task), hosts: event.hosts.map(this.host) };
      case 'host-start':
        return { type: event.type, task: this.task(event.task), host: this.host(event.host) };
      case 'retry':
        return {
          ...event,
          task: this.task(event.task),
          host: this.host(event.host),
          delegate: this.delegate(event.delegate, this.maskerOf(event.task)),
        };
      case 'output':
        return this.output(event.task, event.host, event.stream, this.linesOf(event).push(event.text));
      case 'item-result': {
        const label = safeLabel(event.label, this.maskerOf(event.task));
        return Object.assign(this.outcome(event), { type: event.type, label });
      }
      case 'host-result': {
        const { type, looped, ignored, rescued, silent, unpredicted, unplanned, replayed, milliseconds } = event;
        return Object.assign(this.outcome(event), {
          type,
          looped,
          ignored,
          rescued,
          silent,
          unpredicted,
          unplanned,
          replayed,
          milliseconds,
        });
      }
      case 'included': {
        const masker = this.maskerOfAll(this.open);
        const label = event.label === undefined ? undefined : safeLabel(event.label, masker);
        return { type: event.type, source: safeText(event.source, masker), hosts: event.hosts.map(this.host), label };
      }
      case 'task-end':
        return { type: event.type, task: this.task(event.task) };
      case 'warning': {
        const { code, message, at } = event.problem;
        const key = `${code} ${at?.file.path} ${at?.start} ${message}`;
        if (this.warned.has(key)) return undefined;
        this.warned.add(key);
        return { type: event.type, problem: safeProblem(event.problem, this.maskerOfAll(this.open)) };
      }
      case 'error':
        return { type: event.type, problem: safeProblem(event.problem, this.maskerOfAll(this.open)) };
      case 'notice': {
        const masker = event.secrets ? this.masker.with(event.secrets) : this.maskerOfAll(this.open);
        const value = event.value === undefined ? '' : ` ${printJson(safeValue(event.value, masker))}`;
        return { type: event.type, verbosity: event.verbosity, text: safeText(event.text, masker) + value };
      }
      case 'run-end': {
        const recap = new Map(Array.from(event.recap, ([host, counts]) => [this.host(host), counts]));
        return { ...event, recap, stats: safeDict(event.stats, this.maskerOfAll(this.counting), { ownKeys: true }) };
      }
    }
  }

  private maskerOf(task: TaskInfo): Masker {
    return remember(this.maskers, task, () => this.masker.with(task.secrets));
  }

  private maskerOfAll(tasks: ReadonlySet<TaskInfo>): Masker {
    if (tasks.size === 1) return this.maskerOf([...tasks][0]!);
    const collected = new SecretSet();
    for (const { secrets } of tasks) for (const text of secrets) collected.add(text);
    return this.masker.with(collected);
  }

  /** Names in the inventory tell results apart, so they are never masked. */
  private readonly host = (name: string): string => remember(this.hosts, name, () => harmlessLine(name));

  private task(info: TaskInfo): Task {
    return remember(this.tasks, info, () => {
      const { id, playId, handler, at, printsAs } = info;
      const [name, action] = [safeText(info.name, this.maskerOf(info)), harmlessLine(info.action)];
      const key = `${at?.file.path} ${at?.start} ${name}`;
      const definition = (): Definition => safeDefinition(info, this.maskerOf(info));
      return { id, playId, name, action, printsAs, place: placeOf(at), handler, key, definition };
    });
  }

  private delegate(name: string | undefined, masker: Masker): string | undefined {
    return name === undefined ? undefined : (this.hosts.get(name) ?? harmlessLine(masker.mask(name)));
  }

  private outcome(info: ResultInfo): Outcome {
    const masker = this.maskerOf(info.task);
    if (info.task.secrets.size > 0 && info.result.has('ansible_stats')) this.counting.add(info.task);
    const { delegate, shown, problem, diffs, resources = [], prediction } = info;
    let result: Dict | undefined;
    return {
      task: this.task(info.task),
      host: this.host(info.host),
      delegate: this.delegate(delegate, masker),
      status: info.status,
      // In a shown result, a key may be whatever `debug` was given as `var`.
      result: () => (result ??= safeDict(info.result, masker, { ownKeys: !shown })),
      args: () => info.args && safeDict(info.args, masker, { ownKeys: true }),
      shown: shown && safeDict(shown, masker),
      diff: diffs.length === 0 ? '' : diffs.map((diff) => this.diffs.write(diff, masker)).join(''),
      resources: Array.from(new Set(resources), (resource) => harmlessLine(masker.mask(resource))),
      problem: problem && safeProblem(problem, masker),
      prediction: prediction && safePrediction(prediction, masker, this.diffs),
    };
  }

  private linesOf({ task, host, stream }: Extract<RunEvent, { type: 'output' }>): OutputLines {
    const hosts = remember(this.running, task.id, () => new Map());
    const streams = remember(hosts, host, () => ({}));
    return (streams[stream] ??= new OutputLines(this.maskerOf(task)));
  }

  private output(task: TaskInfo, host: string, stream: Output['stream'], lines: string[]): Output | undefined {
    if (lines.length === 0) return undefined;
    return { type: 'output', task: this.task(task), host: this.host(host), stream, lines };
  }

  private endOutput(task: TaskInfo, host: string): void {
    const hosts = this.running.get(task.id);
    const streams = hosts?.get(host);
    if (!hosts || !streams) return;
    hosts.delete(host);
    for (const stream of ['stdout', 'stderr'] as const) {
      const rest = this.output(task, host, stream, streams[stream]?.end() ?? []);
      if (rest) this.send(rest);
    }
  }
}

function safeDefinition(info: PlayInfo | TaskInfo, masker: Masker): Definition {
  const { keywords = new Dict(), roles = [] } = info.definition?.() ?? {};
  return { keywords: safeDict(keywords, masker, { ownKeys: true }), roles };
}

function safeText(text: string, masker: Masker): string {
  return harmlessOutput(masker.mask(text));
}

function safeLabel(label: Value, masker: Masker): string {
  return harmless(toText(safeValue(label, masker)));
}
