import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** The built command, as a program and its first argument. */
export const RUNNER = [process.execPath, fileURLToPath(new URL('../../dist/runner.js', import.meta.url))];

export interface Finished {
  /** The exit code, or null when a signal ended the program. */
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface ProgramOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string | Uint8Array;
  /** Milliseconds after which the program and its children are killed, and the promise rejects. */
  timeout?: number;
}

/** Runs a program to its end, with no terminal. A non-zero exit is an answer and not an error. */
export function runProgram(command: readonly string[], options: ProgramOptions = {}): Promise<Finished> {
  const { cwd, env, input, timeout = 280_000 } = options;
  const [program = '', ...args] = command;
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, detached: true });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
    // A program is free to exit without reading its input.
    child.stdin.on('error', () => {}).end(input);
    const timer = setTimeout(() => {
      reject(new Error(`${command.join(' ')} did not end in ${timeout} ms\n${output.stdout}${output.stderr}`));
      if (child.pid && child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
    }, timeout);
    child.on('error', reject);
    child.on('close', (status) => {
      clearTimeout(timer);
      resolve({ status, ...output });
    });
  });
}

/** Runs a program that has to succeed, and gives what it printed. */
export async function outputOf(command: readonly string[], options?: ProgramOptions): Promise<string> {
  const { status, stdout, stderr } = await runProgram(command, options);
  if (status !== 0) throw new Error(`${command.join(' ')} exited with ${status}\n${stdout}${stderr}`);
  return stdout;
}
