// The stated limits of templates. Each is far above real use, and docs/templates.md lists them.
import { RunnerError } from '../../errors/error.ts';

/** Items in a `range()`. Jinja's sandbox has the same limit. */
export const MAX_RANGE = 100_000;
/** Items or characters that one repetition, padding or format may make. */
export const MAX_REPETITION = 10_000_000;
/** Bits in the result of a power or a product of integers. */
export const MAX_INTEGER_BITS = 1_000_000;
/** Expressions and statements written inside one another. */
export const MAX_SYNTAX_NESTING = 100;
/** Variables, macros, includes and recursive loops that are being rendered inside one another. */
export const MAX_DEPTH = 250;

export function overLimit(message: string, hint?: string): RunnerError {
  return new RunnerError('template-limit', message, { hint });
}

/** Refuses to build a text or list of this size if it is past the limit. */
export function checkSize(size: number): void {
  if (size > MAX_REPETITION) throw overLimit(`this would make more than ${MAX_REPETITION} items or characters`);
}
