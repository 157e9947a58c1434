// Version 1 of the entries, as JSON Schemas by the name of the event.
import { COUNT_NAMES } from '../counts.ts';

type Fields = Record<string, object>;

const text = { type: 'string' };
const count = { type: 'integer', minimum: 0 };
const flag = { type: 'boolean' };
const mapping = { type: 'object' };
const texts = { type: 'array', items: text };

function object(required: Fields, optional: Fields = {}): object {
  return { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) };
}

function entry(required: Fields, optional?: Fields): object {
  // The latest time that a Date can hold.
  return object({ time: { ...count, maximum: 8.64e15 }, ...required }, optional);
}

const place = object({ path: text, line: count, column: count });
const problem = object({ code: text, message: text }, { hint: text, place });
const slice = object({ index: count, count }, { rollout: text });
const outcome = {
  task: count,
  host: text,
  status: { enum: ['ok', 'changed', 'skipped', 'failed', 'unreachable', 'unknown'] },
};
const doubt = object({ reason: text }, { waitsOn: text });
const changes = { diff: text, resources: texts, moreResources: count };
const prediction = { unknown: doubt, inexact: doubt, mayChange: flag, command: text };
const contents = { delegate: text, problem, result: mapping, shown: mapping, ...changes, ...prediction };
const origin = { id: text, commandLine: texts, folder: text, project: text, user: text, sudoUser: text };
const plan = object({ file: text, digest: text });
const choices = {
  slice,
  planning: flag,
  undoable: flag,
  handlersDue: texts,
  plan,
  limit: text,
  tags: texts,
  skipTags: texts,
  options: text,
};
const hostCounts = object({ host: text, ...Object.fromEntries(COUNT_NAMES.map((name) => [name, count])) });

export const ENTRY_SCHEMAS: ReadonlyMap<string, object> = new Map(
  Object.entries({
    'run-start': entry({ playbooks: texts, check: flag }, { ...origin, ...choices }),
    'play-start': entry({ play: count, name: text, hosts: texts }, { place }),
    'task-start': entry({ task: count, play: count, name: text, action: text, handler: flag, hosts: texts }, { place }),
    output: entry({ task: count, host: text, stream: text, lines: texts }),
    retry: entry({ task: count, host: text, retriesLeft: count }, { delegate: text }),
    item: entry({ ...outcome, label: text }, contents),
    result: entry(
      { ...outcome, milliseconds: count },
      { ...contents, ignored: flag, rescued: flag, silent: flag, unpredicted: flag, unplanned: flag, replayed: flag },
    ),
    'task-end': entry({ task: count }),
    warning: entry({ problem }),
    error: entry({ problem }),
    recap: entry({ hosts: { type: 'array', items: hostCounts } }, { stats: mapping }),
    'run-end': entry(
      { exitCode: count, interrupted: flag, hosts: count, changed: count, failed: count },
      { unpredicted: count },
    ),
  }),
);
