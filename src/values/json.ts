// JSON as Python reads and writes it. JavaScript's own would reorder digit keys and lose `1.0` and big integers.
import { RunnerError } from '../errors/error.ts';
import { compare } from './compare.ts';
import { reprFloat, typeName } from './print.ts';
import { checkNesting, Dict, PyObject, type Value } from './value.ts';

export interface JsonOptions {
  /** A member a line, indented by this text for each level. */
  readonly indent?: string | undefined;
  /** With `as-text`, keys are sorted as they are written, so 443 comes before 80. */
  readonly sortKeys?: boolean | 'as-text' | undefined;
  /** Escape everything outside ASCII. */
  readonly ascii?: boolean | undefined;
  /** Refuse NaN and infinity, which JSON proper does not have. */
  readonly finite?: boolean | undefined;
  /** Between members, and after a key. */
  readonly separators?: readonly [string, string] | undefined;
}

export function toJson(root: Value, { indent, sortKeys, ascii, finite, separators }: JsonOptions = {}): string {
  const [comma, colon] = separators ?? [indent === undefined ? ', ' : ',', ': '];

  function quote(text: string): string {
    const quoted = JSON.stringify(text);
    if (!ascii) return quoted;
    return quoted.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  }

  function enclose(open: string, members: string[], close: string, depth: number): string {
    if (indent === undefined || members.length === 0) return open + members.join(comma) + close;
    const inner = `\n${indent.repeat(depth + 1)}`;
    return `${open}${inner}${members.join(comma + inner)}\n${indent.repeat(depth)}${close}`;
  }

  function writeKey(key: Value): string {
    const written = write(key, 0);
    if (/^[[{]/.test(written)) throw new RunnerError('type-error', `a ${typeName(key)} cannot be a key in JSON`);
    return written.startsWith('"') ? written : `"${written}"`;
  }

  function sortKeyOf(key: Value): Value {
    return sortKeys === 'as-text' && typeof key !== 'string' ? (JSON.parse(writeKey(key)) as string) : key;
  }

  function write(value: Value, depth: number): string {
    if (typeof value === 'string') return quote(value);
    if (typeof value === 'number') {
      if (Number.isFinite(value)) return reprFloat(value);
      if (finite) throw new RunnerError('value-error', `${value} has no form in strict JSON`);
    }
    if (value === null || typeof value !== 'object') return String(value);
    checkNesting(depth);
    if (value instanceof PyObject) {
      if (!value.plain) throw new RunnerError('type-error', `a value of type ${value.typeName} has no JSON form`);
      return write(value.plain(), depth);
    }
    if (Array.isArray(value)) {
      const items = value.map((item) => write(item, depth + 1));
      return enclose('[', items, ']', depth);
    }
    const entries = value.entries();
    if (sortKeys) entries.sort(([left], [right]) => compare(sortKeyOf(left), sortKeyOf(right)));
    const members = entries.map(([key, item]) => writeKey(key) + colon + write(item, depth + 1));
    return enclose('{', members, '}', depth);
  }

  return write(root, 0);
}

const SPACE = /[ \t\n\r]*/y;
const NUMBER = /-?(?:0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?/y;
const WORD = /true|false|null|NaN|-?Infinity/y;
const WORDS = new Map<string, Value>(
  Object.entries({ true: true, false: false, null: null, NaN, Infinity, '-Infinity': -Infinity }),
);

export function parseJson(text: string): Value {
  let at = 0;

  function match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = at;
    const found = pattern.exec(text);
    if (found) at = pattern.lastIndex;
    return found;
  }

  function take(mark: string): boolean {
    match(SPACE);
    if (text[at] !== mark) return false;
    at++;
    return true;
  }

  function refuse(expected: string): never {
    const lines = text.slice(0, at).split('\n');
    const place = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
    throw new RunnerError('invalid-json', `invalid JSON: expected ${expected} at ${place}`);
  }

  /** Reads a string whose opening quote has been taken. */
  function readString(): string {
    let end = at;
    while (end < text.length && text[end] !== '"') end += text[end] === '\\' ? 2 : 1;
    try {
      const value = JSON.parse(text.slice(at - 1, end + 1)) as string;
      at = end + 1;
      return value;
    } catch {
      return refuse('a well-formed string');
    }
  }

  function readMembers(close: string, readOne: () => void): void {
    if (take(close)) return;
    do readOne();
    while (take(','));
    if (!take(close)) refuse(`"," or "${close}"`);
  }

  function read(depth: number): Value {
    checkNesting(depth);
    if (take('"')) return readString();
    if (take('[')) {
      const list: Value[] = [];
      readMembers(']', () => list.push(read(depth + 1)));
      return list;
    }
    if (take('{')) {
      const dict = new Dict();
      readMembers('}', () => {
        const key = take('"') ? readString() : refuse('a key in double quotes');
        dict.set(key, take(':') ? read(depth + 1) : refuse('":"'));
      });
      return dict;
    }
    const number = match(NUMBER);
    if (number) return number[1] || number[2] ? Number(number[0]) : BigInt(number[0]);
    const word = match(WORD) ?? refuse('a value');
    return WORDS.get(word[0]) ?? null;
  }

  const value = read(0);
  match(SPACE);
  return at === text.length ? value : refuse('the end');
}
