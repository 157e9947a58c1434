// Shell commands that a render runs. Node copies its whole address space to start a program, which takes longer than most
// commands do, so a small long-lived Perl starts them. A shell could not tell a signal from an exit status.
import { spawn, spawnSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { constants as system, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeAt } from './named-pipes.ts';
import { killTree, MAX_OUTPUT, type ProgramResult, runProgram, TOO_MUCH } from './programs.ts';
import { once, pollUntil, takeSlot, whenOver } from './replay.ts';

/**
 * A request is a folder and a command, each ended by NUL. An answer is frames of a kind, a length and data: what the
 * command wrote to descriptor 1 or 2, and last its wait status. Meanwhile an empty frame comes every 5 ms, so that a read
 * may block. Signals are caught and not ignored, which commands would inherit.
 */
const PROGRAM = String.raw`
$SIG{$_} = sub {} for qw(HUP INT QUIT TERM CHLD);
binmode STDIN; binmode STDOUT; $/ = "\0"; $| = 1;
sub frame { print pack 'C N/a*', @_ }
frame 0, '';
while (defined(my $folder = <STDIN>)) {
  my $command = <STDIN>;
  chomp($folder, $command);
  pipe(my $out, my $to_out) && pipe(my $err, my $to_err) && defined(my $pid = fork) or exit;
  unless ($pid) {
    open STDIN, '<', '/dev/null'; open STDOUT, '>&', $to_out; open STDERR, '>&', $to_err;
    chdir $folder and exec '/bin/sh', '-c', $command;
    print STDERR "cannot start it in $folder: $!";
    exit 127;
  }
  close $to_out; close $to_err; binmode $out; binmode $err;
  my %open = (1, $out, 2, $err);
  while (%open) {
    my $ready = '';
    vec($ready, fileno $_, 1) = 1 for values %open;
    my $count = select $ready, undef, undef, 0.005;
    frame 0, '' unless $count;
    next unless $count > 0;
    for (grep { vec $ready, fileno $open{$_}, 1 } keys %open) {
      if (sysread $open{$_}, my $data, 65536) { frame $_, $data } else { delete $open{$_} }
    }
  }
  until (waitpid $pid, 1) { frame 0, '' unless select undef, undef, undef, 0.005 }
  frame 3, $?;
}`;

const [ALIVE, STDOUT, STDERR] = [0, 1, 2];
const HEADER = 5;
const SIGNAL_NAMES = new Map(
  Object.entries(system.signals)
    .toReversed()
    .map(([name, number]) => [number, name]),
);

interface Job {
  readonly stdout: Buffer[];
  readonly stderr: Buffer[];
  size: number;
  result?: ProgramResult;
}

class Launcher {
  ended = false;
  isReady = false;
  job: Job | undefined;
  private readonly pid: number | undefined;
  private readonly requests: number;
  /** Two descriptors of one pipe. */
  private readonly answers: { readonly blocking: number; readonly polled: number };
  private readonly buffer = Buffer.allocUnsafe(128 * 1024);
  private received = Buffer.alloc(0);

  constructor(readonly environment: string) {
    const folder = mkdtempSync(join(tmpdir(), 'runner-lookup-'));
    try {
      spawnSync('mkfifo', ['requests', 'answers'], { cwd: folder });
      const requests = pipeAt(join(folder, 'requests'), 0);
      const answers = pipeAt(join(folder, 'answers'), constants.O_NONBLOCK);
      this.requests = requests.writing;
      this.answers = { polled: answers.reading, blocking: openSync(join(folder, 'answers'), 'r') };
      const child = spawn('perl', ['-e', PROGRAM], { stdio: [requests.reading, answers.writing, 'ignore'] });
      // A failure to start shows as the end of the answers.
      child.on('error', () => {}).unref();
      this.pid = child.pid;
      for (const descriptor of [requests.reading, answers.writing]) closeSync(descriptor);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }

  start(job: Job, folder: string, command: string): void {
    this.job = job;
    try {
      writeFileSync(this.requests, `${folder}\0${command}\0`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
    }
  }

  /** Takes in what has come, up to a bound so that an endless output cannot hold the run. */
  receive(how: 'blocking' | 'polled'): void {
    try {
      for (let reads = 0; reads < 64 && !this.ended; reads++) {
        const size = readSync(this.answers[how], this.buffer);
        if (size === 0) return this.end('the process that had started it has ended');
        this.received = Buffer.concat([this.received, this.buffer.subarray(0, size)]);
        while (this.received.length >= HEADER && this.received.length >= HEADER + this.received.readUInt32BE(1)) {
          const end = HEADER + this.received.readUInt32BE(1);
          this.take(this.received[0]!, this.received.subarray(HEADER, end));
          this.received = this.received.subarray(end);
        }
        if (!this.job || how === 'blocking') return;
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    }
  }

  private take(kind: number, data: Buffer): void {
    const { job } = this;
    if (kind === ALIVE) this.isReady = true;
    else if (job && (kind === STDOUT || kind === STDERR)) {
      (kind === STDOUT ? job.stdout : job.stderr).push(data);
      if ((job.size += data.length) > MAX_OUTPUT) this.kill(TOO_MUCH);
    } else {
      const status = Number(data.toString());
      const signal = status & 0x7f ? (SIGNAL_NAMES.get(status & 0x7f) ?? `signal ${status & 0x7f}`) : null;
      this.finish({ status: signal ? null : status >> 8, signal, failure: undefined });
    }
  }

  private finish(ending: Omit<ProgramResult, 'stdout' | 'stderr'>): void {
    const { job } = this;
    if (job)
      job.result = {
        ...ending,
        stdout: Buffer.concat(job.stdout.splice(0)),
        stderr: Buffer.concat(job.stderr.splice(0)),
      };
    this.job = undefined;
  }

  kill(failure: string): void {
    if (!this.ended && this.pid !== undefined) killTree(this.pid);
    this.end(failure);
  }

  /** An idle launcher exits once its requests are closed. */
  end(failure?: string): void {
    if (!this.ended) for (const descriptor of [this.requests, ...Object.values(this.answers)]) closeSync(descriptor);
    this.ended = true;
    this.finish({ status: null, signal: null, failure });
  }
}

let launchers: Launcher[] = [];
let isAvailable = true;

/** Undefined on a controller that has no Perl, or no room for named pipes. */
function idleLauncher(): Launcher | undefined {
  const environment = JSON.stringify(process.env);
  for (const idle of launchers.filter(({ job }) => !job)) {
    if (idle.environment === environment) idle.receive('polled');
    else idle.end();
  }
  launchers = launchers.filter(({ ended }) => !ended);
  const idle = launchers.find(({ job }) => !job);
  if (idle || !isAvailable) return idle;
  try {
    return launchers[launchers.push(new Launcher(environment)) - 1];
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    isAvailable = false;
    return undefined;
  }
}

/** Runs `/bin/sh -c COMMAND` with nothing on its standard input. */
export function runShell(command: string, cwd = process.cwd()): ProgramResult {
  const { launcher, job } = once(`sh ${cwd} ${command}`, () => {
    takeSlot();
    const started: Job = { stdout: [], stderr: [], size: 0 };
    const idle = idleLauncher();
    idle?.start(started, cwd, command);
    whenOver(() => idle?.job === started && idle.kill('it was interrupted'));
    return { launcher: idle, job: started };
  });
  const hasEnded = (how: 'blocking' | 'polled') => (): boolean => (launcher!.receive(how), job.result !== undefined);
  if (launcher && !job.result) pollUntil(hasEnded('polled'), hasEnded('blocking'));
  if (launcher?.isReady) return job.result!;
  isAvailable = false;
  return runProgram('/bin/sh', ['-c', command], { cwd });
}
