// Python's literals: numbers, strings, `True`, `False`, `None`, and lists, tuples, sets and dicts of them.
import { unescapeText } from '../text/escapes.ts';
import { Dict, isHashable, MAX_NESTING, tuple, type Value } from './value.ts';

const DIGITS = String.raw`\d+(?:_\d+)*`;
const FLOAT = new RegExp(
  String.raw`(?:${DIGITS}\.(?:${DIGITS})?|\.${DIGITS})(?:e[-+]?${DIGITS})?|${DIGITS}e[-+]?${DIGITS}`,
  'iy',
);
const INTEGER = /0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const STRING_START = /(u|rb?|br?)?('''|"""|'|")/iy;
const WORD = /(?:True|False|None)\b/y;
const SPACE = /(?:[ \t\f]|\\\r?\n|#.*)*/y;
const SPACE_OR_NEWLINE = /(?:[ \t\f\r\n]|\\\r?\n|#.*)*/y;

/** Not an `Error`: most text is no literal, and a stack trace for each would be slow. */
const NOT_A_LITERAL = Symbol('not a literal');

/** The value that the text spells, or undefined if it spells none. A set is read as a list, and bytes as text. */
export function parseLiteral(text: string): Value | undefined {
  if (!/^\s*(?:[-+.\d[({'"#]|True|False|None|[urb]{1,2}['"])/i.test(text)) return undefined;
  try {
    return new LiteralReader(text.trim()).readAll();
  } catch (error) {
    if (error === NOT_A_LITERAL) return undefined;
    throw error;
  }
}

function refuse(): never {
  throw NOT_A_LITERAL;
}

class LiteralReader {
  private at = 0;
  private depth = 0;

  constructor(private readonly text: string) {}

  readAll(): Value {
    this.match(SPACE_OR_NEWLINE);
    const value = this.tupleOrValue('');
    this.match(SPACE_OR_NEWLINE);
    return this.at === this.text.length ? value : refuse();
  }

  private value(): Value {
    if (this.take('[')) return this.enclosed(']', () => this.items(']', () => this.value()));
    if (this.take('(')) return this.enclosed(')', () => (this.sees(')') ? tuple([]) : this.tupleOrValue(')')));
    if (this.take('{')) return this.enclosed('}', () => this.dictOrSet());
    if (this.take('-')) return -this.number();
    if (this.take('+')) return this.number();
    const word = this.match(WORD)?.[0];
    if (word) return word === 'None' ? null : word === 'True';
    return this.strings() ?? this.number();
  }

  private enclosed(close: string, read: () => Value): Value {
    if (++this.depth > MAX_NESTING) refuse();
    const value = read();
    if (!this.take(close)) refuse();
    this.depth--;
    return value;
  }

  private items<Item>(close: string, read: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.sees(close)) {
      items.push(read());
      if (!this.take(',')) break;
    }
    return items;
  }

  private tupleOrValue(close: string): Value {
    const first = this.value();
    return this.take(',') ? tuple([first, ...this.items(close, () => this.value())]) : first;
  }

  private dictOrSet(): Value {
    const members = this.items('}', () => ({ key: this.value(), value: this.take(':') ? this.value() : undefined }));
    if (!members.every(({ key }) => isHashable(key))) refuse();
    const dict = new Dict(members.map(({ key, value }) => [key, value ?? null]));
    if (members.every(({ value }) => value !== undefined)) return dict;
    return members.every(({ value }) => value === undefined) ? dict.keys() : refuse();
  }

  private number(): bigint | number {
    this.skipSpace();
    const float = this.match(FLOAT);
    const digits = (float ?? this.match(INTEGER) ?? refuse())[0].replaceAll('_', '');
    return float ? Number(digits) : BigInt(digits);
  }

  /** Strings that follow each other are one string. */
  private strings(): string | undefined {
    let joined: string | undefined;
    for (let start = this.match(STRING_START); start; start = this.match(STRING_START)) {
      const body = this.until(start[2]!);
      joined = (joined ?? '') + (/r/i.test(start[1] ?? '') ? body : unescapeText(body, refuse));
      this.skipSpace();
    }
    return joined;
  }

  private until(quote: string): string {
    const { text, at: start } = this;
    while (!text.startsWith(quote, this.at)) {
      if (this.at >= text.length || (text[this.at] === '\n' && quote.length === 1)) refuse();
      this.at += text[this.at] === '\\' ? 2 : 1;
    }
    this.at += quote.length;
    return text.slice(start, this.at - quote.length);
  }

  private skipSpace(): void {
    this.match(this.depth > 0 ? SPACE_OR_NEWLINE : SPACE);
  }

  /** The empty string stands for the end of the text. */
  private sees(mark: string): boolean {
    this.skipSpace();
    return this.text.charAt(this.at) === mark;
  }

  private take(mark: string): boolean {
    const seen = this.sees(mark);
    if (seen) this.at++;
    return seen;
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text);
    if (found) this.at = pattern.lastIndex;
    return found;
  }
}
