// Records one call's exchange with a Python process, so that a render that runs again after waiting gets the same answers.
import { pollUntil } from '../../waiting/replay.ts';
import type { PythonProcess } from './process.ts';

export interface Worker {
  readonly python: PythonProcess;
  /** The call that it is answering, if any. */
  busyWith: ExchangeLog | undefined;
  /** When the current call began, in milliseconds. It is infinite until the worker has loaded Ansible. */
  busySince: number;
  /** The version of the plugin paths that the worker was last sent. It is undefined until the worker has loaded Ansible. */
  pathsVersion: number | undefined;
}

export class ExchangeLog {
  /** What the process has printed since the call began. */
  readonly printed: () => string;
  /** The enclosing call, if this one is made to answer a request of that call's. */
  private readonly outer: ExchangeLog | undefined;
  private readonly answers: (string | undefined)[] = [];
  private sent = 0;
  private isOver = false;

  constructor(readonly worker: Worker) {
    this.printed = worker.python.watch();
    this.outer = worker.busyWith;
    worker.busyWith = this;
  }

  /** The answer to the line that is at this position in the call. Undefined means that the process has ended. */
  exchange(position: number, line: string): string | undefined {
    if (position < this.answers.length) return this.answers[position];
    const { python, busyWith } = this.worker;
    // A nested call was left unfinished, because variables changed between two render passes. Its answer must not be
    // read as ours.
    if (busyWith !== this) python.interrupt();
    if (this.sent === position) python.send(line);
    this.sent = position + 1;
    pollUntil(() => python.hasAnswered());
    this.answers.push(python.takeAnswer());
    return this.answers[position];
  }

  /** Frees the process for the next call. */
  finish(): void {
    if (!this.isOver) this.worker.busyWith = this.outer;
    this.isOver = true;
  }

  /** Ends the process, unless the call was finished. */
  abandon(): void {
    if (!this.isOver) this.worker.python.interrupt();
    this.isOver = true;
  }
}
