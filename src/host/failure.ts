import { RunnerError, type ErrorDetails } from '../errors/error.ts';

/** The host cannot be reached, or was lost in the middle of a command. */
export class Unreachable extends RunnerError {
  constructor(message: string, details?: ErrorDetails) {
    super('unreachable', message, details);
  }
}

/** A command ended with an exit code that its caller did not expect. */
export class CommandFailed extends RunnerError {
  constructor(readonly output: { readonly rc: number; readonly stdout: string; readonly stderr: string }) {
    super('command-failed', output.stderr.trim() || output.stdout.trim() || `a command exited with code ${output.rc}`);
  }
}
