// Python's `pprint`: what does not fit in 80 columns is written a member a line.
import { compare, compareText } from '../../values/compare.ts';
import { repr, reprString, typeName } from '../../values/print.ts';
import { Dict, Tuple, tuple, type Value } from '../../values/value.ts';
import { splitLines, textLength } from '../runtime/strings.ts';
import { type Filters, simple } from './define.ts';

const WIDTH = 80;

function withSortedKeys(value: Value): Value {
  if (Array.isArray(value))
    return value instanceof Tuple ? tuple(value.map(withSortedKeys)) : value.map(withSortedKeys);
  if (!(value instanceof Dict)) return value;
  const keys = value.keys().toSorted((left, right) => {
    const byType = typeof left === typeof right ? 0 : compareText(typeName(left), typeName(right));
    return byType || compare(left, right);
  });
  return new Dict(keys.map((key) => [key, withSortedKeys(value.get(key) ?? null)]));
}

/** `trailing` is the room to keep for the brackets and comma that follow. */
function layOut(value: Value, column: number, trailing: number): string {
  const oneLine = repr(value);
  if (textLength(oneLine) <= WIDTH - column - trailing) return oneLine;
  if (typeof value === 'string') return layOutText(value, column, trailing);
  const separator = `,\n${' '.repeat(column + 1)}`;
  if (Array.isArray(value)) {
    const [open, close] = value instanceof Tuple ? ['(', value.length === 1 ? ',)' : ')'] : ['[', ']'];
    const items = value.map((item, index) =>
      layOut(item, column + 1, index === value.length - 1 ? trailing + close.length : 1),
    );
    return open + items.join(separator) + close;
  }
  if (!(value instanceof Dict)) return oneLine;
  const members = value.entries().map(([key, item], index) => {
    const label = `${repr(key)}: `;
    return label + layOut(item, column + 1 + textLength(label), index === value.size - 1 ? trailing + 1 : 1);
  });
  return `{${members.join(separator)}}`;
}

/** Adjacent string literals, cut at line ends and then between words. At the top they need parentheses. */
function layOutText(text: string, column: number, trailing: number): string {
  const margin = column === 0 ? 1 : 0;
  const pieces = splitLines(text, true).flatMap((line, row, lines) => {
    const filled: string[] = [];
    line.match(/\S+\s*|\s+/g)!.forEach((word, index, words) => {
      const isLast = row === lines.length - 1 && index === words.length - 1;
      const room = WIDTH - column - margin - (isLast ? trailing + margin : 0);
      const fits = index > 0 && textLength(reprString(filled.at(-1) + word)) <= room;
      filled.push(fits ? filled.pop() + word : word);
    });
    return filled;
  });
  if (pieces.length < 2) return reprString(text);
  const literals = pieces.map(reprString).join(`\n${' '.repeat(column + margin)}`);
  return margin ? `(${literals})` : literals;
}

export const pprintFilters: Filters = { pprint: simple((input) => layOut(withSortedKeys(input), 0, 0)) };
