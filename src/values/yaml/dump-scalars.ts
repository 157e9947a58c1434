// How libyaml chooses a style for a scalar, and writes and folds it.
import { escapeCharacter } from '../../text/escapes.ts';

export type ScalarStyle = '' | "'" | '"' | '|';

/** The text so far, and where its last line stands. */
export class Page {
  text = '';
  column = 0;
  /** The last thing written needs no space after it. */
  spaced = true;
  /** The line holds only indentation and marks such as `- `. */
  onlyIndented = true;

  constructor(readonly width: number) {}

  write(text: string, columns = text.length): void {
    this.text += text;
    this.column += columns;
    this.spaced = this.onlyIndented = false;
  }

  /** Writes text that needs a space before it. */
  word(text: string): void {
    this.write(this.spaced ? text : ` ${text}`);
  }

  lineBreak(character = '\n'): void {
    this.text += character;
    this.column = 0;
    this.spaced = this.onlyIndented = true;
  }

  /** Moves to this column, on a new line unless the present one is still empty up to it. */
  indent(column: number): void {
    if (!this.onlyIndented || this.column > column || (this.column === column && !this.spaced)) this.lineBreak();
    this.write(' '.repeat(column - this.column));
    this.spaced = this.onlyIndented = true;
  }
}

export interface ScalarContext {
  /** The column of continuation lines. */
  readonly indent: number;
  readonly inFlow: boolean;
  /** A key that must stay on one line. */
  readonly isKey: boolean;
  readonly allowUnicode: boolean;
}

export const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;
/** A text that ends in an empty line. */
export const KEEPS_END = /(^|[\n\u2028\u2029])[\n\u2028\u2029]$/;
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NOT_ASCII = /[^\n -~]/;
const BLOCK_INDICATOR = /^(?:---|\.\.\.|[#,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #|^ | $/;

/** The plainest style, from `wanted` on, that can hold the text here. */
export function chooseStyle(text: string, wanted: ScalarStyle, place: ScalarContext): ScalarStyle {
  if ((place.allowUnicode ? UNPRINTABLE : NOT_ASCII).test(text) || / [\n\u2028\u2029]/.test(text)) return '"';
  if (wanted === '|') return place.inFlow || place.isKey || text === '' || text.endsWith(' ') ? '"' : '|';
  if (wanted === '"' || /[\n\u2028\u2029] /.test(text)) return '"';
  const needsQuotes = LINE_BREAK.test(text) || BLOCK_INDICATOR.test(text) || (place.inFlow && /[,?[\]{}:]/.test(text));
  return needsQuotes ? "'" : wanted;
}

/** `step` is the indentation of one level. */
export function writeScalar(page: Page, text: string, style: ScalarStyle, place: ScalarContext, step: number): void {
  if (style === '|') return writeLiteral(page, text, place.indent, step);
  page.word(style);
  if (style === '"') writeEscaped(page, Array.from(text), place);
  else if (/^[!-&(-~]*$/.test(text)) page.write(text);
  else writeFolded(page, Array.from(text), style, place);
  page.write(style);
}

function mayFold(page: Page, characters: string[], index: number, place: ScalarContext): boolean {
  const isInside = index > 0 && index < characters.length - 1;
  return !place.isKey && page.column > page.width && isInside && characters[index - 1] !== ' ';
}

function writeFolded(page: Page, characters: string[], style: ScalarStyle, place: ScalarContext): void {
  let afterBreak = false;
  characters.forEach((character, index) => {
    if (LINE_BREAK.test(character)) {
      // One line break reads back as a space, so the first of a run is written twice.
      if (!afterBreak && character === '\n') page.lineBreak();
      page.lineBreak(character);
      afterBreak = true;
    } else if (character === ' ' && characters[index + 1] !== ' ' && mayFold(page, characters, index, place)) {
      page.indent(place.indent);
    } else {
      if (afterBreak) page.indent(place.indent);
      if (character === style) page.write(style);
      page.write(character, 1);
      afterBreak = false;
    }
  });
  if (afterBreak) page.indent(place.indent);
}

const ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', (character, index) => [
    character,
    '0abtnvfre"\\N_LP'[index],
  ]),
);

function writeEscaped(page: Page, characters: string[], place: ScalarContext): void {
  const unprintable = place.allowUnicode ? UNPRINTABLE : NOT_ASCII;
  characters.forEach((character, index) => {
    if (unprintable.test(character) || LINE_BREAK.test(character) || character === '"' || character === '\\') {
      const letter = ESCAPES.get(character);
      page.write(letter ? `\\${letter}` : escapeCharacter(character).replace(/[a-f]/g, (digit) => digit.toUpperCase()));
    } else if (character === ' ' && mayFold(page, characters, index, place)) {
      page.indent(place.indent);
      if (characters[index + 1] === ' ') page.write('\\');
    } else page.write(character, 1);
  });
}

function writeLiteral(page: Page, text: string, indent: number, step: number): void {
  const chomping = KEEPS_END.test(text) ? '+' : LINE_BREAK.test(text.at(-1)!) ? '' : '-';
  page.word(`|${/^[ \n\u2028\u2029]/.test(text) ? step : ''}${chomping}`);
  for (const [, lineBreak, line] of `\n${text}`.matchAll(/([^])(.*)/g)) {
    page.lineBreak(lineBreak);
    if (!line) continue;
    page.indent(indent);
    page.write(line);
  }
}
