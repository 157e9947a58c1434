// A Python process with synchronous pipes, since a filter is called in the middle of a synchronous render.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { closeSync, constants, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { killTree } from '../../waiting/kill.ts';
import { pipeAt, readWaiting } from '../../waiting/named-pipes.ts';
import { pythonFile } from '../python-files.ts';

export class PythonProcess {
  ended = false;
  private readonly log: string;
  private readonly child: ChildProcess;
  private readonly requests: number;
  private readonly answers: number;
  private received = '';
  private isWatched = false;
  private isComplete = false;

  /** The process exits if it works for `timeout` seconds without sending a message, which bounds every wait for an answer. */
  constructor(python: string, folder: string, timeout: number, env: Readonly<Record<string, string>>) {
    this.log = join(folder, 'log');
    execFileSync('mkfifo', [join(folder, 'requests'), join(folder, 'answers')]);
    const requests = pipeAt(join(folder, 'requests'), 0);
    const answers = pipeAt(join(folder, 'answers'), constants.O_NONBLOCK);
    const log = openSync(this.log, 'a');
    this.child = spawn(python, [pythonFile('helper.py'), String(timeout)], {
      // A task that may finish after the first Ctrl-C can still need this process, so the terminal's signal must not
      // reach it.
      detached: true,
      stdio: ['ignore', log, log, requests.reading, answers.writing],
      env: { ...process.env, ...env, ANSIBLE_LOCAL_TEMP: folder },
    });
    // A failure to start is ignored here, because it shows as the end of the answer pipe.
    this.child.on('error', () => {}).unref();
    for (const descriptor of [log, requests.reading, answers.writing]) closeSync(descriptor);
    [this.requests, this.answers] = [requests.writing, answers.reading];
  }

  send(line: string): void {
    try {
      if (!this.ended) writeFileSync(this.requests, line);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
    }
  }

  /** Whether a whole line has come, or the process has ended. It never blocks. */
  hasAnswered(): boolean {
    while (!this.isComplete && !this.ended) {
      const chunk = readWaiting(this.answers);
      if (!chunk) return false;
      if (chunk.length === 0) this.end();
      this.received += chunk.toString('latin1');
      this.isComplete = chunk.at(-1) === 0x0a;
    }
    return true;
  }

  /** The line that has come. Undefined means that the process has ended without one. */
  takeAnswer(): string | undefined {
    const line = this.isComplete ? this.received : undefined;
    [this.received, this.isComplete] = ['', false];
    return line;
  }

  /** Gives a function that returns what it and its children have printed from now on, or for the first call ever. */
  watch(): () => string {
    const start = this.isWatched ? statSync(this.log).size : 0;
    this.isWatched = true;
    return () => readFileSync(this.log).toString('utf8', start);
  }

  /** Ends a process that is at work, with the commands that its plugin runs. */
  interrupt(): void {
    if (!this.ended && this.child.pid !== undefined) killTree(this.child.pid);
    this.end();
  }

  end(): void {
    if (this.ended) return;
    this.ended = true;
    this.child.kill('SIGKILL');
    for (const descriptor of [this.requests, this.answers]) closeSync(descriptor);
  }
}
