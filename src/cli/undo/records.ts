// The folder of the records of undoable runs. A record is a header and then notes, a line of JSON each.
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeLocalFolder } from '../../config/folders.ts';
import type { Settings } from '../../config/settings.ts';
import { messageOf, RunnerError } from '../../errors/error.ts';
import { ignoringErrors } from '../../errors/ignore.ts';
import { stateFolder } from '../../report/history/runs.ts';
import { RunRecord, type Note } from '../../undo/record.ts';
import type { RunFlags } from '../commands/run-flags.ts';
import type { Owner } from '../journal/owner.ts';

export const RECORD_VERSION = 1;
const DAY_MS = 24 * 60 * 60 * 1000;

/** The flags that say how hosts are found and reached. None holds a password. */
export const KEPT_FLAGS = [
  'inventory',
  'vaultId',
  'vaultPasswordFile',
  'askVaultPass',
  'user',
  'connection',
  'timeout',
  'privateKey',
  'askPass',
  'connectionPasswordFile',
  'sshCommonArgs',
  'sshExtraArgs',
  'becomeMethod',
  'askBecomePass',
  'becomePasswordFile',
] as const;

export interface Header {
  readonly undo: number;
  readonly cwd: string;
  readonly playbooks: readonly string[];
  readonly flags: Pick<RunFlags, (typeof KEPT_FLAGS)[number]>;
  readonly owner: Owner;
  readonly time: number;
}

function folderOf(settings: Settings): string {
  return join(stateFolder(settings), 'undo');
}

export class RecordFile {
  readonly path: string;

  constructor(
    settings: Settings,
    readonly id: string,
  ) {
    this.path = join(folderOf(settings), `${id}.ndjson`);
  }

  /** A line starts with its break, so that one which a crash cut off does not spoil the next. */
  append(line: Header | Note | { readonly ended: true }): void {
    try {
      if ('undo' in line) makeLocalFolder(dirname(this.path), 0o700);
      appendFileSync(this.path, `${'undo' in line ? '' : '\n'}${JSON.stringify(line)}`, { mode: 0o600 });
    } catch (error) {
      throw new RunnerError('undo-unrecorded', `the record for undo cannot be written: ${messageOf(error)}`);
    }
  }

  read(): { header: Header; record: RunRecord; hasEnded: boolean } {
    // A line that was cut off is of a change that was never begun.
    const parse = (line: string): unknown => ignoringErrors((): unknown => JSON.parse(line));
    const [header, ...lines] = readFileSync(this.path, 'utf8').split('\n').map(parse) as [
      Header | undefined,
      ...(object | undefined)[],
    ];
    if (typeof header?.undo !== 'number')
      throw new RunnerError('bad-undo-record', `${this.path} is damaged`, { hint: 'Remove it.' });
    if (header.undo !== RECORD_VERSION)
      throw new RunnerError('bad-undo-record', `${this.path} has version ${header.undo}, which needs a later runner`);
    const record = new RunRecord();
    let hasEnded = false;
    for (const line of lines) {
      if (line && 'ended' in line) hasEnded = true;
      else if (line) record.add(line as Note);
    }
    return { header, record, hasEnded };
  }

  get written(): number {
    return statSync(this.path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}

/** Newest first. Those that are past their time are removed on the way. */
export function listRecords(settings: Settings): RecordFile[] {
  const folder = folderOf(settings);
  const oldest = Date.now() - settings.get('RUNNER_UNDO_DAYS') * DAY_MS;
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.ndjson')) : [];
  const files = names.sort().map((name) => new RecordFile(settings, name.slice(0, -'.ndjson'.length)));
  for (const file of files) if (file.written < oldest) file.remove();
  return files.filter(({ written }) => written >= oldest).reverse();
}
