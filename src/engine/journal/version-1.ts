// Reads the journal's first format: a header line, then a line of JSON for each entry. It left secrets out, and did not
// say where blocks begin or how hosts were reached.
import { RunnerError } from '../../errors/error.ts';
import { parseJson } from '../../values/json.ts';
import { remember } from '../../values/remember.ts';
import type { Checkpoint, Entry, StepRecord } from './format.ts';
import { START_OVER } from './hints.ts';
import { store, type Stored } from './stored-values.ts';

interface OldStep extends Pick<StepRecord, 'task' | 'rendered' | 'inputs' | 'files' | 'templates'> {
  readonly result: string;
  readonly effects?: string;
  readonly failed?: true;
  /** A pure step, or an item of a loop that failed. */
  readonly loose?: true;
}

type OldEntry = { readonly host: string } & (
  | { readonly op: 'pending' | 'done'; readonly step: OldStep }
  | { readonly op: 'replay'; readonly index: number }
  | { readonly op: 'diverge' }
  | { readonly op: 'begin'; readonly name: string; readonly notifier?: string }
  | { readonly op: 'notified'; readonly task: string }
  | { readonly op: 'handled'; readonly tasks: readonly string[] }
  | { readonly op: 'rewind'; readonly from: number; readonly to: number }
);

const NAME = 'a step of the earlier run';

export function migrateVersion1(lines: Iterable<string>, path: string): Entry[] {
  const [header = '', ...entries] = lines;
  const damaged = (line: number): RunnerError =>
    new RunnerError('bad-journal', `line ${line} of the journal in ${path} is damaged`, {
      hint: 'Run without --resume.',
    });
  if (!header.startsWith('{"journal":1,')) throw damaged(1);
  const hosts = new Map<string, OldProgress>();
  for (const [index, line] of entries.entries()) {
    try {
      const entry = JSON.parse(line) as OldEntry;
      if (typeof entry.host !== 'string') throw new TypeError('no host');
      remember(hosts, entry.host, () => new OldProgress(entry.host)).apply(entry);
    } catch {
      throw damaged(index + 2);
    }
  }
  return Array.from(hosts, ([host, progress]) => ({ op: 'checkpoint', host, ...progress.checkpoint() }));
}

class OldProgress {
  private readonly done: StepRecord[] = [];
  /** The next one is last. */
  private waiting: StepRecord[] = [];
  private readonly loose = new Set<StepRecord>();
  private readonly failed = new Set<StepRecord>();
  private readonly notifiers = new Set<string>();
  private begun: { readonly name: string; readonly notifier?: string } | undefined;
  private failure: { readonly from: number; readonly to: number } | undefined;

  constructor(private readonly host: string) {}

  apply(entry: OldEntry): unknown {
    switch (entry.op) {
      case 'pending':
        return this.waiting.push(this.convert(entry.step));
      case 'done':
        this.done.push(this.convert(entry.step, this.begun?.name));
        return (this.begun = undefined);
      case 'replay':
        return this.done.push(this.waiting.splice(-1 - entry.index)[0]!);
      case 'diverge':
        return (this.waiting = []);
      case 'begin':
        return (this.begun = entry);
      case 'notified':
        return this.notifiers.add(entry.task);
      case 'handled':
        return entry.tasks.forEach((task) => this.notifiers.delete(task));
      case 'rewind':
        return (this.failure = entry);
      default:
        throw new TypeError('no such entry');
    }
  }

  checkpoint(): Checkpoint {
    const { done, loose, host } = this;
    const hasFailed = (step: StepRecord): boolean => this.failed.has(step);
    // The run may have been stopped between a failure and its mark.
    const unmarked = done.slice(-1).filter(hasFailed).length;
    const { from, to } = this.failure ?? { from: done.length - unmarked, to: done.length };
    const standing = [...done.slice(0, from), ...this.waiting.toReversed()];
    const hasRecovered = done.slice(to).some(({ touched }) => touched);
    const isRepeated = (task: string): boolean => !standing.some((step) => step.task === task && step.changed);
    const owing = [...[...this.notifiers].filter(isRepeated), ...(this.begun?.notifier ? [this.begun.notifier] : [])];
    const message = 'steps ran after a failure, and the release that wrote this journal did not note what they undid';
    const withDue = (step: StepRecord): StepRecord =>
      step.changed && this.notifiers.has(step.task) ? { ...step, notify: [] } : step;
    return {
      queue: standing.filter((step) => !loose.has(step)).map(withDue),
      items: [
        ...standing.filter((step) => loose.has(step)),
        ...done.slice(from, to).filter((step) => !hasFailed(step)),
      ].map(withDue),
      owed: owing.map((task) => ({ task, rendered: '', name: NAME, target: host, changed: true, notify: [] })),
      objection: hasRecovered ? { message, hint: START_OVER } : undefined,
    };
  }

  private convert({ result, effects, failed, loose, ...print }: OldStep, name = NAME): StepRecord {
    const changed = result.includes('"changed":true');
    const outcome = { fields: convertJson(result), effects: effects && convertJson(effects) };
    const pure = loose && print.inputs !== undefined && effects !== undefined;
    const step = { ...print, name, target: this.host, pure, changed, outcome, touched: changed ? [] : undefined };
    if (loose && !pure) this.loose.add(step);
    if (failed) this.failed.add(step);
    return step;
  }
}

function convertJson(text: string): Stored {
  const json = JSON.stringify(store(parseJson(text)));
  return JSON.parse(json.replaceAll('{"dict":["__withheld__",true]}', '{"withheld":"was secret"}')) as Stored;
}
