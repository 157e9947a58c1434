import { RunnerError } from '../errors/error.ts';
import { outputLost } from '../report/terminal/print.ts';

type Handler = (...operandsThenFlags: never[]) => number | Promise<number>;

/** A commander action that loads its command's code only when that command is chosen. */
export function lazyAction(load: () => Promise<Handler>): (...args: unknown[]) => Promise<void> {
  return (...args) => perform(async () => (await load())(...(args as never[])));
}

/** Runs a command's body, which returns its exit code. Only our own bugs escape, with their stack. */
export async function perform(body: () => Promise<number>): Promise<void> {
  // EPIPE from a reader such as `head` is not an error. Any other write error is, unless a run has its own listener to
  // report it.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE' || process.stdout.listenerCount('error') > 1) return;
    void printError(outputLost(error)).then((status) => (process.exitCode = status));
  });
  // An error on standard error cannot be reported anywhere, and must not stop the work half way.
  process.stderr.on('error', () => {});
  try {
    const status = await body();
    process.exitCode ||= status;
  } catch (error) {
    process.exitCode = await printError(error);
  }
}

/** Prints an error that ends a command, and gives its exit code. */
export async function printError(error: unknown): Promise<number> {
  if (!(error instanceof RunnerError)) throw error;
  const { formatProblem } = await import('../report/problem.ts');
  const { wantsColour } = await import('../report/terminal/palette.ts');
  process.stderr.write(`${formatProblem(error, 'error', { colour: wantsColour(process.stderr) })}\n`);
  return error.exitCode;
}
