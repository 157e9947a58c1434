export interface PromptOptions {
  /** Do not echo the answer. */
  readonly secret?: boolean | undefined;
  /** One of the run's own passwords. Under Ansible's names, it is asked for even if standard input is no terminal. */
  readonly isPassword?: boolean | undefined;
  /** Lines to print before the question. */
  readonly preface?: string | undefined;
  /** Earlier answers for the arrow keys, the newest first. This answer is added. */
  readonly history?: string[] | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Asks the operator. Questions wait their turn, and the live view stands still meanwhile. */
export interface Prompter {
  /** Whether there is a terminal to ask on. */
  readonly interactive: boolean;
  /** The line typed, or undefined when nobody can answer. */
  ask(question: string, options?: PromptOptions): Promise<string | undefined>;
}
