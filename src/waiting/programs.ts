// Programs that a render runs on the controller.
import { resolve } from 'node:path';
import { RunnerError } from '../errors/error.ts';
import { quoteWord } from '../text/words.ts';
import { Launcher } from './launcher.ts';
import { once, pollUntil, takeSlot, whenOver } from './replay.ts';

const MAX_OUTPUT_MIB = 256;

interface ProgramOptions {
  readonly cwd?: string | undefined;
  /** Text without a NUL. No command line shows it. */
  readonly input?: string;
}

export interface ProgramResult {
  /** As a shell gives it, or else why the program was stopped. */
  readonly status: number | string;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
}

export function runProgram(words: readonly string[], { cwd = '.', input }: ProgramOptions): ProgramResult {
  const feed = input === undefined ? '' : `printf %s ${quoteWord(input)} |`;
  const code = `cd -P -- ${quoteWord(resolve(cwd))} && ${feed} exec ${words.map(quoteWord).join(' ')}`;
  const program = once(code, () => (takeSlot(), new Program(code)));
  while (!program.result) pollUntil(() => program.advance());
  return program.result;
}

/** Each with the environment that it was started in, which a callback may change. */
const idle: { readonly launcher: Launcher; readonly environment: string }[] = [];

function takeLauncher(environment: string): Launcher {
  for (let last; (last = idle.pop()); last.launcher.end())
    if (last.environment === environment && last.launcher.isUsable) return last.launcher;
  try {
    return new Launcher();
  } catch (error) {
    const hint = 'Check that TMPDIR is a folder that can be written to.';
    throw new RunnerError('command-failed', `cannot start a program: ${(error as Error).message}`, { hint });
  }
}

class Program {
  result: ProgramResult | undefined;
  private readonly environment = JSON.stringify(process.env);
  private readonly launcher = takeLauncher(this.environment);
  private readonly output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  private size = 0;
  private status: number | undefined;

  constructor(code: string) {
    whenOver(() => this.result ?? this.stop('the run has ended'));
    this.launcher.start(code);
  }

  /** Takes what has come, and says whether anything has. As in Ansible, the output ends with the last writer of `stdout`. */
  advance(): boolean {
    if (this.result) return true;
    const line = this.status === undefined ? this.launcher.read('status') : undefined;
    if (line?.length === 0) return this.stop('its shell was killed');
    if (line) this.status = Number(line);
    const [out, errors] = (['stdout', 'stderr'] as const).map((stream) => {
      const chunk = this.launcher.read(stream);
      if (chunk?.length) this.output[stream].push(chunk);
      this.size += chunk?.length ?? 0;
      return chunk;
    });
    if (this.size > MAX_OUTPUT_MIB * 2 ** 20) return this.stop(`it printed more than ${MAX_OUTPUT_MIB} MiB`);
    if (out?.length || errors?.length) return true;
    if (this.status === undefined || !out) return false;
    const { stdout, stderr } = this.output;
    this.result = { status: this.status, stdout: Buffer.concat(stdout.splice(0)), stderr: Buffer.concat(stderr) };
    // A daemon that has kept `stderr` would write into the next program's.
    if (errors) idle.push({ launcher: this.launcher, environment: this.environment });
    else this.launcher.end();
    return true;
  }

  private stop(reason: string): true {
    this.launcher.end();
    this.result = { status: reason, stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
    return true;
  }
}
