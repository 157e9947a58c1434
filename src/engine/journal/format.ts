// The journal on disk: a header line, then a line of JSON for each entry. Every release must go on reading version 1.
import { RunnerError } from '../../errors/error.ts';

export const JOURNAL_VERSION = 1;

export interface Header {
  readonly journal: number;
  /** Equal for runs of the same playbooks on the same hosts. */
  readonly command: string;
}

/** Digests that tell whether a step would be the same if it ran now. */
export interface Fingerprint {
  /** Of the task as written. */
  readonly task: string;
  /** Of its arguments as rendered. */
  readonly rendered: string;
  /** Of what they were rendered from, where they drew on chance or the clock and so never come out the same twice. */
  readonly inputs?: string | undefined;
}

/** A module call that came to its end, well or badly. */
export interface StepRecord extends Fingerprint {
  /** Stamps of the controller's files that the module used, by path. */
  readonly files?: Readonly<Record<string, string>> | undefined;
  /** The templates that it rendered, with the options as JSON. */
  readonly templates?:
    readonly (Omit<Fingerprint, 'task'> & { readonly path: string; readonly options: string })[] | undefined;
  /** The result and the effects, each as JSON text that keeps the types of numbers. */
  readonly result: string;
  readonly effects?: string | undefined;
  readonly failed?: true | undefined;
  /** It need not match: a step that differs from it does not make the later ones run again. */
  readonly loose?: true | undefined;
}

/** Each changes the state of one host: the steps that are done in this run, and those pending from the run before. */
export type Change =
  | { readonly op: 'pending'; readonly step: StepRecord }
  /** The pending step at `index` is replayed. Those before it are no longer part of the play. */
  | { readonly op: 'replay'; readonly index: number }
  /** The play has changed, and nothing pending can be trusted. */
  | { readonly op: 'diverge' }
  /** `notifier` is the task's digest, if it has handlers to notify. */
  | { readonly op: 'begin'; readonly name: string; readonly notifier?: string | undefined }
  /** The task with this digest has changed something, and its handlers are yet to run. */
  | { readonly op: 'notified'; readonly task: string }
  | { readonly op: 'handled'; readonly tasks: readonly string[] }
  | { readonly op: 'done'; readonly step: StepRecord }
  /** The host failed for good in the steps `from` up to `to`. A resume tries the failed ones again, and all after them. */
  | { readonly op: 'rewind'; readonly from: number; readonly to: number };

export type Entry = (Change & { readonly host: string }) | { readonly op: 'finish' };

type Fields = Readonly<Record<string, unknown>>;

const isText = (value: unknown): boolean => typeof value === 'string';
const hasStep = ({ step }: Fields): boolean => isObject(step) && [step.task, step.rendered, step.result].every(isText);

/** What each kind of change cannot do without. */
const IS_WHOLE: Readonly<Record<Change['op'], (entry: Fields) => boolean>> = {
  pending: hasStep,
  replay: ({ index }) => Number.isInteger(index),
  diverge: () => true,
  begin: ({ name }) => isText(name),
  notified: ({ task }) => isText(task),
  handled: ({ tasks }) => Array.isArray(tasks),
  done: hasStep,
  rewind: ({ from, to }) => Number.isInteger(from) && Number.isInteger(to),
};

/** A last line without its newline was cut off by a crash, and is left out. */
export function parseJournal(text: string, path: string): Entry[] {
  const [header, ...entries] = text.split('\n').slice(0, -1).map(parseLine);
  if (Number(header?.journal) > JOURNAL_VERSION) {
    const hint = 'Resume with that release, or run without --resume.';
    throw new RunnerError('bad-journal', `${path} was written by a newer release of runner`, { hint });
  }
  const damaged = [header?.journal === JOURNAL_VERSION, ...entries.map(isEntry)].indexOf(false);
  if (damaged === -1) return entries as Entry[];
  throw new RunnerError('bad-journal', `line ${damaged + 1} of ${path} is damaged`, { hint: 'Run without --resume.' });
}

/** A line that is no JSON object has no fields. */
function parseLine(line: string): Fields {
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}

function isEntry(entry: Fields): boolean {
  const { op, host } = entry;
  return (
    op === 'finish' ||
    (isText(host) && Object.entries(IS_WHOLE).some(([kind, isWhole]) => kind === op && isWhole(entry)))
  );
}
