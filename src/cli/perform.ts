import { RunnerError } from '../errors/error.ts';

/** Runs a command's body, which returns its exit code. Only our own bugs escape, with their stack. */
export async function perform(body: () => Promise<number>): Promise<void> {
  // A reader that stops early, as `head` does, is no fault. Anything else is, unless a run is reporting it itself.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE' && process.stdout.listenerCount('error') === 1) throw error;
  });
  try {
    process.exitCode = await body();
  } catch (error) {
    if (!(error instanceof RunnerError)) throw error;
    const { formatProblem } = await import('../report/problem.ts');
    const { wantsColour } = await import('../report/terminal/palette.ts');
    process.stderr.write(`${formatProblem(error, 'error', { colour: wantsColour(process.stderr) })}\n`);
    process.exitCode = error.exitCode;
  }
}
