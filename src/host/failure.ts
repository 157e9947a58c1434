import { RunnerError, type ErrorDetails } from '../errors/error.ts';

/** The host cannot be reached, or was lost in the middle of a command. */
export class Unreachable extends RunnerError {
  constructor(message: string, details?: ErrorDetails) {
    super('unreachable', message, details);
  }
}

/** A command ended with an exit code that its caller did not expect. */
export class CommandFailed extends RunnerError {
  constructor(
    readonly command: string,
    readonly output: { readonly rc: number; readonly stdout: string; readonly stderr: string },
  ) {
    super('command-failed', output.stderr.trim() || output.stdout.trim() || `a command exited with code ${output.rc}`);
  }
}

/** The failure to report if `error` means that the controller has run out of file descriptors. */
export function exhaustion(error: unknown): Unreachable | undefined {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENFILE') return new Unreachable('this machine has reached its limit of open files (fs.file-max)');
  if (code !== 'EMFILE') return undefined;
  // The one place where Node tells the limit without opening a file.
  const report = process.report.getReport() as { userLimits?: { open_files?: { soft?: number } } };
  const limit = report.userLimits?.open_files?.soft ?? 'unknown';
  return new Unreachable(`runner has reached its limit of open files (ulimit -n is ${limit})`, {
    hint: 'Raise the limit, or run fewer hosts at a time with --limit. An SSH host takes one file, a local shell three.',
  });
}
