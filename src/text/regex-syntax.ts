// Translates Python's regular expressions into JavaScript's.
import { RunnerError } from '../errors/error.ts';
import { literalInPattern } from './escapes.ts';

export interface RegexFlags {
  readonly ignoreCase?: boolean | undefined;
  readonly multiline?: boolean | undefined;
  readonly dotAll?: boolean | undefined;
  readonly verbose?: boolean | undefined;
  /** `\w`, `\d`, `\s` and `\b` know only ASCII. */
  readonly ascii?: boolean | undefined;
}

export interface Translation {
  readonly source: string;
  readonly flags: string;
  /** JavaScript's number for each of Python's groups, from group 0 on. They differ after an atomic group. */
  readonly slots: readonly number[];
  readonly names: ReadonlyMap<string, number>;
  /** Inner ones first. */
  readonly repeats: readonly Repeat[];
  /** For each reference, its group and the slot of an empty group that tells whether a match went through it. */
  readonly references: readonly { readonly group: number; readonly slot: number }[];
}

/** A repeated part with groups inside it. JavaScript forgets those at each turn, where Python keeps them. */
export interface Repeat<Slot = number> {
  /** One turn, in Python's syntax. */
  readonly pattern: string;
  readonly flags: RegexFlags;
  readonly firstGroup: number;
  readonly lastGroup: number;
  /** It is greedy and may match nothing, so Python ends it with an empty turn, which JavaScript never takes. */
  readonly endsEmpty: boolean;
  readonly allTurns: Slot;
  readonly lastTurn: Slot;
}

const FLAG_NAMES = new Map(Object.entries({ i: 'ignoreCase', m: 'multiline', s: 'dotAll', x: 'verbose', a: 'ascii' }));
const ASCII_SETS = new Map(Object.entries({ d: '0-9', w: 'A-Za-z0-9_', s: '\\t-\\r ' }));
const UNICODE_SETS = new Map(Object.entries({ d: '\\p{Nd}', w: '\\p{L}\\p{N}_', s: '\\p{White_Space}\\x1c-\\x1f' }));
export const CONTROL_ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' }),
);

/** With `asciiText` the result is right only for ASCII text, and compiles many times faster. */
export function translateRegex(pattern: string, flags: RegexFlags, asciiText: boolean): Translation {
  return new Translator(pattern, asciiText).translate(flags);
}

class Translator {
  private at = 0;
  private slotCount = 0;
  private readonly slots = [0];
  private readonly openGroups = new Set<number>();
  private readonly names = new Map<string, number>();
  /** Node 20 cannot switch `i` inside a pattern, so where one does, each letter is spelled in both cases. */
  private readonly spellsCases: boolean;
  /** Groups are named while translating and numbered afterwards, because `a++` opens one in front of what was read. */
  private hiddenCount = 0;
  private readonly repeats: Repeat<string>[] = [];
  private readonly references: { group: number; label: string }[] = [];

