// Python's `textwrap.wrap`, keeping tabs as they are.

export interface WrapOptions {
  readonly breakLongWords: boolean;
  readonly breakOnHyphens: boolean;
}

const WORD = String.raw`[\p{L}\p{N}_]`;
const LETTER = String.raw`[\p{L}\p{Nl}\p{No}_]`;
const WORD_END = String.raw`[\p{L}\p{N}_!"'&.,?]`;
/** Inside a word, a line may end after a hyphen between letters, or on either side of a dash. */
const HYPHEN_BREAK = [
  `(?<=${LETTER}-?${LETTER}-)(?=${LETTER}-?${LETTER})`,
  `(?=--+${WORD})(?<=${WORD_END})`,
  `(?<=${WORD_END}--+)(?=${WORD})`,
].join('|');
let hyphenBreak: RegExp | undefined;

export function wrapLine(line: string, width: number, options: WrapOptions): string[] {
  const chunks = chunksOf(line, options.breakOnHyphens);
  const lengths = /[\ud800-\udbff]/.test(line)
    ? chunks.map((chunk) => Array.from(chunk).length)
    : chunks.map((chunk) => chunk.length);
  const lines: string[] = [];
  for (let next = 0; next < chunks.length;) {
    if (lines.length > 0 && isBlank(chunks[next]!)) next++;
    const taken: string[] = [];
    let room = width;
    while (next < chunks.length && lengths[next]! <= room) {
      room -= lengths[next]!;
      taken.push(chunks[next++]!);
    }
    if (next < chunks.length && lengths[next]! > width) {
      if (options.breakLongWords && room > 0) {
        const start = startOf(chunks[next]!, room, options.breakOnHyphens);
        taken.push(start.join(''));
        chunks[next] = chunks[next]!.slice(taken.at(-1)!.length);
        lengths[next]! -= start.length;
      } else if (taken.length === 0) taken.push(chunks[next++]!);
    }
    if (taken.length > 0 && isBlank(taken.at(-1)!)) taken.pop();
    if (taken.length > 0) lines.push(taken.join(''));
  }
  return lines;
}

/** Words and runs of spaces. */
function chunksOf(line: string, breakOnHyphens: boolean): string[] {
  const words = line.match(/[ \t-\r]+|[^ \t-\r]+/g) ?? [];
  if (!breakOnHyphens || !line.includes('-')) return words;
  const chunks: string[] = [];
  for (const word of words) {
    if (!/-\D/.test(word)) chunks.push(word);
    else for (const piece of word.split((hyphenBreak ??= new RegExp(HYPHEN_BREAK, 'u')))) chunks.push(piece);
  }
  return chunks;
}

/** As many of a word's characters as fit, or fewer if that ends the line with a hyphen. */
function startOf(word: string, room: number, breakOnHyphens: boolean): string[] {
  const start = Array.from(word.slice(0, 2 * room)).slice(0, room);
  const hyphen = breakOnHyphens ? start.lastIndexOf('-') : -1;
  const breaksThere = hyphen > 0 && start.slice(0, hyphen).some((character) => character !== '-');
  return breaksThere ? start.slice(0, hyphen + 1) : start;
}

function isBlank(chunk: string): boolean {
  return !/[^\p{White_Space}\x1c-\x1f]/u.test(chunk);
}
