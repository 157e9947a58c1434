// Takes loaded YAML apart while keeping each piece's position.
import { ParseError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { authored, Template } from '../values/markers.ts';
import { keySpan, recordPositions, spanOf, valueSpan } from '../values/positions.ts';
import { toText, typeName } from '../values/print.ts';
import { Dict, mapMembers, type Value } from '../values/value.ts';
import type { Written } from './model.ts';

/** The members of a dict, by key. */
export type Members = ReadonlyMap<string, Written>;

export function whole(value: Value, at?: Span): Written {
  return { value, at: (Array.isArray(value) || value instanceof Dict ? spanOf(value) : undefined) ?? at };
}

export function wrongShape({ value, at }: Written, what: string, expected: string, hint?: string): ParseError {
  const found = value === null ? 'empty' : `a value of type ${typeName(value)}`;
  return new ParseError('wrong-shape', `${what} must be ${expected}, but is ${found}`, { at, hint });
}

export function membersOf(written: Written, what: string): Map<string, Written> {
  const { value: dict, at } = written;
  if (!(dict instanceof Dict)) throw wrongShape(written, what, 'a dict', 'Write it as lines of "key: value".');
  return new Map(
    Array.from(dict, ([key, value]) => [
      toText(key),
      { value, at: valueSpan(dict, key) ?? at, keyAt: keySpan(dict, key) ?? at },
    ]),
  );
}

/** The items of a list; nothing at all counts as an empty one. */
export function itemsOf(written: Written | undefined, what: string): Written[] {
  if (written === undefined || written.value === null) return [];
  const { value: list, at } = written;
  if (!Array.isArray(list)) throw wrongShape(written, what, 'a list', 'Start each item with "- ".');
  return list.map((value, index) => ({ value, at: valueSpan(list, index) ?? at }));
}

/** The items of a list, or the one value that stands in for a list. */
export function oneOrMany(written: Written | undefined): Written[] {
  if (written === undefined || written.value === null) return [];
  return Array.isArray(written.value) ? itemsOf(written, 'a list') : [written];
}

/** The text as written, if this is text at all. */
export function sourceText(value: Value): string | undefined {
  if (value instanceof Template) return value.source;
  return typeof value === 'string' ? value : undefined;
}

/** A piece cut out of written text. It is a template only if the text was one, so `!unsafe` holds. */
export function pieceOf(text: Written, piece: string): Written {
  return { value: text.value instanceof Template ? authored(piece, text.at) : piece, at: text.at, keyAt: text.at };
}

/** A dict of some members of another, which keep their positions. */
export function dictOf(
  members: readonly (readonly [string, Written])[],
  at: Span | undefined,
): Written & { value: Dict } {
  const value = new Dict(members.map(([name, member]) => [name, member.value]));
  if (at) {
    const member = (key: unknown): { key: Span; value: Span } | undefined => {
      const found = members.find(([name]) => name === key)?.[1];
      return found && { key: found.keyAt ?? at, value: found.at ?? at };
    };
    recordPositions(value, { whole: at, member });
  }
  return { value, at };
}

/** A copy in which each template is its own text. */
export function asWritten(value: Value): Value {
  return sourceText(value) ?? mapMembers(value, asWritten);
}
