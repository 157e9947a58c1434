import { isEveryday } from './everyday.ts';
import { toJson } from './json.ts';
import { reprString } from './print.ts';
import { remember } from './remember.ts';

export type Range = [start: number, end: number];

export const MASK = '********';

/** A shorter text turns up by chance in ordinary words and numbers. */
export const MIN_SECRET_LENGTH = 6;

/** Secret texts, and where they are in another text. A search costs by the text's length, not by the number of secrets. */
export class SecretSet {
  private known: Set<string> | undefined;
  private unindexed: string[] | undefined;
  private index: Index | undefined;
  private words: string[] = [];

  /** Texts under `shortest` characters are passed over. */
  constructor(private readonly shortest: 1 | typeof MIN_SECRET_LENGTH = 1) {}

  /** It only grows, so its size tells a reader whether there is anything new. */
  get size(): number {
    return this.known?.size ?? 0;
  }

  /** The length of the longest spelling. */
  get longest(): number {
    return Math.max(this.indexed()?.longest ?? 0, this.words.length > 0 ? MIN_SECRET_LENGTH : 0);
  }

  [Symbol.iterator](): Iterator<string> {
    return (this.known ?? []).values();
  }

  has(text: string): boolean {
    return this.known?.has(text) ?? false;
  }

  add(given: string): void {
    const text = given.trim();
    if (text.length < this.shortest || this.has(text)) return;
    (this.known ??= new Set()).add(text);
    (this.unindexed ??= []).push(text);
  }

  /** Adds a short text, which is found only where no letter or digit touches it. */
  addWord(given: string): void {
    const word = given.trim();
    if (word === '' || this.has(word)) return;
    (this.known ??= new Set()).add(word);
    this.words = [...new Set([...this.words, ...spellingsOf(word)])];
  }

  /** Where the secrets are, in order. Those that overlap make one range. */
  find(text: string): Range[] {
    const found = this.indexed()?.find(text) ?? [];
    if (this.words.length === 0) return found;
    return mergeRanges(
      found,
      this.words.flatMap((word) => findWord(text, word)),
    );
  }

  /** In whole lines of output, where a secret of several lines has begun that the next lines may finish. */
  unfinished(lines: string): number | undefined {
    return this.indexed()?.unfinished(lines);
  }

  private indexed(): Index | undefined {
    if (!this.unindexed) return this.index;
    this.index ??= new Index(this.shortest);
    for (const secret of this.unindexed) this.index.add(secret);
    this.unindexed = undefined;
    return this.index;
  }
}

function findWord(text: string, word: string): Range[] {
  const ranges: Range[] = [];
  for (let start = text.indexOf(word); start !== -1; start = text.indexOf(word, start + 1)) {
    const end = start + word.length;
    // The letter of an escape such as `\n` is no part of a word.
    const isJoined = /(?<!\\)[\p{L}\p{N}]$/u.test(text.slice(Math.max(0, start - 2), start));
    if (!isJoined && !/[\p{L}\p{N}]/u.test(text.charAt(end))) ranges.push([start, end]);
  }
  return ranges;
}

/** Where the secrets of either set are, in order and without overlaps. */
export function findSecrets(text: string, one: SecretSet | undefined, other: SecretSet | undefined): Range[] {
  return mergeRanges(one?.find(text) ?? [], other?.find(text) ?? []);
}

export function mergeRanges(first: Range[], second: Range[]): Range[] {
  if (second.length === 0) return first;
  const ranges: Range[] = [];
  for (const range of [...first, ...second].sort(([a], [b]) => a - b)) {
    const last = ranges.at(-1);
    if (last && range[0] < last[1]) last[1] = Math.max(last[1], range[1]);
    else ranges.push(range);
  }
  return ranges;
}

export function replaceRanges(text: string, ranges: readonly Range[], replace: (secret: string) => string): string {
  let [result, done] = ['', 0];
  for (const [start, end] of ranges) {
    result += text.slice(done, start) + replace(text.slice(start, end));
    done = end;
  }
  return done === 0 ? text : result + text.slice(done);
}

