// Reads the YAML and JSON that describe roles and collections, keeping the place of each field.
import { readBytes } from '../config/read.ts';
import { ParseError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { decodeFile } from '../text/utf8.ts';
import { spanOf, valueSpan } from '../values/positions.ts';
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';
import { parseYaml } from '../values/yaml/load.ts';

export interface ListEntry {
  readonly value: Value;
  readonly at: Span | undefined;
}

/** `shownAs` names the file in errors, where its own path would mean nothing to the user. */
export function readYaml(path: string, shownAs = path): Value {
  return parseYaml({ path: shownAs, text: decodeFile(readBytes(path), shownAs) });
}

export function entriesOf(owner: Dict, key: string): ListEntry[] {
  const list = owner.get(key) ?? [];
  if (!Array.isArray(list)) throw invalid(`the ${key} must be a list`, valueSpan(owner, key) ?? spanOf(owner));
  return list.map((value, index) => ({ value, at: valueSpan(list, index) }));
}

/** A number is taken as it was written, or the version `1.10` would become `1.1`. */
export function textOf(fields: Dict, key: string): string | undefined {
  const [value = null, at] = [fields.get(key), valueSpan(fields, key)];
  if (value === null || value === '') return undefined;
  if (value instanceof Dict || Array.isArray(value)) throw invalid(`"${key}" must be text`, at);
  const written = typeof value === 'string' ? undefined : at?.file.text.slice(at.start, at.end);
  return written !== undefined && /^[\w.+-]+$/.test(written) ? written : toText(value);
}

export function invalid(message: string, at: Span | undefined, hint?: string): ParseError {
  return new ParseError('bad-requirement', message, { at, hint });
}
