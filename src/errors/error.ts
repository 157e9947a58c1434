import type { Span } from './source.ts';

/** Something to tell the user: an error or a warning. One renderer, in `report`, draws it. */
export interface Problem {
  /** Stable and kebab-case, such as `unknown-argument`. */
  readonly code: string;
  readonly message: string;
  readonly at?: Span | undefined;
  readonly hint?: string | undefined;
}

/** Receives warnings. The same code and message at the same position is shown once. */
export type Warn = (warning: Problem) => void;

export type ErrorDetails = Pick<Problem, 'at' | 'hint'>;

/** A failure that is the input's or the world's fault. Any other exception is our bug, and prints a stack. */
export class RunnerError extends Error implements Problem {
  /** Ansible's exit code, for when this error ends the run. */
  readonly exitCode: number = 1;
  at: Span | undefined;
  readonly hint: string | undefined;

  constructor(
    readonly code: string,
    message: string,
    { at, hint }: ErrorDetails = {},
  ) {
    super(message);
    this.at = at;
    this.hint = hint;
  }
}

/** A file that is not valid YAML or not a valid playbook, role or inventory. */
export class ParseError extends RunnerError {
  override readonly exitCode: number = 4;
}

/** Options that contradict each other or name nothing. */
export class UsageError extends RunnerError {
  override readonly exitCode: number = 5;
}

/** runner will not go on with a host. The host fails, and no `ignore_errors`, `rescue` or `always` applies. */
export class Refusal extends RunnerError {}

/** Runs `work`, giving any error from it that has no position this one. */
export function withPosition<T>(at: Span | (() => Span | undefined) | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof RunnerError) error.at ??= typeof at === 'function' ? at() : at;
    throw error;
  }
}

/** The result of `work`, or the `RunnerError` that it throws. */
export function resultOrError<T>(work: () => T): T | RunnerError {
  try {
    return work();
  } catch (error) {
    if (error instanceof RunnerError) return error;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
