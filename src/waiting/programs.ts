// Programs that a render runs on the controller.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { waitFor } from './replay.ts';

const MAX_OUTPUT_MIB = 256;
const MAX_OUTPUT = MAX_OUTPUT_MIB * 2 ** 20;
const TOO_MUCH = `it printed more than ${MAX_OUTPUT_MIB} MiB`;

interface ProgramOptions {
  readonly cwd?: string | undefined;
  readonly input?: string;
}

export interface ProgramResult {
  readonly status: number | null;
  readonly signal: string | null;
  /** Why it could not be started, or was stopped. */
  readonly failure: string | undefined;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

export function runProgram(file: string, args: readonly string[], options: ProgramOptions): ProgramResult {
  return waitFor(
    JSON.stringify([file, args, options]),
    (signal) => runAlongside(file, args, options, signal),
    () => runProgramBlocking(file, args, options),
  );
}

export function runProgramBlocking(file: string, args: readonly string[], options: ProgramOptions): ProgramResult {
  const { error, ...result } = spawnSync(file, args, { ...options, maxBuffer: MAX_OUTPUT });
  return { ...result, failure: (error as NodeJS.ErrnoException)?.code === 'ENOBUFS' ? TOO_MUCH : error?.message };
}

function runAlongside(
  file: string,
  args: readonly string[],
  { cwd, input }: ProgramOptions,
  abort: AbortSignal,
): Promise<ProgramResult> {
  return new Promise((resolve) => {
    const child = spawn(file, args, { cwd });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    let size = 0;
    let failure: string | undefined;
    const stop = (): void => stopChild(child);
    const collect = (chunks: Buffer[]) => (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_OUTPUT) return void chunks.push(chunk);
      failure = TOO_MUCH;
      stop();
    };
    abort.addEventListener('abort', stop);
    child.on('error', (error) => (failure = error.message));
    child.on('close', (status, signal) => {
      abort.removeEventListener('abort', stop);
      resolve({ status, signal, failure, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) });
    });
    // A child that could not be given descriptors has no streams. One that ends early does not read its input.
    child.stdout?.on('data', collect(stdout));
    child.stderr?.on('data', collect(stderr));
    child.stdin?.on('error', () => {}).end(input);
  });
}

export function stopChild(child: ChildProcess): void {
  if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) killTree(child.pid);
  for (const stream of child.stdio) stream?.destroy();
}

/**
 * Kills a process and its descendants. Node can give a child a process group of its own only together with a session,
 * in which `ssh` or `sudo` could no longer ask on the terminal.
 */
export function killTree(pid: number): void {
  try {
    // Once stopped it starts no further child.
    process.kill(pid, 'SIGSTOP');
    try {
      childrenOf(pid).forEach(killTree);
    } finally {
      process.kill(pid, 'SIGKILL');
    }
  } catch {
    // It has ended by itself, or is another user's.
  }
}

function childrenOf(pid: number): number[] {
  const listed =
    process.platform === 'linux'
      ? readdirSync(`/proc/${pid}/task`).map((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8'))
      : [spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout];
  return (listed.join(' ').match(/\d+/g) ?? []).map(Number);
}
