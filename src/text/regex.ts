// Python's `re`. Offsets count UTF-16 units, so they suit `slice`.
import { messageOf, RunnerError } from '../errors/error.ts';
import { CONTROL_ESCAPES, type RegexFlags, type Repeat, translateRegex, type Translation } from './regex-syntax.ts';

const MAX_CACHED = 5000;
const cache = new Map<string, PythonRegex>();

export function pythonRegex(pattern: string, flags: RegexFlags = {}): PythonRegex {
  const { ignoreCase, multiline, dotAll, verbose, ascii } = flags;
  const key = [ignoreCase, multiline, dotAll, verbose, ascii].map((flag) => (flag ? 1 : 0)).join('') + pattern;
  let regex = cache.get(key);
  if (!regex) {
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(key, (regex = new PythonRegex(pattern, flags)));
  }
  return regex;
}

/** Python's `re.escape`. */
export function escapeRegex(text: string): string {
  return text.replace(/[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, '\\$&');
}

/** Literal text and group numbers. */
type Replacement = readonly (string | number)[];

export class RegexMatch {
  readonly text: string;
  readonly end: number;

  constructor(
    private readonly regex: PythonRegex,
    private readonly captured: (group: number) => string | undefined,
    readonly start: number,
  ) {
    this.text = captured(0)!;
    this.end = start + this.text.length;
  }

  /** From group 1 on, like Python's `groups()`. One that took no part is undefined. */
  get groups(): readonly (string | undefined)[] {
    return Array.from({ length: this.regex.groupCount }, (_, index) => this.captured(index + 1));
  }

  group(key: number | string): string | undefined {
    return this.captured(this.regex.groupNumber(key));
  }

  /** Fills in `\1` and `\g<name>`. */
  expand(replacement: string): string {
    return fill(parseReplacement(replacement, this.regex), this);
  }
}

/** How much text before a position is kept in view when a match is retried there. */
const LOOKBEHIND = 32;

export class PythonRegex {
  private readonly forAscii: Translation;
  private readonly compiled = new Map<string, RegExp>();

  constructor(
    readonly pattern: string,
    private readonly flags: RegexFlags,
  ) {
    this.forAscii = translateRegex(pattern, flags, true);
  }

  get groupCount(): number {
    return this.forAscii.slots.length - 1;
  }

  get groupNames(): ReadonlyMap<string, number> {
    return this.forAscii.names;
  }

  groupNumber(key: number | string): number {
    const number = typeof key === 'string' ? this.groupNames.get(key) : key;
    if (number !== undefined && number <= this.groupCount) return number;
    throw new RunnerError('invalid-regex', `the regular expression "${this.pattern}" has no group ${key}`);
  }

  search(text: string): RegexMatch | undefined {
    return this.run(this.variant(isAscii(text), 'g'), text, 0);
  }

  match(text: string): RegexMatch | undefined {
    return this.run(this.variant(isAscii(text), 'y'), text, 0);
  }

  fullMatch(text: string): RegexMatch | undefined {
    return this.run(this.variant(isAscii(text), 'y', '$'), text, 0);
  }

  /** Every match, like Python's `finditer`; at most `limit` of them unless that is 0. */
  findAll(text: string, limit = 0): RegexMatch[] {
    const ascii = isAscii(text);
    const regex = this.variant(ascii, 'g');
    const matches: RegexMatch[] = [];
    let match = limit < 0 ? undefined : this.run(regex, text, 0);
    while (match && matches.push(match) !== limit) {
      const { start, end } = match;
      if (end > start) match = this.run(regex, text, end);
      else match = this.nonEmptyAt(text, end, ascii) ?? this.run(regex, text, end + widthAt(text, end));
    }
    return matches;
  }

  /** The text between matches, with each match's groups in between. */
  split(text: string, limit = 0): (string | undefined)[] {
    const parts: (string | undefined)[] = [];
    let at = 0;
    for (const match of this.findAll(text, limit)) {
      parts.push(text.slice(at, match.start), ...match.groups);
      at = match.end;
    }
    return [...parts, text.slice(at)];
  }

  /** Python's `subn`. A `count` of 0 replaces every match. */
  substitute(text: string, replacement: string, count = 0): { text: string; count: number } {
    const parts = parseReplacement(replacement, this);
    const matches = this.findAll(text, count);
    let [result, at] = ['', 0];
    for (const match of matches) {
      result += text.slice(at, match.start) + fill(parts, match);
      at = match.end;
    }
    return { text: result + text.slice(at), count: matches.length };
  }

  /** After an empty match Python tries for a longer one at the same place, where JavaScript moves on. */
  private nonEmptyAt(text: string, at: number, ascii: boolean): RegexMatch | undefined {
    if (!/\||[*+?}]\?/.test(this.pattern)) return undefined;
    const from = Math.max(0, at - LOOKBEHIND);
    const regex = this.variant(ascii, 'y', `(?<!^[^]{${Array.from(text.slice(from, at)).length}})`);
    return this.run(regex, text.slice(from), at - from, from);
  }

  private run(regex: RegExp, text: string, at: number, offset = 0): RegexMatch | undefined {
    regex.lastIndex = at;
    const found = regex.exec(text);
    if (!found) return undefined;
    const { slots, references } = this.forAscii;
    // In JavaScript such a reference matches the empty text, and in Python it fails.
    const unset = references.find(({ group, slot }) => found[slot] !== undefined && found[slots[group]!] === undefined);
    if (unset) {
      const hint = 'Put the "?" inside the group, as in (a?), so that it always takes part.';
      throw this.unsupported(`it refers to group ${unset.group}, which took no part in the match`, hint);
    }
    const captured = (group: number): string | undefined =>
      this.fromEmptyTurn(found, group) ?? found[slots[group]!] ?? this.fromEarlierTurn(found, group);
    return new RegexMatch(this, captured, found.index + offset);
  }

  private fromEmptyTurn(found: RegExpExecArray, group: number): string | undefined {
    const takesPart = ({ endsEmpty, firstGroup, lastGroup, allTurns, pattern, flags }: Repeat): boolean =>
      endsEmpty &&
      group >= firstGroup &&
      group <= lastGroup &&
      found[allTurns] !== undefined &&
      pythonRegex(pattern, flags)
        .match('')
        ?.group(group - firstGroup + 1) !== undefined;
    return this.forAscii.repeats.some(takesPart) ? '' : undefined;
  }

  /** What a group inside a repeat matched last, where that was not in the last turn. */
  private fromEarlierTurn(found: RegExpExecArray, group: number): string | undefined {
    for (const repeat of this.forAscii.repeats) {
      if (group < repeat.firstGroup || group > repeat.lastGroup) continue;
      const [all, last] = [found.indices![repeat.allTurns], found.indices![repeat.lastTurn]];
      const kept = all && last && this.retrace(repeat, group, found.input, all[0], last[0]);
      if (kept !== undefined) return kept;
    }
    return undefined;
  }

  /** Matches the turns between two offsets one by one. That is the way the match went, if they end at the second. */
  private retrace(repeat: Repeat, group: number, text: string, start: number, end: number): string | undefined {
    const hint = 'Make the repeated part one group, and take it apart with a second expression.';
    const lost = (): RunnerError =>
      this.unsupported(`group ${group} may have matched in an earlier turn of a repeat`, hint);
    if (start < end && /\\[1-9]|\(\?P=/.test(repeat.pattern)) throw lost();
    let kept: string | undefined;
    for (let at = start; at < end;) {
      const turn = pythonRegex(repeat.pattern, repeat.flags);
      const match = turn.run(turn.variant(false, 'y'), text, at);
      if (!match || match.end === at || match.end > end) throw lost();
      kept = match.group(group - repeat.firstGroup + 1) ?? kept;
      at = match.end;
    }
    return kept;
  }

  private unsupported(reason: string, hint: string): RunnerError {
    const message = `runner cannot apply the regular expression "${this.pattern}" to this text: ${reason}`;
    return new RunnerError('unsupported-regex', message, { hint });
  }

  private variant(ascii: boolean, mode: 'g' | 'y', suffix = ''): RegExp {
    const key = `${ascii}${mode}${suffix}`;
    let regex = this.compiled.get(key);
    if (regex) return regex;
    const { source, flags } = ascii ? this.forAscii : translateRegex(this.pattern, this.flags, false);
    try {
      regex = new RegExp(`(?:${source})${suffix}`, flags + mode);
    } catch (error) {
      const reason = messageOf(error).split(': ').at(-1);
      throw new RunnerError('invalid-regex', `invalid regular expression "${this.pattern}": ${reason}`);
    }
    this.compiled.set(key, regex);
    return regex;
  }
}

function isAscii(text: string): boolean {
  return !/[\x80-\uffff]/.test(text);
}

function widthAt(text: string, at: number): number {
  return (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
}

function parseReplacement(replacement: string, regex: PythonRegex): Replacement {
  if (!replacement.includes('\\')) return [replacement];
  const tokens = replacement.matchAll(/\\(?:g<([^>]+)>|(0[0-7]{0,2}|[0-3][0-7]{2})|(\d\d?)|([^]?))|[^\\]+/g);
  return Array.from(tokens, ([whole, name, octal, number, escaped]) => {
    if (name !== undefined) return regex.groupNumber(/^\d+$/.test(name) ? Number(name) : name);
    if (octal !== undefined) return String.fromCharCode(parseInt(octal, 8));
    if (number !== undefined) return regex.groupNumber(Number(number));
    if (escaped === undefined) return whole;
    const control = CONTROL_ESCAPES.get(escaped);
    if (control !== undefined || /[^a-z]/i.test(escaped)) return control ?? whole;
    throw new RunnerError('invalid-regex', `bad escape ${whole} in the replacement "${replacement}"`, {
      hint: 'Write a backslash as two.',
    });
  });
}

function fill(parts: Replacement, match: RegexMatch): string {
  return parts.map((part) => (typeof part === 'string' ? part : (match.group(part) ?? ''))).join('');
}
