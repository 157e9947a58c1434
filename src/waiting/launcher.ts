// A shell that starts one program after another. It forks in a fraction of the time that Node needs, and a render can
// poll it, where Node would tell of a child's end only through the event loop.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { closeSync, constants, existsSync, mkdtempSync, openSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stopChild } from './kill.ts';
import { pipeAt, readWaiting } from './named-pipes.ts';

/** The shell outlasts the terminal's signals, which its programs still get, and ends with its input. */
const PRELUDE = `trap : HUP INT QUIT TERM; trap 'rm -rf "$1"' EXIT PIPE\n`;

export class Launcher {
  private readonly folder = mkdtempSync(join(tmpdir(), 'runner-lookup-'));
  private readonly shell: ChildProcess;
  private readonly requests: number;
  private readonly pipes: { readonly status: number; readonly stdout: number; readonly stderr: number };

  constructor() {
    const path = (name: string): string => join(this.folder, name);
    try {
      execFileSync('/bin/sh', ['-c', 'command -p mkfifo requests status stdout stderr'], { cwd: this.folder });
    } catch (error) {
      rmdirSync(this.folder);
      throw error;
    }
    const [requests, status] = [pipeAt(path('requests'), 0), pipeAt(path('status'), constants.O_NONBLOCK)];
    const open = (name: string): number => openSync(path(name), constants.O_RDONLY | constants.O_NONBLOCK);
    this.shell = spawn('/bin/sh', ['-s', this.folder], { stdio: [requests.reading, status.writing, 'ignore'] });
    // A failure to start shows as the end of the status pipe.
    this.shell.on('error', () => {}).unref();
    for (const descriptor of [requests.reading, status.writing]) closeSync(descriptor);
    this.requests = requests.writing;
    this.pipes = { status: status.reading, stdout: open('stdout'), stderr: open('stderr') };
    writeFileSync(this.requests, PRELUDE);
  }

  /** While it was idle, its shell may have been killed, or a task may have emptied the temporary folder. */
  get isUsable(): boolean {
    return (
      this.read('status') === undefined && ['stdout', 'stderr'].every((name) => existsSync(join(this.folder, name)))
    );
  }

  /** Runs shell code in a subshell. Its exit code then comes as a line of `status`. */
  start(code: string): void {
    // Each is first opened for reading too, or the shell would wait for ever if runner had just been killed.
    const streams = '</dev/null 1<>"$1/stdout" >"$1/stdout" 2<>"$1/stderr" 2>"$1/stderr"';
    writeFileSync(this.requests, `(${code}) ${streams}; echo $?\n`);
  }

  read(pipe: keyof Launcher['pipes']): Buffer | undefined {
    return readWaiting(this.pipes[pipe]);
  }

  /** Kills the shell, with the program that it runs. */
  end(): void {
    stopChild(this.shell);
    for (const descriptor of [this.requests, ...Object.values(this.pipes)]) closeSync(descriptor);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
