// A Python process that is spoken to synchronously, since a filter is called in the middle of a render.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import {
  closeSync,
  constants,
  mkdtempSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pythonFile } from '../python-files.ts';

const started: PythonProcess[] = [];

function cleanUp(): void {
  for (const python of started) {
    python.end();
    rmSync(python.folder, { recursive: true, force: true, maxRetries: 2 });
  }
}

export class PythonProcess {
  /** Private, and removed when runner ends. */
  readonly folder = mkdtempSync(join(tmpdir(), 'runner-'));
  ended = false;
  private readonly log = join(this.folder, 'log');
  private readonly child: ChildProcess;
  private readonly requests: number;
  private readonly answers: number;
  private readonly buffer = Buffer.allocUnsafe(64 * 1024);

  /** The process ends itself if it works for `timeout` seconds without a word, so no read blocks for longer. */
  constructor(python: string, timeout: number, env: Readonly<Record<string, string>>) {
    const [requests, answers] = [pipeAt(join(this.folder, 'requests')), pipeAt(join(this.folder, 'answers'))];
    const log = openSync(this.log, 'a');
    this.child = spawn(python, [pythonFile('helper.py'), String(timeout)], {
      stdio: ['ignore', log, log, requests.reading, answers.writing],
      env: { ...process.env, ...env, ANSIBLE_LOCAL_TEMP: this.folder },
    });
    // A program that cannot be started is noticed by its silence.
    this.child.on('error', () => {}).unref();
    for (const descriptor of [log, requests.reading, answers.writing]) closeSync(descriptor);
    [this.requests, this.answers] = [requests.writing, answers.reading];
    if (started.push(this) === 1) process.once('exit', cleanUp);
  }

  /** Sends a line and waits for one. Undefined means that the process has ended. */
  exchange(line: string): string | undefined {
    if (this.ended) return undefined;
    try {
      writeFileSync(this.requests, line);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
    }
    let answer = '';
    for (let size; (size = readSync(this.answers, this.buffer)) > 0;) {
      answer += this.buffer.toString('latin1', 0, size);
      if (this.buffer[size - 1] === 0x0a) return answer;
    }
    this.end();
    return undefined;
  }

  /** Gives a function that returns what it and its children have printed from now on. */
  watch(): () => string {
    const start = statSync(this.log).size;
    return () => readFileSync(this.log).toString('utf8', start);
  }

  end(): void {
    if (this.ended) return;
    this.ended = true;
    this.child.kill('SIGKILL');
    for (const descriptor of [this.requests, this.answers]) closeSync(descriptor);
  }
}

/** Both ends of a named pipe. Node's own pipes cannot be made to block. */
function pipeAt(path: string): { reading: number; writing: number } {
  execFileSync('mkfifo', [path]);
  // Opening either end waits for the other, unless someone is already there.
  const doorstop = openSync(path, constants.O_RDWR);
  const ends = { reading: openSync(path, 'r'), writing: openSync(path, 'w') };
  closeSync(doorstop);
  return ends;
}
