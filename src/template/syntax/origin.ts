import { RunnerError } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import type { Site } from './nodes.ts';

/** A template's text, and where it was written. */
export interface Origin {
  readonly source: string;
  readonly at?: Span | undefined;
}

export const TEMPLATE_SYNTAX = 'template-syntax';

/** Where a stretch of a template is in its file, or the whole template if YAML's quoting hides that. */
export function spanIn({ source, at }: Origin, { start, end }: Site): Span | undefined {
  if (!at) return undefined;
  if (source === at.file.text) return { file: at.file, start, end };
  const written = at.file.text.slice(at.start, at.end);
  const whole = written.indexOf(source);
  const offset = whole === -1 ? findAgain(source.slice(start, end), start, source, written) : whole + start;
  return offset === undefined ? at : { file: at.file, start: at.start + offset, end: at.start + offset + end - start };
}

/** Indentation and folding move a piece of text, but its third occurrence is still the third. */
function findAgain(piece: string, start: number, source: string, written: string): number | undefined {
  if (piece === '') return undefined;
  const [inSource, inWritten] = [occurrences(piece, source), occurrences(piece, written)];
  return inSource.length === inWritten.length ? inWritten[inSource.indexOf(start)] : undefined;
}

function occurrences(piece: string, text: string): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(piece); at !== -1; at = text.indexOf(piece, at + 1)) found.push(at);
  return found;
}

export function syntaxError(origin: Origin, site: Site, message: string, hint?: string): RunnerError {
  return new RunnerError(TEMPLATE_SYNTAX, `template syntax error: ${message}`, { at: spanIn(origin, site), hint });
}
