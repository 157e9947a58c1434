// Reads the everyday part of YAML many times faster than the library does, for text that needs no positions. It gives up
// on everything else, mistakes included: anchors, tags, escapes, tabs, and values that go on in the next line.
import { RunnerError } from '../../errors/error.ts';
import { Dict, type Value } from '../value.ts';
import { readBlock } from './scalar-text.ts';
import { resolvePlain } from './scalars.ts';

const MAX_LENGTH = 2_000_000;
const MAX_DEPTH = 50;
const UNUSUAL_CHARACTER = /[^\n -~\xa0-\u2027\u202a-\ufefe\uff00-\ufffd]/;

const QUOTED = String.raw`"[^"\\\n]*"|'(?:[^'\n]|'')*'`;
const FIRST = String.raw`(?:[^ \n\-?:,[\]{}#&*!|>'"%@\x60]|-(?=[\w./-]))`;
const PLAIN = String.raw`${FIRST}(?:[^ \n:]|:(?=[^ \n])| +(?=[^ \n#:]))*`;
const PLAIN_IN_FLOW = String.raw`${FIRST}(?:[^ \n:?,[\]{}]| +(?=[^ \n#:?,[\]{}]))*`;

const KEY = new RegExp(String.raw`(${QUOTED}|${PLAIN}):(?: +|(?=\n|$))`, 'y');
const SCALAR = new RegExp(`${QUOTED}|${PLAIN}`, 'y');
const FLOW_KEY = new RegExp(`(${QUOTED}|${PLAIN_IN_FLOW}): +`, 'y');
const FLOW_SCALAR = new RegExp(`${QUOTED}|${PLAIN_IN_FLOW}`, 'y');
const DASH = /-(?: +|(?=\n|$))/y;
const BLOCK_HEADER = /[|>][-+]?\n/y;
const LINE_END = / *(?:(?<= )#.*)?(?:\n|$)/y;
const EMPTY_LINES = /(?: *(?:#.*)?\n)*(?: *(?:#.*)?$)?/y;
const DOCUMENT_MARK = /---|\.\.\./y;
const SPACES = / */y;

const UNUSUAL = new Error('this YAML needs the library');

/** Undefined where the library has to read the text. */
export function readSimpleDocuments(text: string): Value[] | undefined {
  if (text.length > MAX_LENGTH || UNUSUAL_CHARACTER.test(text)) return undefined;
  try {
    return new Reader(text).documents();
  } catch (error) {
    if (error === UNUSUAL || error instanceof RunnerError) return undefined;
    throw error;
  }
}

function giveUp(): never {
  throw UNUSUAL;
}

function scalarOf(written: string): Value {
  if (written[0] === '"') return written.slice(1, -1);
  return written[0] === "'" ? written.slice(1, -1).replaceAll("''", "'") : resolvePlain(written);
}

function keyOf(written: string): Value {
  return written === '<<' || written.length > 1000 ? giveUp() : scalarOf(written);
}

class Reader {
  private at = 0;
  /** The column of what comes next, or -1 at the end of a document. */
  private column = 0;

  constructor(private readonly text: string) {}

  documents(): Value[] {
    const documents: Value[] = [];
    for (this.nextLine(); this.at < this.text.length;) {
      if (this.column < 0 && this.skip(/--- *\n/y)) this.nextLine();
      else if (documents.length > 0) giveUp();
      documents.push(this.collection(0) ?? giveUp());
      if (this.column >= 0) giveUp();
    }
    return documents;
  }

  private sees(token: RegExp): boolean {
    token.lastIndex = this.at;
    return token.test(this.text);
  }

  private skip(token: RegExp): boolean {
    if (!this.sees(token)) return false;
    this.at = token.lastIndex;
    return true;
  }

  private take(token: RegExp, group = 0): string | undefined {
    token.lastIndex = this.at;
    const found = token.exec(this.text);
    if (found) this.at = token.lastIndex;
    return found?.[group];
  }

  private nextLine(): void {
    this.skip(EMPTY_LINES);
    const start = this.at;
    const isEnd = start === this.text.length || this.sees(DOCUMENT_MARK);
    this.skip(SPACES);
    this.column = isEnd ? -1 : this.at - start;
  }

  private endsLine(): boolean {
    if (!this.skip(LINE_END)) return false;
    this.nextLine();
    return true;
  }

  private collection(depth: number): Value[] | Dict | undefined {
    if (depth > MAX_DEPTH || this.column < 0) giveUp();
    if (this.sees(DASH)) return this.list(depth + 1);
    return this.sees(KEY) ? this.dict(depth + 1) : undefined;
  }

  private list(depth: number): Value[] {
    const [list, { column }] = [[] as Value[], this];
    for (let start = this.at; this.column === column && this.skip(DASH); start = this.at) {
      this.column += this.at - start;
      if (this.endsLine()) list.push(this.column > column ? (this.collection(depth) ?? giveUp()) : null);
      else list.push(this.collection(depth) ?? this.inline(column, depth));
    }
    return this.column > column ? giveUp() : list;
  }

  private dict(depth: number): Dict {
    const [dict, { column }] = [new Dict(), this];
    while (this.column === column) {
      const key = keyOf(this.take(KEY, 1) ?? giveUp());
      if (!this.endsLine()) dict.set(key, this.inline(column, depth));
      else if (this.column > column || (this.column === column && this.sees(DASH)))
        dict.set(key, this.collection(depth) ?? giveUp());
      else dict.set(key, null);
    }
    return this.column > column ? giveUp() : dict;
  }

  /** A value that starts in the line of its key or dash, which stands at the column `outer`. */
  private inline(outer: number, depth: number): Value {
    if (this.sees(BLOCK_HEADER)) {
      // The library refuses some lines of spaces before the first that has text.
      if (this.sees(/.*\n+ +\n/y)) giveUp();
      const block = readBlock(this.text, this.at, outer);
      this.at = block.end;
      this.nextLine();
      return block.text;
    }
    const written = this.take(SCALAR);
    const value = written === undefined ? this.flow(depth + 1) : scalarOf(written);
    return this.endsLine() ? value : giveUp();
  }

  private flow(depth: number): Value {
    const isList = this.skip(/\[ */y);
    if (depth > MAX_DEPTH || !(isList || this.skip(/\{ */y))) giveUp();
    const [entries, closer] = [[] as [Value, Value][], isList ? / *\]/y : / *\}/y];
    while (!this.skip(closer)) {
      if (entries.length > 0 && !this.skip(/ *, */y)) giveUp();
      const key = isList ? null : keyOf(this.take(FLOW_KEY, 1) ?? giveUp());
      const written = this.take(FLOW_SCALAR);
      entries.push([key, written === undefined ? this.flow(depth + 1) : scalarOf(written)]);
    }
    return isList ? entries.map(([, item]) => item) : new Dict(entries);
  }
}
