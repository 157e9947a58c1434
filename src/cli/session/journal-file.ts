// The journal's file, beside the run's record of events.
import { appendFileSync, closeSync, openSync, renameSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { makeLocalFolder } from '../../config/folders.ts';
import { JOURNAL_VERSION, type Entry, type Header } from '../../engine/journal/format.ts';
import { Journal, type JournalSink } from '../../engine/journal/journal.ts';
import { digest } from '../../engine/journal/stamps.ts';
import { messageOf, type Warn } from '../../errors/error.ts';
import { runFolder } from '../../report/history/runs.ts';
import { Masker } from '../../report/safe/masker.ts';
import type { Secrets } from '../../values/secrets.ts';
import type { Surroundings } from '../surroundings.ts';
import { JOURNAL_FILE, readEarlier } from './resume.ts';

interface JournalRequest {
  readonly runId: string;
  readonly playbooks: readonly string[];
  /** All else that decides which hosts take part. */
  readonly hosts: readonly (string | undefined)[];
  readonly resume: boolean;
  readonly check: boolean;
}

/** Undefined where there is nothing to write and nothing to resume. Call `close` when the run is over. */
export function openJournal(
  request: JournalRequest,
  surroundings: Surroundings,
): { journal: Journal; close(): void } | undefined {
  const { settings, secrets, warn } = surroundings;
  const { runId, playbooks, hosts, resume, check } = request;
  // A check changes nothing, so the real run before it remains the one to resume.
  const writes = settings.get('RUNNER_JOURNAL') && !check && playbooks.length > 0;
  if (!writes && !resume) return undefined;
  const command = digest(JSON.stringify([playbooks.map((name) => resolve(name)), hosts]));
  const earlier = resume ? readEarlier(command, surroundings) : undefined;
  const file = writes
    ? new JournalFile(runFolder(settings, runId), { journal: JOURNAL_VERSION, command }, warn)
    : undefined;
  const journal = new Journal(file ?? { append() {}, flush() {} }, secretFinder(secrets), earlier);
  return { journal, close: () => file?.close() };
}

function secretFinder(secrets: Secrets): (text: string) => boolean {
  const masker = new Masker(secrets);
  const holds = (text: string): boolean => masker.mask(text) !== text;
  // `slurp` gives a file in base64, which hides nothing.
  return (text) =>
    holds(text) || (/^[A-Za-z0-9+/]{8,}={0,2}$/.test(text) && holds(Buffer.from(text, 'base64').toString()));
}

class JournalFile implements JournalSink {
  private unwritten: string[];
  private descriptor: number | undefined;
  private broken = false;
  private scheduled = false;

  constructor(
    private readonly folder: string,
    header: Header,
    private readonly warn: Warn,
  ) {
    this.unwritten = [JSON.stringify(header)];
  }

  append(entry: Entry): void {
    if (this.broken) return;
    this.unwritten.push(JSON.stringify(entry));
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => this.flush());
  }

  flush(): void {
    this.scheduled = false;
    if (this.broken || this.unwritten.length === 0) return;
    const text = `${this.unwritten.join('\n')}\n`;
    this.unwritten = [];
    try {
      if (this.descriptor === undefined) this.create(text);
      else appendFileSync(this.descriptor, text);
    } catch (error) {
      this.broken = true;
      const hint = 'The run goes on, but --resume would repeat the steps from here on.';
      this.warn({ code: 'journal-unwritable', message: `the journal cannot be written: ${messageOf(error)}`, hint });
    }
  }

  close(): void {
    this.flush();
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.broken = true;
  }

  /** It appears whole with what it took over from the run before, or not at all. */
  private create(text: string): void {
    const path = join(this.folder, JOURNAL_FILE);
    makeLocalFolder(this.folder, 0o700);
    this.descriptor = openSync(`${path}.new`, 'ax', 0o600);
    appendFileSync(this.descriptor, text);
    renameSync(`${path}.new`, path);
  }
}
