import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { messageOf } from '../../errors/error.ts';
import { checkDescriptors, exhaustion } from '../descriptors.ts';
import { Unreachable } from '../failure.ts';
import { DRAIN_TIMEOUT_MS, type Channel } from './transport.ts';

export interface ProcessOptions extends Pick<SpawnOptions, 'cwd' | 'env'> {
  /** Tells from the exit code whether the program lost its way to the host. */
  readonly lost?: (code: number | null) => Promise<Unreachable | undefined>;
}

/** Starts a program on the controller, out of reach of the terminal's Ctrl-C: the run decides how commands end. */
export async function startProcess(command: readonly string[], options: ProcessOptions = {}): Promise<Channel> {
  const [program = '', ...args] = command;
  const { cwd, env, lost } = options;
  checkDescriptors();
  const child = spawn(program, args, { cwd, env, detached: true });
  await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'ENOENT' ? 'it is not installed, or not on the PATH' : messageOf(error);
    throw exhaustion(error) ?? new Unreachable(`cannot start ${program}: ${cause}`);
  });
  const streams = [child.stdin, child.stdout, child.stderr];
  // A broken pipe means that the program is gone, which `ended` reports.
  for (const emitter of [child, ...streams]) emitter.on('error', () => {});
  const closeStreams = (): void => streams.forEach((stream) => stream.destroy());
  child.once('exit', () => setTimeout(() => setImmediate(closeStreams), DRAIN_TIMEOUT_MS).unref());
  let destroyed = false;
  return {
    input: child.stdin,
    output: child.stdout,
    errors: child.stderr,
    ended: new Promise((resolve) => child.once('close', (code) => resolve(destroyed ? undefined : lost?.(code)))),
    destroy() {
      destroyed = true;
      closeStreams();
      child.kill();
      child.unref();
    },
  };
}

/** Keeps the end of what a program prints, to explain a failure with. */
export function tailOf(stream: Readable): () => string {
  let words = '';
  stream.on('data', (chunk: Buffer) => (words = (words + chunk.toString()).slice(-2000)));
  return () => words.trim();
}
