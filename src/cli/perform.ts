import { RunnerError } from '../errors/error.ts';

/** Runs a command's body, which returns its exit code. Only our own bugs escape, with their stack. */
export async function perform(body: () => Promise<number>): Promise<void> {
  try {
    process.exitCode = await body();
  } catch (error) {
    if (!(error instanceof RunnerError)) throw error;
    process.stderr.write(`error[${error.code}]: ${error.message}\n`);
    process.exitCode = error.exitCode;
  }
}