  constructor(
    private readonly pattern: string,
    private readonly asciiText: boolean,
  ) {
    this.spellsCases = /\(\?[a-z-]*i[a-z-]*:/.test(pattern);
  }

  translate(given: RegexFlags): Translation {
    let flags = given;
    for (let found; (found = this.take(/\(\?([aimsux]+)\)/y)); this.skipLayout(flags)) {
      flags = switched(flags, found[1]!, true);
    }
    const labelled = this.alternatives(flags);
    if (this.at < this.pattern.length) this.refuse('unbalanced parenthesis');
    const numbers = new Map<string, number>();
    const source = labelled.replace(/\(\?<(\w+)>|\\k<(\w+)>/g, (_, opened?: string, used?: string) => {
      if (opened === undefined) return `(?:\\${numbers.get(used!)})`;
      numbers.set(opened, ++this.slotCount);
      return '(';
    });
    const slots = this.slots.map((group) => numbers.get(`g${group}`) ?? 0);
    const repeats = this.repeats.map((repeat) => ({
      ...repeat,
      allTurns: numbers.get(repeat.allTurns)!,
      lastTurn: numbers.get(repeat.lastTurn)!,
    }));
    const references = this.references.map(({ group, label }) => ({ group, slot: numbers.get(label)! }));
    const letters = (flags.ignoreCase && !this.spellsCases ? 'iu' : 'u') + (repeats.length > 0 ? 'd' : '');
    return { source, flags: letters, slots, names: this.names, repeats, references };
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.at;
    const found = token.exec(this.pattern);
    if (found) this.at = token.lastIndex;
    return found;
  }

  private refuse(reason: string): never {
    throw new RunnerError('invalid-regex', `invalid regular expression "${this.pattern}": ${reason}`);
  }

  private skipLayout(flags: RegexFlags): void {
    this.take(flags.verbose ? /(?:[ \t-\r]|#[^\n]*|\(\?#[^)]*\))*/y : /(?:\(\?#[^)]*\))*/y);
  }

  private alternatives(flags: RegexFlags): string {
    let source = '';
    for (this.skipLayout(flags); !this.take(/$|(?=\))/y); this.skipLayout(flags)) {
      source += this.take(/\|/y) ? '|' : (this.anchor(flags) ?? this.repeated(flags));
    }
    return source;
  }

  private anchor(flags: RegexFlags): string | undefined {
    const mark = this.take(/[$^]|\\[AZzbB]/y)?.[0];
    if (mark === '^') return flags.multiline ? '(?<![^\\n])' : '^';
    if (mark === '$') return flags.multiline ? '(?![^\\n])' : '(?=\\n?$)';
    if (mark === '\\b' || mark === '\\B') {
      if (flags.ascii || this.asciiText) return mark;
      const word = `[${UNICODE_SETS.get('w')}]`;
      return `(?${mark === '\\b' ? '=' : '!'}(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
    }
    return mark && (mark === '\\A' ? '^' : '$');
  }

  private repeated(flags: RegexFlags): string {
    const [start, firstGroup] = [this.at, this.slots.length];
    const atom = this.atom(flags);
    const pattern = this.pattern.slice(start, this.at);
    this.skipLayout(flags);
    const found = this.take(/(?:([*+?])|\{(?!\})(\d*)(,\d*)?\})([?+]?)/y);
    if (!found) return atom;
    const [, sign, least, rest = '', manner] = found;
    if (rest.length > 1 && Number(rest.slice(1)) < Number(least)) this.refuse('min repeat greater than max repeat');
    const count = (sign ?? `{${least || 0}${rest}}`) + (manner === '?' ? '?' : '');
    const lastGroup = this.slots.length - 1;
    const hasInnerGroups = lastGroup >= firstGroup + (atom.startsWith(`(?<g${firstGroup}>`) ? 1 : 0);
    const endsEmpty = lastGroup >= firstGroup && /[*+]$|,\}$/.test(count) && matchesEmpty(atom);
    let repeat = (/^\(\?<?[=!]/.test(atom) ? `(?:${atom})` : atom) + count;
    // Unlike Python, JavaScript's `?` passes over a group that would match the empty text.
    if (sign === '?' && lastGroup >= firstGroup) repeat = manner === '?' ? `(?:|${atom})` : `(?:${atom}|)`;
    else if (hasInnerGroups || endsEmpty) {
      const [allTurns, lastTurn] = [this.hiddenLabel(), this.hiddenLabel()];
      this.repeats.push({ pattern, flags, firstGroup, lastGroup, endsEmpty, allTurns, lastTurn });
      repeat = `(?<${allTurns}>(?<${lastTurn}>${atom})${count})`;
    }
    return manner === '+' ? this.atomic(repeat) : repeat;
  }

  private hiddenLabel(): string {
    return `h${++this.hiddenCount}`;
  }

  private atomic(source: string): string {
    const label = this.hiddenLabel();
    return `(?:(?=(?<${label}>${source}))\\k<${label}>)`;
  }

  private atom(flags: RegexFlags): string {
    if (this.take(/[*+?]|\{(?!\})\d*(,\d*)?\}/y)) this.refuse('nothing to repeat');
    if (this.take(/\./y)) return flags.dotAll ? '[^]' : '[^\\n]';
    if (this.take(/\(/y)) return this.group(flags);
    if (this.take(/\[/y)) return this.characterClass(flags);
    const set = this.take(/\\([dswDSW])/y)?.[1];
    if (set) return `[${set < 'a' ? '^' : ''}${this.members(set, flags)}]`;
    const reference = this.take(/\\(?![0-7]{3})([1-9]\d?)/y);
    if (reference) return this.reference(Number(reference[1]));
    const character = this.character();
    return this.spellsCases ? `[${this.range(character, character, flags)}]` : literalInPattern(character);
  }

  private group(flags: RegexFlags): string {
    const reference = this.take(/\?P=([^)]*)\)/y)?.[1];
    if (reference !== undefined) return this.reference(this.names.get(reference) ?? Infinity);
    const scoped = this.take(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) return `(?:${this.groupBody(switched(switched(flags, scoped[1]!, true), scoped[2] ?? '', false))})`;
    const look = this.take(/\?<?[=!]/y);
    if (look) return `(${look[0]}${this.groupBody(flags)})`;
    if (this.take(/\?>/y)) return this.atomic(this.groupBody(flags));
    // Python refuses flags after the start since 3.11. Before that they applied to the whole pattern.
    if (this.take(/\?[aimsux]+\)/y)) this.refuse('flags such as (?i) must be at the start');
    if (this.take(/\?\(/y)) this.refuse('conditional groups are not supported');
    const name = this.take(/\?P<([\p{L}_][\p{L}\p{N}_]*)>/uy)?.[1];
    if (name === undefined && this.take(/\?/y)) this.refuse('unknown extension; a named group is (?P<name>...)');
    const group = this.slots.length;
    this.slots.push(group);
    if (name !== undefined && this.names.has(name)) this.refuse(`two groups are named "${name}"`);
    if (name !== undefined) this.names.set(name, group);
    this.openGroups.add(group);
    const body = this.groupBody(flags);
    this.openGroups.delete(group);
    return `(?<g${group}>${body})`;
  }

  private groupBody(flags: RegexFlags): string {
    const body = this.alternatives(flags);
    return this.take(/\)/y) ? body : this.refuse('missing )');
  }

  private reference(group: number): string {
    if (group >= this.slots.length || this.openGroups.has(group)) this.refuse('invalid group reference');
    const label = this.hiddenLabel();
    this.references.push({ group, label });
    return `(?:\\k<g${group}>(?<${label}>))`;
  }

  private characterClass(flags: RegexFlags): string {
    const negated = this.take(/\^/y) !== null;
    let members = '';
    // `\W`, `\D` and `\S` cannot be spelled inside a class, so they become alternatives to it.
    let complements = '';
    do {
      const set = this.take(/\\([dswDSW])/y)?.[1];
      if (set && this.take(/-[^\]]/y)) this.refuse('bad character range');
      if (!set) members += this.classRange(flags);
      else if (set < 'a') complements += `|[^${this.members(set, flags)}]`;
      else members += this.members(set, flags);
    } while (!this.take(/\]/y));
    if (!complements) return `[${negated ? '^' : ''}${members}]`;
    return `(?:(?${negated ? '!' : '='}[${members}]${complements})[^])`;
  }

  private classRange(flags: RegexFlags): string {
    const first = this.character();
    const last = this.take(/-(?!\])/y) ? this.character() : first;
    if (last.codePointAt(0)! < first.codePointAt(0)!) this.refuse(`bad character range ${first}-${last}`);
    return this.range(first, last, flags);
  }

  private range(first: string, last: string, flags: RegexFlags): string {
    let source = first === last ? literalInPattern(first) : `${literalInPattern(first)}-${literalInPattern(last)}`;
    if (!this.spellsCases || !flags.ignoreCase) return source;
    for (let code = first.codePointAt(0)!; code <= Math.min(last.codePointAt(0)!, 0x2fff); code++) {
      const letter = String.fromCodePoint(code);
      for (const other of [letter.toLowerCase(), letter.toUpperCase()]) {
        if (other !== letter && other.length === 1) source += literalInPattern(other);
      }
    }
    return source;
  }

  private members(letter: string, flags: RegexFlags): string {
    const name = letter.toLowerCase();
    return (flags.ascii || (this.asciiText && name !== 's') ? ASCII_SETS : UNICODE_SETS).get(name)!;
  }

  private character(): string {
    const coded = this.take(
      /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([0-7]{1,3}))/y,
    );
    if (coded) {
      return String.fromCodePoint(coded[4] ? parseInt(coded[4], 8) : parseInt(coded[1] ?? coded[2] ?? coded[3]!, 16));
    }
    const [, escaped, plain] = this.take(/\\([^])|([^\\])/uy) ?? this.refuse('it ends too early');
    if (escaped === undefined) return plain!;
    return (
      CONTROL_ESCAPES.get(escaped) ?? (/[a-z\d]/i.test(escaped) ? this.refuse(`bad escape \\${escaped}`) : escaped)
    );
  }
}

function switched(flags: RegexFlags, letters: string, on: boolean): RegexFlags {
  return { ...flags, ...Object.fromEntries(Array.from(letters, (letter) => [FLAG_NAMES.get(letter) ?? letter, on])) };
}

/** Whether a translated part matches the empty text anywhere: between two characters, and so without an anchor's help. */
function matchesEmpty(source: string): boolean {
  try {
    return new RegExp(`^.${source}.$`, 'u').test('\0\0');
  } catch {
    // It refers to a group outside itself, or has a fault that the whole pattern will report.
    return false;
  }
}
