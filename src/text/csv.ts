// CSV as Python's reader takes it: a quote counts only at the start of a field, and nothing is an error.
import { RunnerError } from '../errors/error.ts';
import { literalInPattern } from './escapes.ts';

/** An empty line is a row with no fields. */
export function parseCsv(text: string, delimiter: string, skipInitialSpace = false): string[][] {
  if (Array.from(delimiter).length !== 1) throw new RunnerError('value-error', 'the delimiter must be one character');
  const mark = literalInPattern(delimiter);
  const field = `${skipInitialSpace ? ' *' : ''}(?:"([^"]*(?:""[^"]*)*)"?)?([^${mark}\\r\\n]*)(${mark}|\\r\\n?|\\n|$)`;
  const rows: string[][] = [];
  let row: string[] = [];
  for (const [whole, quoted = '', bare = '', ending] of text
    .replace(/^\ufeff/, '')
    .matchAll(new RegExp(field, 'guy'))) {
    if (whole === '' && row.length === 0) break;
    if (whole !== ending || ending === delimiter || row.length > 0) row.push(quoted.replaceAll('""', '"') + bare);
    if (ending === delimiter) continue;
    rows.push(row);
    row = [];
  }
  return rows;
}
