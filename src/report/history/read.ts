import { createReadStream, statSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text as textOf } from 'node:stream/consumers';
import { Ajv } from 'ajv';
import type { Settings } from '../../config/settings.ts';
import type { HostCounts } from '../../engine/events.ts';
import { messageOf, RunnerError, UsageError } from '../../errors/error.ts';
import { isSavedPlan } from '../../files/saved-plan.ts';
import { isFile } from '../../files/search.ts';
import { parseJson } from '../../values/json.ts';
import type { Dict } from '../../values/value.ts';
import { FORMAT_VERSION, VALUE_FIELDS, type Entry } from '../formats/entries.ts';
import { ENTRY_SCHEMAS } from '../formats/schemas.ts';
import { harmless } from '../terminal/harmless.ts';
import { RECORD_FILE, runFolder, runIds, runsFolder, type PastRun } from './runs.ts';
import { Timelines } from './timelines.ts';

/** The record that `name` means: a run's folder, a record itself, or an id or its start. With no name, the latest. */
export function findRecord(settings: Settings, name: string | undefined): string {
  const given = name === undefined ? undefined : [path.join(name, RECORD_FILE), name].find(isFile);
  if (given && isSavedPlan(given)) {
    throw new UsageError('unknown-run', `${given} is a saved plan, which holds digests and no changes to show`, {
      hint: 'Report the run that made or applied it, which "runner history" lists.',
    });
  }
  if (given) return given;
  const ids = runIds(settings).filter((id) => id.startsWith(name ?? ''));
  const hint = 'Run "runner history" to list the runs.';
  if (name !== undefined && ids.length > 1) {
    throw new UsageError('ambiguous-run', `${ids.length} runs have an id that starts with "${name}"`, { hint });
  }
  if (ids[0] !== undefined) return path.join(runFolder(settings, ids[0]), RECORD_FILE);
  if (name === undefined) throw new RunnerError('no-runs', `there are no runs in ${runsFolder(settings)}`);
  throw new UsageError('unknown-run', `"${name}" is neither a run's id nor a folder with a run's record`, { hint });
}

/** More than a host's counts take with any usual name. */
const RECAP_BYTES_PER_HOST = 400;

const ajv = new Ajv({ meta: false, validateSchema: false });

/** A record's entries. Its last line may be torn, since a run can be killed in the middle of a write. */
export async function readRecord(file: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  let [number, torn] = [0, 0];
  try {
    for await (const text of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
      const line = text.trim();
      number++;
      if (line === '') continue;
      if (torn > 0) throw damaged(`${file}:${torn}`, 'it is not JSON');
      const fields = parseLine(line);
      if (fields === undefined) torn = number;
      else entries.push(...entryOf(fields, line, `${file}:${number}`));
    }
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    throw new RunnerError('record-unreadable', `cannot read ${file}: ${messageOf(error)}`);
  }
  const starts = entries.filter(({ event }) => event === 'run-start').length;
  if (starts === 0) throw damaged(file, 'no run starts in it');
  // One run's recap would cover another's failures.
  if (starts > 1) throw damaged(file, `it holds ${starts} runs, and each needs a file of its own`);
  return entries;
}

/** Each host's counts, or nothing if the record cannot be read. That of a run which has ended is read only at its end. */
export async function recapOf({ folder, start, end }: PastRun): Promise<ReadonlyMap<string, HostCounts>> {
  const file = path.join(folder, RECORD_FILE);
  if (!start) return new Map();
  try {
    if (end) {
      const from = Math.max(0, statSync(file).size - (end.hosts + 4) * RECAP_BYTES_PER_HOST);
      const line = (await textOf(createReadStream(file, { start: from }))).split('\n').at(-3) ?? '';
      const fields = parseLine(line);
      const [entry] = fields?.event === 'recap' ? entryOf(fields, line, file) : [];
      if (entry?.event === 'recap') return new Map(entry.hosts.map(({ host, ...counts }) => [host, counts]));
    }
    return new Timelines(await readRecord(file)).recap;
  } catch (error) {
    if (error instanceof RunnerError || (error as NodeJS.ErrnoException).syscall) return new Map();
    throw error;
  }
}

function parseLine(line: string): Record<string, unknown> | undefined {
  // A record may come from another machine, so its text is trusted no more than a host's.
  const revive = (_: string, value: unknown): unknown => (typeof value === 'string' ? harmless(value) : value);
  try {
    return Object(JSON.parse(line, /\\[ubfr]|[^ -~]/.test(line) ? revive : undefined)) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

/** Nothing, for a kind of event that a later release has added. */
function entryOf(fields: Record<string, unknown>, line: string, where: string): Entry[] {
  const { v: version, event } = fields;
  if (typeof version !== 'number' || typeof event !== 'string') throw damaged(where, 'it is not an event of a run');
  if (version !== FORMAT_VERSION) {
    throw new RunnerError('record-version', `${where} is of version ${version}, and this runner reads version 1`, {
      hint: 'Use the release of runner that wrote it, or a later one.',
    });
  }
  const schema = ENTRY_SCHEMAS.get(event);
  if (!schema) return [];
  const validate = ajv.compile(schema);
  if (!validate(fields)) throw damaged(where, ajv.errorsText(validate.errors, { dataVar: event }));
  const present = VALUE_FIELDS.filter((name) => name in fields);
  const exact = present.length > 0 ? (parseJson(line) as Dict) : undefined;
  return [Object.assign(fields, ...present.map((name) => ({ [name]: exact?.get(name) }))) as Entry];
}

function damaged(where: string, why: string): RunnerError {
  return new RunnerError('record-damaged', `${where} cannot be read as a run's record: ${why}`);
}
