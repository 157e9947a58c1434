// Python's `re`. Offsets count UTF-16 units, so they suit `slice`.
import { messageOf, RunnerError } from '../errors/error.ts';
import { compileProgram } from './regex/compile.ts';
import { type Found, Matcher, splitsCharacter } from './regex/matcher.ts';
import { isNative, nativeSource } from './regex/native.ts';
import { CONTROL_ESCAPES, parseRegex, type Pattern, type RegexFlags } from './regex/syntax.ts';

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
  readonly start: number;
  readonly end: number;

  constructor(
    private readonly regex: PythonRegex,
    private readonly found: Found,
  ) {
    this.text = found.groups[0]!;
    this.start = found.index;
    this.end = found.index + this.text.length;
  }

  /** From group 1 on, like Python's `groups()`. One that took no part is undefined. */
  get groups(): readonly (string | undefined)[] {
    return this.found.groups.slice(1);
  }

  group(key: number | string): string | undefined {
    return this.found.groups[this.regex.groupNumber(key)];
  }

  /** Fills in `\1` and `\g<name>`. */
  expand(replacement: string): string {
    return fill(parseReplacement(replacement, this.regex), this);
  }
}

/** Where a match is sought: anywhere, only at the start, or only as the whole text. */
type Mode = 'search' | 'start' | 'whole';

export class PythonRegex {
  private readonly parsed: Pattern;
  private readonly isNative: boolean;
  private readonly natives = new Map<string, RegExp>();
  /** By whether they are for ASCII text. */
  private readonly matchers = new Map<boolean, Matcher>();

  constructor(
    readonly pattern: string,
    flags: RegexFlags,
  ) {
    this.parsed = parseRegex(pattern, flags);
    this.isNative = isNative(this.parsed.root);
  }

  get groupCount(): number {
    return this.parsed.groupCount;
  }

  get groupNames(): ReadonlyMap<string, number> {
    return this.parsed.names;
  }

  groupNumber(key: number | string): number {
    const number = typeof key === 'string' ? this.groupNames.get(key) : key;
    if (number !== undefined && number <= this.groupCount) return number;
    throw new RunnerError('invalid-regex', `the regular expression "${this.pattern}" has no group ${key}`);
  }

  search(text: string): RegexMatch | undefined {
    return this.find(text, isAscii(text), 'search');
  }

  match(text: string): RegexMatch | undefined {
    return this.find(text, isAscii(text), 'start');
  }

  fullMatch(text: string): RegexMatch | undefined {
    return this.find(text, isAscii(text), 'whole');
  }

  /** Every match, like Python's `finditer`; at most `limit` of them unless that is 0. */
  findAll(text: string, limit = 0): RegexMatch[] {
    const ascii = isAscii(text);
    const matches: RegexMatch[] = [];
    let match = limit < 0 ? undefined : this.find(text, ascii, 'search');
    while (match && matches.push(match) !== limit) {
      const { start, end } = match;
      // After an empty match Python tries for a longer one at the same place.
      const longer = start === end && this.matcher(ascii).match(text, end, 'advance');
      const next = start < end ? end : end + (splitsCharacter(text, end + 1) ? 2 : 1);
      match = longer ? new RegexMatch(this, longer) : this.find(text, ascii, 'search', next);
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

  private find(text: string, ascii: boolean, mode: Mode, from = 0): RegexMatch | undefined {
    if (this.isNative) {
      const found = this.findNatively(text, ascii, mode, from);
      if (found !== undefined) return found ? new RegexMatch(this, { index: found.index, groups: found }) : undefined;
    }
    const matcher = this.matcher(ascii);
    const found =
      mode === 'search' ? matcher.search(text, from) : matcher.match(text, 0, mode === 'whole' ? mode : undefined);
    return found && new RegexMatch(this, found);
  }

  /** Undefined where V8 has no answer: it runs out of stack on a very long match, and may stop inside a character. */
  private findNatively(text: string, ascii: boolean, mode: Mode, from: number): RegExpExecArray | null | undefined {
    const key = ascii ? mode : `${mode} in Unicode`;
    let regex = this.natives.get(key);
    try {
      if (!regex) {
        const source = nativeSource(this.parsed.root, ascii) + (mode === 'whole' ? '$' : '');
        this.natives.set(key, (regex = new RegExp(source, mode === 'search' ? 'gu' : 'yu')));
      }
      regex.lastIndex = from;
      const found = regex.exec(text);
      return found && splitsCharacter(text, found.index) ? undefined : found;
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      const reason = messageOf(error).split(': ').at(-1);
      throw new RunnerError('invalid-regex', `invalid regular expression "${this.pattern}": ${reason}`);
    }
  }

  private matcher(ascii: boolean): Matcher {
    if (!this.matchers.has(ascii)) this.matchers.set(ascii, new Matcher(compileProgram(this.parsed, ascii)));
    return this.matchers.get(ascii)!;
  }
}

function isAscii(text: string): boolean {
  return !/[\x80-\uffff]/.test(text);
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
