import { toJson } from '../../values/json.ts';
import { reprString } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { MIN_SECRET_LENGTH, type Secrets } from '../../values/secrets.ts';
import { withoutEscapes } from '../terminal/harmless.ts';

export const MASK = '********';

type Range = [start: number, end: number];

// A hash that forgets a character after MIN_SECRET_LENGTH more, so one pass over a text finds where secrets may start.
const HASH_SHIFT = 3;
const HASH_SIZE = 1 << (HASH_SHIFT * MIN_SECRET_LENGTH);

/** Finds and covers secrets. Its cost follows the length of the text, and not the number of secrets. */
export class Masker {
  private readonly forms = new Set<string>();
  private readonly lengthsByHash = new Map<number, Set<number>>();
  private readonly startsSecret = new Uint8Array(HASH_SIZE);
  private readonly byFirstLine = new Map<string, string[]>();
  private readonly firstLineLengths = new Set<number>();
  private longestForm = 0;
  private unread: Iterator<string> | undefined;
  private learned = 0;

  /** With no secrets, it changes nothing. */
  constructor(private readonly secrets?: Secrets) {}

  /** Changes whenever there are new secrets. */
  get generation(): number {
    return this.secrets?.texts.size ?? 0;
  }

  get longest(): number {
    this.learn();
    return this.longestForm;
  }

  mask(text: string): string {
    return this.cover(text, () => MASK);
  }

  /** As `mask`, but each line of a secret is covered by itself, so that lines keep their numbers. */
  maskByLine(text: string): string {
    return this.cover(text, (secret) => secret.replace(/[^\n]+/g, MASK));
  }

  /** Masks a part of a text, whose edges may cut through a secret. */
  maskPart(text: string, start: number, end: number): string {
    const inside = this.find(text)
      .filter(([from, to]) => from < end && to > start)
      .map(([from, to]): Range => [Math.max(from, start) - start, Math.min(to, end) - start]);
    return replaceRanges(text.slice(start, end), inside, () => MASK);
  }

  /** Where the secrets are, in order. Those that overlap make one range. */
  find(text: string): Range[] {
    const ranges: Range[] = [];
    if (this.generation === 0) return ranges;
    this.learn();
    for (let at = 0, hash = 0; at < text.length; at++) {
      hash = roll(hash, text.charCodeAt(at));
      const start = at + 1 - MIN_SECRET_LENGTH;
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

  /** In whole lines of output, where a secret of several lines has begun that the next lines may finish. */
  unfinishedSecret(lines: string): number | undefined {
    this.learn();
    if (this.byFirstLine.size === 0) return undefined;
    for (let end = lines.indexOf('\n'); end !== -1; end = lines.indexOf('\n', end + 1)) {
      for (const length of this.firstLineLengths) {
        const candidates = length <= end ? this.byFirstLine.get(lines.slice(end - length, end)) : undefined;
        if (candidates?.some((secret) => secret.startsWith(lines.slice(end - length)))) return end - length;
      }
    }
    return undefined;
  }

  private cover(text: string, replace: (secret: string) => string): string {
    if (this.generation === 0) return text;
    const masked = replaceRanges(text, this.find(text), replace);
    if (!masked.includes('\x1b')) return masked;
    // A colour in the middle of a secret, as `grep` leaves, would hide it here but not on a screen.
    const bare = withoutEscapes(masked);
    const hidden = this.find(bare);
    return hidden.length > 0 ? replaceRanges(bare, hidden, replace) : masked;
  }

  private learn(): void {
    // A set's iterator sees later additions, so long as it is never run past the end.
    for (; this.learned < this.generation; this.learned++) {
      const secret = (this.unread ??= this.secrets!.texts.values()).next().value as string;
      const lines = secret.split(/\r\n?|\n/);
      const wholes = lines.length > 1 ? [secret, lines.join('\n'), ...lines.map((line) => line.trim())] : [secret];
      for (const whole of wholes) for (const form of spellingsOf(whole)) this.index(form);
      if (lines.length === 1) continue;
      const first = lines[0]!;
      remember(this.byFirstLine, first, () => []).push(lines.join('\n'));
      this.firstLineLengths.add(first.length);
    }
  }

  private index(form: string): void {
    let hash = 0;
    for (let at = 0; at < MIN_SECRET_LENGTH; at++) hash = roll(hash, form.charCodeAt(at));
    this.forms.add(form);
    this.startsSecret[hash] = 1;
    remember(this.lengthsByHash, hash, () => new Set()).add(form.length);
    this.longestForm = Math.max(this.longestForm, form.length);
  }
}

function roll(hash: number, code: number): number {
  return ((hash << HASH_SHIFT) ^ (code & 0xff)) & (HASH_SIZE - 1);
}

/** A secret as it is, and as it looks inside a quoted string of JSON, Python, YAML or the shell, or in a URL. */
function spellingsOf(secret: string): string[] {
  if (secret.length < MIN_SECRET_LENGTH) return [];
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

function replaceRanges(text: string, ranges: readonly Range[], replace: (secret: string) => string): string {
  let [result, done] = ['', 0];
  for (const [start, end] of ranges) {
    result += text.slice(done, start) + replace(text.slice(start, end));
    done = end;
  }
  return done === 0 ? text : result + text.slice(done);
}
