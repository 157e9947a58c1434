// Where past runs are kept: a private folder for each, named by when it began.
import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { userFolder } from '../../config/folders.ts';
import type { Settings } from '../../config/settings.ts';
import { messageOf, RunnerError } from '../../errors/error.ts';
import { ignoringErrors } from '../../errors/ignore.ts';
import { FORMAT_VERSION, type Entry } from '../formats/entries.ts';
import type { GitState } from './git.ts';

export const RECORD_FILE = 'events.ndjson';
/** Beside the record, because the run does not wait for git's answer. */
export const GIT_FILE = 'git.json';

const RUN_ID = /^\d{8}-\d{6}-\d{3}[0-9a-f]{5}$/;
const KEPT_RUNS = 100;
/** A run that wrote this lately stays whatever its rank: it may be still going, or be one of many slices. */
const KEPT_MILLISECONDS = 24 * 60 * 60 * 1000;
const MOST_REMOVED_AT_ONCE = 20;
/** A record's first and last lines are shorter than this. */
const LONGEST_EDGE = 32 * 1024;

export type RunStart = Extract<Entry, { event: 'run-start' }>;
export type RunFinish = Extract<Entry, { event: 'run-end' }>;

export interface PastRun {
  readonly id: string;
  readonly folder: string;
  /** Undefined if the record is missing, damaged or of another version. */
  readonly start: RunStart | undefined;
  /** Undefined if the run is still going or was cut short. */
  readonly end: RunFinish | undefined;
  /** Whether an error ended it. */
  readonly aborted: boolean;
  readonly git: GitState | undefined;
}

/** Sorts by time, to the millisecond: `20261225-133227-041c07e2`, in UTC. */
export function newRunId(): string {
  const digits = new Date().toISOString().replace(/\D/g, '');
  const random = Math.floor(Math.random() * 16 ** 5).toString(16);
  return `${digits.slice(0, 8)}-${digits.slice(8, 14)}-${digits.slice(14)}${random.padStart(5, '0')}`;
}

export function stateFolder(settings: Settings): string {
  return settings.get('RUNNER_STATE_DIR') ?? userFolder('XDG_STATE_HOME', '.local/state');
}

export function runsFolder(settings: Settings): string {
  return path.join(stateFolder(settings), 'runs');
}

/** It may not exist yet. Whoever makes it gives it the mode 0700. */
export function runFolder(settings: Settings, id: string): string {
  return path.join(runsFolder(settings), id);
}

/** Newest first. */
export function listRuns(settings: Settings): PastRun[] {
  return runIds(settings).map((id) => {
    const folder = runFolder(settings, id);
    const [first, last] = readEdges(path.join(folder, RECORD_FILE));
    const start = first?.event === 'run-start' ? first : undefined;
    const end = last?.event === 'run-end' ? last : undefined;
    return { id, folder, start, end, aborted: last?.event === 'error', git: storedGit(folder) };
  });
}

export function storedGit(folder: string): GitState | undefined {
  const read = (): unknown => JSON.parse(readFileSync(path.join(folder, GIT_FILE), 'utf8'));
  const { v, commit, dirty } = (ignoringErrors(read) ?? {}) as GitState & { v: unknown };
  return v === FORMAT_VERSION && /^[\da-f]+$/.test(commit) ? { commit: String(commit), dirty } : undefined;
}

/** Newest first. */
export function runIds(settings: Settings): string[] {
  const folder = runsFolder(settings);
  try {
    const ids = readdirSync(folder).filter((name) => RUN_ID.test(name));
    return ids.sort().reverse();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw new RunnerError('history-unreadable', `cannot read the run history: ${messageOf(error)}`);
  }
}

/** Removes a few of the oldest runs, so that it never takes long. */
export function pruneRuns(settings: Settings): void {
  for (const id of runIds(settings).slice(KEPT_RUNS).slice(-MOST_REMOVED_AT_ONCE)) {
    const folder = runFolder(settings, id);
    const written = statSync(path.join(folder, RECORD_FILE), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - written > KEPT_MILLISECONDS) rmSync(folder, { recursive: true, force: true });
  }
}

function readEdges(file: string): (Entry | undefined)[] {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    const buffer = Buffer.allocUnsafe(LONGEST_EDGE);
    const linesFrom = (position: number): string[] =>
      buffer.toString('utf8', 0, readSync(descriptor!, buffer, { position })).split('\n');
    return [linesFrom(0)[0], linesFrom(Math.max(0, fstatSync(descriptor).size - LONGEST_EDGE)).at(-2)].map(parseEdge);
  } catch {
    // One unreadable record must not hide the others. `runner report` says what is wrong with it.
    return [];
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function parseEdge(line = ''): Entry | undefined {
  const entry = ignoringErrors(() => JSON.parse(line) as (Entry & { v: unknown }) | null);
  return entry?.v === FORMAT_VERSION && Number.isFinite(entry.time) ? entry : undefined;
}
