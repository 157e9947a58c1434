// What the history keeps by default. Nothing says that a value from `-e`, a lookup or a host is a secret, so no value is
// kept: only what the playbook's author wrote, runner's own words, the names of hosts, and what was changed.
import { isAbsolute } from 'node:path';
import type { Diff, PlayInfo, ResultInfo, RunEvent, TaskInfo } from '../../engine/events.ts';
import type { Problem } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { equals } from '../../values/compare.ts';
import { remember } from '../../values/remember.ts';
import { Dict } from '../../values/value.ts';
import { isFailure } from '../safe/events.ts';
import { causesIn } from './causes.ts';

const NO_FIELDS = new Dict();
const NO_PREDICTION = { doubt: undefined, inexact: undefined, changes: [], command: undefined };
/** A program says what went wrong at the end of its output. */
const SEARCHED_END = 4096;

/** Takes the values out of a run's events. */
export class Outline {
  private readonly tasks = new WeakMap<TaskInfo, TaskInfo>();
  /** How many items of its loop each host has reported, which stands in for their labels. */
  private readonly items = new WeakMap<TaskInfo, Map<string, number>>();
  private readonly hosts = new Set(['localhost']);

  /** Undefined for an event that the history has no use for. */
  of(event: RunEvent): RunEvent | undefined {
    switch (event.type) {
      case 'run-start':
        return event;
      case 'play-start':
        for (const host of event.hosts) this.hosts.add(host);
        return { ...event, play: asWritten(event.play, 'play') };
      case 'task-start':
      case 'task-end':
        return { ...event, task: this.task(event.task) };
      case 'item-result': {
        const counts = remember(this.items, event.task, () => new Map());
        const number = (counts.get(event.host) ?? 0) + 1;
        counts.set(event.host, number);
        return { ...event, ...this.outcome(event), label: `#${number}` };
      }
      case 'host-result':
        return { ...event, ...this.outcome(event) };
      case 'warning':
      case 'error':
        return { ...event, problem: inShort(event.problem, event.problem.at) };
      case 'run-end':
        return { ...event, stats: NO_FIELDS };
      default:
        return undefined;
    }
  }

  private task(task: TaskInfo): TaskInfo {
    return remember(this.tasks, task, () => asWritten(task, task.action));
  }

  private outcome(info: ResultInfo): Omit<ResultInfo, 'host' | 'status'> {
    const { task, delegate, status, result, diffs, resources, prediction } = info;
    const problem = info.problem && inShort(info.problem, task.at, result);
    return {
      task: this.task(task),
      delegate: delegate !== undefined && this.hosts.has(delegate) ? delegate : undefined,
      result: isFailure(status) ? failureFields(result, problem, task.at) : NO_FIELDS,
      shown: undefined,
      diffs: diffs.length === 0 ? diffs : diffs.flatMap(subjectOnly),
      resources: resources?.map(withoutCredentials),
      problem,
      // A doubt's reason and a command's text hold values.
      prediction: prediction && { ...NO_PREDICTION, mayChange: prediction.mayChange },
    };
  }
}

/** A name in an encrypted file gives way to `otherwise`. */
function asWritten<Info extends PlayInfo | TaskInfo>(info: Info, otherwise: string): Info {
  return { ...info, name: info.at?.file.secret ? otherwise : info.writtenName };
}

function subjectOnly({ subject, before, after, note }: Diff): Diff[] {
  if (subject === '' || (note === undefined ? equals(before ?? '', after ?? '') : note === '')) return [];
  return [{ subject: '', before: undefined, after: undefined, note: `changed: ${withoutCredentials(subject)}` }];
}

/** A URL's login and query are where it carries credentials. */
function withoutCredentials(name: string): string {
  return name.replace(/(?<=:\/\/)(?:[^\s/]*@)?([^\s?#]*)\S*/g, '$1');
}

function failureFields(result: Dict, problem: Problem | undefined, task: Span | undefined): Dict {
  const [rc, status, assertion] = ['rc', 'status', 'assertion'].map((name) => result.get(name));
  const isCode = (code: unknown): code is bigint => typeof code === 'bigint' && code > -1000n && code < 1000n;
  return Dict.of({
    msg: problem?.message,
    rc: isCode(rc) ? rc : undefined,
    status: isCode(status) ? status : undefined,
    assertion: typeof assertion === 'string' && isWritten(assertion, task) ? assertion : undefined,
  });
}

/** The message if the author wrote it, and otherwise the known causes that it and the command's output name. */
function inShort({ code, message, at }: Problem, source: Span | undefined, result = NO_FIELDS): Problem {
  const [undefinedName, name] = /^'([\w.]+)' is undefined/.exec(message) ?? [];
  if (name !== undefined && isWritten(name, at)) return { code, message: undefinedName!, at };
  if (isWritten(message, source)) return { code, message, at };
  const said = [message, result.get('stderr'), result.get('stdout')].filter((text) => typeof text === 'string');
  return {
    code,
    message: causesIn(said.map((text) => text.slice(-SEARCHED_END))).join('; ') || code.replaceAll('-', ' '),
    at,
  };
}

/** Whether the text stands at that place of a file that is not encrypted. `-e` has a place too, but no file. */
function isWritten(text: string, at: Span | undefined): boolean {
  if (!at || at.file.secret || !isAbsolute(at.file.path)) return false;
  return text !== '' && at.file.text.slice(at.start, at.end).includes(text);
}
