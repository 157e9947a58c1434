// Events as the engine would send them, and the listeners' output for them.
import type { HostCounts, RunEvent, Status, TaskInfo } from '../../../src/engine/events.ts';
import type { Span } from '../../../src/errors/source.ts';
import type { Display } from '../../../src/report/display.ts';
import type { Listener } from '../../../src/report/safe/events.ts';
import { Gate } from '../../../src/report/safe/gate.ts';
import { Masker } from '../../../src/report/safe/masker.ts';
import { NO_COLOURS } from '../../../src/report/terminal/palette.ts';
import type { Screen } from '../../../src/report/terminal/screen.ts';
import { parseJson } from '../../../src/values/json.ts';
import { SecretSet } from '../../../src/values/secret-set.ts';
import { Secrets } from '../../../src/values/secrets.ts';
import { Dict } from '../../../src/values/value.ts';

type HostResult = Extract<RunEvent, { type: 'host-result' }>;
type ItemResult = Extract<RunEvent, { type: 'item-result' }>;

export const DISPLAY: Display = {
  palette: NO_COLOURS,
  verbosity: 0,
  showOk: true,
  showSkipped: true,
  results: { format: 'json', pretty: undefined, indent: 4 },
  showStats: false,
  stream: false,
  columns: 80,
};

export const dict = (fields: object) => parseJson(JSON.stringify(fields)) as Dict;

/** The first place where `marked` stands in a file of that text. */
export function span(text: string, marked: string, path = 'site.yml'): Span {
  const start = text.indexOf(marked);
  return { file: { path, text }, start, end: start + marked.length };
}

let lastId = 0;

const named = (name: string) => ({ name, writtenName: name, secrets: new SecretSet() });

export function task(name: string, more: Partial<TaskInfo> = {}): TaskInfo {
  return {
    id: ++lastId,
    playId: 1,
    ...named(name),
    action: 'command',
    printsAs: 'output',
    at: undefined,
    handler: false,
    ...more,
  };
}

export function play(name: string, hosts: string[]): RunEvent {
  return { type: 'play-start', play: { id: ++lastId, ...named(name), at: undefined, check: false }, hosts };
}

const nothing = { delegate: undefined, result: new Dict(), shown: undefined, diffs: [], problem: undefined };

export function result(task: TaskInfo, host: string, status: Status, more: Partial<HostResult> = {}): HostResult {
  const flags = { looped: false, ignored: false, rescued: false, silent: false, replayed: false, milliseconds: 5 };
  return { type: 'host-result', task, host, status, ...nothing, ...flags, ...more };
}

export function item(task: TaskInfo, host: string, status: Status, more: Partial<ItemResult>): ItemResult {
  return { type: 'item-result', task, host, status, label: 'x', ...nothing, ...more };
}

/** Results, between the start and the end of their task. */
export function during(...events: Extract<RunEvent, { host: string }>[]): RunEvent[] {
  const { task } = events[0]!;
  const hosts = [...new Set(events.map(({ host }) => host))];
  return [{ type: 'task-start', task, hosts }, ...events, { type: 'task-end', task }];
}

export function runEnd(recap: Record<string, Partial<HostCounts>>, stats = new Dict()): RunEvent {
  const none = { ok: 0, changed: 0, unreachable: 0, failed: 0, skipped: 0, rescued: 0, ignored: 0 };
  const entries = Object.entries(recap).map(([host, counts]) => [host, { ...none, ...counts }] as const);
  return { type: 'run-end', recap: new Map(entries), stats, interrupted: false, exitCode: 0 };
}

export function maskerOf(...texts: string[]): Masker {
  const secrets = new Secrets();
  secrets.add(texts);
  return new Masker(secrets);
}

/** What a listener prints, on both streams, when these events pass the gate. */
export function printed(make: (screen: Screen) => Listener, events: RunEvent[], masker = maskerOf()): string {
  let text = '';
  const print = (more: string) => void (text += more);
  const listener = make({ out: print, error: print });
  const gate = new Gate(masker, [listener], 3);
  for (const event of events) gate.pass(event);
  void listener.close?.();
  return text;
}
