import { ParseError } from '../errors/error.ts';
import type { SourceFile, Span } from '../errors/source.ts';

export interface Line extends Span {
  /** Without the space around it, like the span. */
  readonly text: string;
  readonly indent: number;
}

/** The lines of a file that are not blank, whatever ends them. A byte order mark is passed over. */
export function* linesOf(file: SourceFile): Generator<Line> {
  const nul = file.text.indexOf('\0');
  if (nul !== -1) {
    const at = { file, start: nul, end: nul + 1 };
    throw new ParseError('not-utf8', 'this file holds NUL bytes', { at, hint: 'If it is UTF-16, save it as UTF-8.' });
  }
  for (const { 0: whole, index } of file.text.matchAll(/[^\r\n\uFEFF][^\r\n]*/g)) {
    const text = whole.trim();
    const indent = whole.length - whole.trimStart().length;
    if (text !== '') yield { file, start: index + indent, end: index + indent + text.length, text, indent };
  }
}
