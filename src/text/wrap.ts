// Python's `textwrap.wrap`, keeping tabs as they are.
import { pythonRegex } from './regex.ts';

export interface WrapOptions {
  readonly breakLongWords: boolean;
  readonly breakOnHyphens: boolean;
}

const LETTER = String.raw`[^\d\W]`;
const WORD_END = String.raw`[\w!"'&.,?]`;
/** Inside a word, a line may end after a hyphen between letters, or on either side of a dash. */
const HYPHEN_BREAK = [
  `(?:(?<=${LETTER}${LETTER}-)|(?<=${LETTER}-${LETTER}-))(?=${LETTER}-?${LETTER})`,
  String.raw`(?<=${WORD_END})(?=--+\w)`,
  String.raw`(?<=${WORD_END}--+)(?=\w)`,
].join('|');

export function wrapLine(line: string, width: number, options: WrapOptions): string[] {
  const pending = chunksOf(line, options.breakOnHyphens).toReversed();
  const lines: string[] = [];
  while (pending.length > 0) {
    if (lines.length > 0 && isBlank(pending.at(-1)!)) pending.pop();
    const taken: string[][] = [];
    let room = width;
    while (pending.length > 0 && pending.at(-1)!.length <= room) {
      room -= pending.at(-1)!.length;
      taken.push(pending.pop()!);
    }
    const next = pending.at(-1);
    if (next && next.length > width) {
      if (options.breakLongWords) {
        if (room > 0) taken.push(takeStart(next, room, options.breakOnHyphens));
      } else if (taken.length === 0) taken.push(pending.pop()!);
    }
    if (taken.length > 0 && isBlank(taken.at(-1)!)) taken.pop();
    if (taken.length > 0) lines.push(taken.map((chunk) => chunk.toReversed().join('')).join(''));
  }
  return lines;
}

/** Words and runs of spaces, each as its code points in reverse, so that cutting the start off a long one is cheap. */
function chunksOf(line: string, breakOnHyphens: boolean): string[][] {
  const words = line.split(/([ \t-\r]+)/);
  const pieces = (word: string): (string | null | undefined)[] =>
    word.includes('-') ? pythonRegex(HYPHEN_BREAK).split(word) : [word];
  const chunks = breakOnHyphens && line.includes('-') ? words.flatMap(pieces) : words;
  return chunks.filter(Boolean).map((chunk) => Array.from(chunk!).toReversed());
}

/** Takes from a word as much as fits, or less if that ends the line with a hyphen. */
function takeStart(word: string[], room: number, breakOnHyphens: boolean): string[] {
  const start = word.slice(-room).toReversed();
  const hyphen = breakOnHyphens ? start.lastIndexOf('-') : -1;
  const breaksThere = hyphen > 0 && start.slice(0, hyphen).some((character) => character !== '-');
  return word.splice(breaksThere ? -hyphen - 1 : -room);
}

function isBlank(chunk: string[]): boolean {
  return chunk.every((character) => character.trim() === '');
}
