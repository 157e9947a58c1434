import path from 'node:path';
import type { Problem } from '../../errors/error.ts';
import { locate, type Span } from '../../errors/source.ts';
import { harmlessLine, harmlessOutput } from '../terminal/harmless.ts';
import type { Masker } from './masker.ts';

export interface Place {
  readonly path: string;
  readonly line: number;
  readonly column: number;
}

/** The line of a problem, in three parts, and the line above it. */
export interface Excerpt {
  readonly above: string | undefined;
  readonly before: string;
  readonly marked: string;
  readonly after: string;
}

export interface SafeProblem {
  readonly code: string;
  readonly message: string;
  readonly hint: string | undefined;
  readonly place: Place | undefined;
  readonly excerpt: Excerpt | undefined;
}

export function safeProblem({ code, message, hint, at }: Problem, masker: Masker): SafeProblem {
  return {
    code,
    message: harmlessOutput(masker.mask(message)),
    hint: hint === undefined ? undefined : harmlessOutput(masker.mask(hint)),
    place: placeOf(at),
    excerpt: at && !at.file.secret ? excerptOf(at, masker) : undefined,
  };
}

export function placeOf(at: Span | undefined): Place | undefined {
  return at && { path: harmlessLine(at.file.path), ...locate(at) };
}

/** `file:line:column`, with a file below the current folder named from there. */
export function describePlace({ path: file, line, column }: Place): string {
  return `${describePath(file)}:${line}:${column}`;
}

/** `file:line`, likewise. */
export function describeLine(place: Place | undefined): string | undefined {
  return place && `${describePath(place.path)}:${place.line}`;
}

export function describePath(file: string): string {
  const folder = process.cwd() + path.sep;
  return file.startsWith(folder) ? file.slice(folder.length) : file;
}

function excerptOf({ file: { text }, start, end }: Span, masker: Masker): Excerpt {
  const startOfLine = (offset: number): number => (offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1);
  const lineStart = startOfLine(start);
  const newline = text.indexOf('\n', start);
  const lineEnd = newline === -1 ? text.length : newline;
  const aboveStart = lineStart === 0 ? 0 : startOfLine(lineStart - 1);
  const markEnd = Math.max(start, Math.min(end, lineEnd));
  const lines = text.slice(aboveStart, lineEnd);
  const part = (from: number, to: number): string => {
    const masked = masker.maskPart(lines, from - aboveStart, to - aboveStart);
    return harmlessLine(masked.replace(/^\ufeff|\r$/g, '').replaceAll('\t', '    '));
  };
  return {
    above: lineStart === 0 ? undefined : part(aboveStart, lineStart - 1),
    before: part(lineStart, start),
    marked: part(start, markEnd),
    after: part(markEnd, lineEnd),
  };
}
