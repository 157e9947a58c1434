export interface SourceFile {
  /** Absolute, or a description in angle brackets such as `<extra vars>`. */
  readonly path: string;
  readonly text: string;
  /** Decrypted from a vault, so its lines are never shown. */
  readonly secret?: boolean;
}

/** A stretch of a file, as offsets into its text. */
export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

const lineStarts = new WeakMap<SourceFile, number[]>();

/** The line and column, both counted from 1, where a span starts. */
export function locate({ file, start }: Span): { line: number; column: number } {
  let starts = lineStarts.get(file);
  if (!starts) {
    starts = [0, ...Array.from(file.text.matchAll(/\n/g), (match) => match.index + 1)];
    lineStarts.set(file, starts);
  }
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (starts[middle]! <= start) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: start - starts[low]! + 1 };
}
