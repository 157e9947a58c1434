// The tokens inside a tag: names, numbers, strings and operators.
import lexer, { type Token } from 'nunjucks/src/lexer.js';
import type { RunnerError } from '../../errors/error.ts';
import { unescapeText } from '../../text/escapes.ts';
import { WHITESPACE } from '../python/strings.ts';
import { type Origin, syntaxError } from './origin.ts';

const SPACE = new RegExp(`[${WHITESPACE}]`);
const DIGITS = String.raw`\d+(?:_\d+)*`;
const WORDS: [string, RegExp][] = [
  [lexer.TOKEN_SYMBOL, /[\p{XID_Start}_]\p{XID_Continue}*/uy],
  // After a dot, digits are an index: `pair.0.1`.
  [lexer.TOKEN_FLOAT, new RegExp(`(?<!\\.)${DIGITS}(?:(?:\\.${DIGITS})?e[+-]?${DIGITS}|\\.${DIGITS})`, 'iy')],
  [lexer.TOKEN_INT, /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy],
  [lexer.TOKEN_OPERATOR, /\*\*|\/\/|[=!<>]=|[-+*/%~|.,:=<>()[\]{}]/y],
];
const PUNCTUATION = new Map([
  ['(', lexer.TOKEN_LEFT_PAREN],
  [')', lexer.TOKEN_RIGHT_PAREN],
  ['[', lexer.TOKEN_LEFT_BRACKET],
  [']', lexer.TOKEN_RIGHT_BRACKET],
  ['{', lexer.TOKEN_LEFT_CURLY],
  ['}', lexer.TOKEN_RIGHT_CURLY],
  [',', lexer.TOKEN_COMMA],
  [':', lexer.TOKEN_COLON],
  ['~', lexer.TOKEN_TILDE],
  ['|', lexer.TOKEN_PIPE],
]);
const CLOSERS = new Map(Object.entries({ '(': ')', '[': ']', '{': '}' }));
const ADVICE = new Map(Object.entries({ '&': 'Write "and".', '!': 'Write "not".', '?': 'Write "a if test else b".' }));

export const LINE_END = /\r\n?|\n/g;

export class TagScanner {
  readonly tokens: Token[] = [];
  protected position = 0;

  /** `text` is the origin's source, or the start of it. */
  constructor(
    protected readonly origin: Origin,
    protected readonly text: string,
    protected readonly newline: string,
  ) {}

  /** Scans up to and over `closing`, which counts only outside brackets. False if the text ends first. */
  scanTag(closing: RegExp, endType: string, escapes: boolean): boolean {
    const open: Token[] = [];
    for (;;) {
      const start = this.position;
      if (open.length === 0 && this.take(closing) !== undefined) {
        // No token carries a whitespace mark, so Nunjucks's own trimming never runs.
        this.add(endType, '', start, start + this.text.slice(start, this.position).trimEnd().length);
        return true;
      }
      const next = this.text[start];
      if (next === undefined) break;
      if (SPACE.test(next)) this.position++;
      else if (next === '"' || next === "'") this.scanString(next, escapes);
      else this.balance(this.scanWord(), open);
    }
    const unclosed = open.at(-1);
    if (unclosed) throw this.error(unclosed.lineno, unclosed.colno, `this "${unclosed.value}" is never closed`);
    return false;
  }

  protected take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const found = pattern.exec(this.text)?.[0];
    if (found !== undefined) this.position = pattern.lastIndex;
    return found;
  }

  protected add(type: string, value: string, start: number, end = this.position): Token {
    const token = { type, value, lineno: start, colno: end };
    this.tokens.push(token);
    return token;
  }

  protected error(start: number, end: number, message: string, hint?: string): RunnerError {
    return syntaxError(this.origin, { start, end }, message, hint);
  }

  private scanWord(): Token {
    const start = this.position;
    for (const [type, pattern] of WORDS) {
      const word = this.take(pattern);
      if (word !== undefined) return this.add(PUNCTUATION.get(word) ?? type, word, start);
    }
    const character = String.fromCodePoint(this.text.codePointAt(start)!);
    throw this.error(start, start + character.length, `unexpected "${character}"`, ADVICE.get(character));
  }

  private balance(token: Token, open: Token[]): void {
    if (CLOSERS.has(token.value)) open.push(token);
    if (!')]}'.includes(token.value)) return;
    const expected = CLOSERS.get(open.pop()?.value ?? '');
    if (expected === token.value) return;
    const message = expected ? `expected "${expected}", but found "${token.value}"` : `unexpected "${token.value}"`;
    throw this.error(token.lineno, token.colno, message);
  }

  private scanString(quote: string, escapes: boolean): void {
    const { text, position: start } = this;
    let end = start + 1;
    while (end < text.length && text[end] !== quote) end += text[end] === '\\' ? 2 : 1;
    if (end >= text.length) throw this.error(start, start + 1, 'this quote is never closed');
    this.position = end + 1;
    const content = text.slice(start + 1, end).replace(LINE_END, this.newline);
    const refuse = (escape: string): never => {
      throw this.error(start, this.position, `cannot read the escape "${escape}"`, 'Write "\\\\" for a backslash.');
    };
    this.add(lexer.TOKEN_STRING, escapes ? unescapeText(content, refuse) : content, start);
  }
}
