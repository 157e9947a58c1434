// The journal of the run in progress, as the engine writes to it.
import type { Entry } from '../../engine/journal/format.ts';
import type { JournalSink } from '../../engine/journal/journal.ts';
import { messageOf, type Warn } from '../../errors/error.ts';
import type { OtherRuns } from './others.ts';
import { HEARTBEAT_MS } from './owner.ts';
import type { SealedWriter } from './writer.ts';

export function warnUnwritable(error: unknown, warn: Warn): void {
  const hint = 'The run goes on, but cannot be resumed.';
  warn({ code: 'journal-unwritable', message: `the journal cannot be written: ${messageOf(error)}`, hint });
}

export class JournalFile implements JournalSink {
  others: OtherRuns | undefined;
  isWritable = true;
  private unwritten: Entry[] = [];
  private readonly heartbeat = setInterval(() => this.attempt(() => this.writer.touch()), HEARTBEAT_MS).unref();

  constructor(
    private readonly writer: SealedWriter,
    private readonly warn: Warn,
  ) {}

  append(entry: Entry): void {
    if (this.isWritable && this.unwritten.push(entry) === 1) setImmediate(() => this.flush());
  }

  flush(): void {
    const entries = this.unwritten.splice(0);
    // A checkpoint or a result can be large, and all of them together too large for one text.
    for (let start = 0; start < entries.length; start += 8)
      this.attempt(() => this.writer.write(JSON.stringify(entries.slice(start, start + 8))));
  }

  changing(host: string): void {
    this.attempt(() => this.others?.changing(host));
  }

  /** Keeps the journal under this name, or else removes it. It says whether one is kept. */
  close(path: string | undefined): boolean {
    if (path) this.flush();
    this.attempt(() => {
      if (path) return this.writer.keep(path);
      this.others?.removeReplaced();
      this.writer.discard();
    });
    const isKept = path !== undefined && this.isWritable;
    this.stop();
    return isKept;
  }

  /** A journal with a gap would make a resume repeat steps or trust lifted guards, so it is removed at the first failure. */
  private attempt(work: () => void): void {
    if (!this.isWritable) return;
    try {
      work();
    } catch (error) {
      this.stop();
      warnUnwritable(error, this.warn);
      this.writer.discard();
    }
  }

  private stop(): void {
    this.isWritable = false;
    clearInterval(this.heartbeat);
  }
}
