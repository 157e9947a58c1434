// The folder of journals. `ID.journal` is of a run that has stopped, and `ID.open.journal` of one that is still going or was killed.
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { RunnerError } from '../../errors/error.ts';
import { stateFolder } from '../../report/history/runs.ts';
import type { RunIdentity } from './identity.ts';
import { linesOf } from './lines.ts';
import { stateOf, type Owner } from './owner.ts';
import { Seal } from './sealing.ts';

export const JOURNAL_VERSION = 2;

/** The first line, which is in clear. The second holds the run's `RunIdentity`, and each later one a list of entries. */
export interface Header {
  readonly journal: number;
  readonly salt: string;
  /** Digests of the playbooks' paths, and of those together with what chooses the hosts. */
  readonly playbooks?: string | undefined;
  readonly command: string;
  readonly owner?: Owner | undefined;
  /** In place of entries, each line holds a line of a journal of this version. */
  readonly holds?: 1 | undefined;
}

const NAME = /^([\da-f-]+)(\.open)?\.journal$/;
const DAY_MS = 24 * 60 * 60 * 1000;

export function journalPath(settings: Settings, id: string, suffix: 'journal' | 'open.journal' | 'draft'): string {
  return join(folderOf(settings), `${id}.${suffix}`);
}

function folderOf(settings: Settings): string {
  return join(stateFolder(settings), 'journals');
}

/** Oldest first. Those that are past their time are removed on the way. */
export function listJournals(settings: Settings): StoredJournal[] {
  const folder = folderOf(settings);
  const oldest = Date.now() - settings.get('RUNNER_JOURNAL_DAYS') * DAY_MS;
  return (existsSync(folder) ? readdirSync(folder).sort() : []).flatMap((name) => {
    const path = join(folder, name);
    const written = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (written !== undefined && written < oldest) rmSync(path, { force: true });
    const [, id, open] = NAME.exec(name) ?? [];
    return id && written !== undefined && written >= oldest ? [new StoredJournal(id, path, !!open, written)] : [];
  });
}

export class StoredJournal {
  /** Empty if it is damaged, or gone since the folder was listed. */
  readonly header: Partial<Header> = {};
  private readonly headerLine: string = '';

  constructor(
    readonly id: string,
    readonly path: string,
    private readonly isOpen: boolean,
    private readonly written: number,
  ) {
    try {
      [this.headerLine = ''] = linesOf(path);
      this.header = { ...(JSON.parse(this.headerLine) as Header) };
    } catch {
      // One unreadable journal must not stop other runs. A resume of it finds no journal.
    }
  }

  get state(): ReturnType<typeof stateOf> {
    return this.isOpen && this.header.owner ? stateOf(this.header.owner, this.written) : 'dead';
  }

  /** The hosts that later runs of the same playbooks have changed. */
  get overtakenHosts(): string[] {
    return existsSync(this.overtakenPath) ? readFileSync(this.overtakenPath, 'utf8').split('\n').slice(0, -1) : [];
  }

  private get overtakenPath(): string {
    return join(dirname(this.path), `${this.id}.overtaken`);
  }

  overtake(host: string): void {
    appendFileSync(this.overtakenPath, `${host}\n`, { mode: 0o600 });
  }

  /** Undefined if the key does not open it. */
  identity(key: string): RunIdentity | undefined {
    const [, line = ''] = existsSync(this.path) ? linesOf(this.path) : [];
    const text = new Seal(key, this.headerLine).open(line, 0);
    return text === undefined ? undefined : (JSON.parse(text) as RunIdentity);
  }

  /** The texts after the identity. A last line without its newline was cut off by a crash, and is left out. */
  *texts(key: string): Generator<string> {
    const seal = new Seal(key, this.headerLine);
    let number = 0;
    for (const line of linesOf(this.path)) {
      if (++number <= 2) continue;
      const text = seal.open(line, number - 2);
      if (text === undefined)
        throw new RunnerError('bad-journal', `line ${number} of ${this.path} is damaged`, {
          hint: 'Run without --resume.',
        });
      yield text;
    }
  }

  remove(): void {
    for (const path of [this.path, this.overtakenPath]) rmSync(path, { force: true });
  }
}