/** Spellings by a rolling hash of their first `window` characters, so that one pass finds where any may start. */
class Index {
  longest = 0;
  private readonly shift: number;
  private readonly startsSecret: Uint8Array;
  private readonly forms = new Set<string>();
  private readonly lengthsByHash = new Map<number, Set<number>>();
  private readonly byFirstLine = new Map<string, string[]>();
  private readonly firstLineLengths = new Set<number>();

  constructor(private readonly window: number) {
    this.shift = window === 1 ? 8 : 3;
    this.startsSecret = new Uint8Array(1 << (this.shift * window));
  }

  add(secret: string): void {
    const lines = secret.split(/\r\n?|\n/);
    for (const form of [...spellingsOf(secret), ...inBase64(secret)]) this.addForm(form);
    if (lines.length === 1) return;
    const telling = lines
      .map((line) => line.trim())
      .filter((line) => line.length >= MIN_SECRET_LENGTH && !isEveryday(line));
    for (const part of [lines.join('\n'), ...telling]) for (const form of spellingsOf(part)) this.addForm(form);
    remember(this.byFirstLine, lines[0]!, () => []).push(lines.join('\n'));
    this.firstLineLengths.add(lines[0]!.length);
  }

  find(text: string): Range[] {
    const ranges: Range[] = [];
    for (let at = 0, hash = 0; at < text.length; at++) {
      hash = this.roll(hash, text.charCodeAt(at));
      const start = at + 1 - this.window;
      if (this.startsSecret[hash] === 0 || start < 0) continue;
      for (const length of this.lengthsByHash.get(hash)!) {
        const [end, last] = [start + length, ranges.at(-1)];
        if (end > text.length || (last && end <= last[1]) || !this.forms.has(text.slice(start, end))) continue;
        if (last && start < last[1]) last[1] = end;
        else ranges.push([start, end]);
      }
    }
    return ranges;
  }

  unfinished(lines: string): number | undefined {
    if (this.byFirstLine.size === 0) return undefined;
    for (let end = lines.indexOf('\n'); end !== -1; end = lines.indexOf('\n', end + 1)) {
      for (const length of this.firstLineLengths) {
        const candidates = length <= end ? this.byFirstLine.get(lines.slice(end - length, end)) : undefined;
        if (candidates?.some((secret) => secret.startsWith(lines.slice(end - length)))) return end - length;
      }
    }
    return undefined;
  }

  private addForm(form: string): void {
    if (form.length < this.window) return;
    let hash = 0;
    for (let at = 0; at < this.window; at++) hash = this.roll(hash, form.charCodeAt(at));
    this.forms.add(form);
    this.startsSecret[hash] = 1;
    remember(this.lengthsByHash, hash, () => new Set()).add(form.length);
    this.longest = Math.max(this.longest, form.length);
  }

  private roll(hash: number, code: number): number {
    return ((hash << this.shift) ^ (code & 0xff)) & (this.startsSecret.length - 1);
  }
}

/** A secret as it is, and as it looks inside a quoted string of JSON, Python, YAML or the shell, or in a URL. */
function spellingsOf(secret: string): string[] {
  if (/^[\w.-]+$/.test(secret)) return [secret];
  const inJson = toJson(secret).slice(1, -1);
  const inUrl = encodeURIComponent(Buffer.from(secret).toString());
  const inPythonUrl = inUrl.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return [
    secret,
    inJson,
    toJson(inJson).slice(1, -1),
    toJson(secret, { ascii: true }).slice(1, -1),
    reprString(secret).slice(1, -1),
    reprString(`"${secret}`).slice(2, -1),
    ...["''", `'"'"'`, "'\\''"].map((quote) => secret.replaceAll("'", quote)),
    inUrl,
    inPythonUrl,
    inPythonUrl.replaceAll('%2F', '/'),
  ];
}

/** The characters that a secret alone decides inside a longer base64 text, as `slurp` gives, at each of its three offsets. */
function inBase64(secret: string): string[] {
  if (secret.length < MIN_SECRET_LENGTH) return [];
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + secret);
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}
