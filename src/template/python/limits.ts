// The stated limits of templates. Each is far above real use, and docs/playbooks.md lists them.
import { RunnerError } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';

/** Items or characters that one range, loop, repetition or padding may make. */
const MAX_REPETITION = 10_000_000;
/** Bits in the result of a power or a product of integers. */
export const MAX_INTEGER_BITS = 1_000_000;
/** Expressions and statements written inside one another. */
export const MAX_SYNTAX_NESTING = 100;
/** Variables, macros, includes and recursive loops that are being rendered inside one another. */
const MAX_DEPTH = 250;

export const TEMPLATE_LIMIT = 'template-limit';

export function overLimit(message: string, hint?: string): RunnerError {
  return new RunnerError(TEMPLATE_LIMIT, message, { hint });
}

/** Refuses to build a text or list of this size if it is past the limit. */
export function checkSize(size: number): void {
  if (size > MAX_REPETITION) throw overLimit(`this would make more than ${MAX_REPETITION} items or characters`);
}

/** Runs `work`, turning JavaScript's own limits on the stack and on the size of texts and lists into ours. */
export function withinLimits<Result>(work: () => Result, at?: Span): Result {
  try {
    return work();
  } catch (error) {
    const failure = error instanceof RangeError ? outOfRoom(error) : error;
    if (failure instanceof RunnerError) failure.at ??= at;
    throw failure;
  }
}

function outOfRoom({ message }: RangeError): RunnerError {
  if (!message.includes('call stack')) return overLimit('this template makes a text or list that is too large');
  return overLimit(
    'this template, or the data in it, is nested too deeply',
    'Look for a chain of thousands of operators or "elif", or a list or dict that holds itself.',
  );
}

// Rendering is synchronous, so one count serves every host, and also stops a cycle that runs through `hostvars`.
let depth = 0;

export function deeper<Result>(work: () => Result): Result {
  if (depth >= MAX_DEPTH) {
    const message = `variables, macros and includes are nested more than ${MAX_DEPTH} levels deep`;
    throw overLimit(message, 'Look for one that refers to itself.');
  }
  depth++;
  try {
    return work();
  } finally {
    depth--;
  }
}
