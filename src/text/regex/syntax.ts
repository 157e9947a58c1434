// Reads a regular expression in Python's syntax into a tree.
import { RunnerError } from '../../errors/error.ts';

export interface RegexFlags {
  readonly ignoreCase?: boolean | undefined;
  readonly multiline?: boolean | undefined;
  readonly dotAll?: boolean | undefined;
  readonly verbose?: boolean | undefined;
  /** `\w`, `\d`, `\s`, `\b` and `ignoreCase` know only ASCII. */
  readonly ascii?: boolean | undefined;
}

/** The least and the greatest of some numbers, such as code points or lengths. */
export type Bounds = readonly [min: number, max: number];

/** One character. Its members are ranges of code points, and the letters of classes such as `\w`. */
export interface CharacterSet {
  readonly type: 'set';
  readonly negated: boolean;
  readonly members: readonly (Bounds | string)[];
  readonly flags: RegexFlags;
}

export interface Anchor {
  readonly type: 'anchor';
  readonly mark: string;
  readonly flags: RegexFlags;
}

export interface Repeat {
  readonly type: 'repeat';
  readonly body: Part;
  readonly min: number;
  readonly max: number;
  readonly lazy: boolean;
}

export type Part =
  | CharacterSet
  | Anchor
  | Repeat
  | { readonly type: 'sequence' | 'choice'; readonly parts: readonly Part[] }
  | { readonly type: 'group'; readonly number: number; readonly body: Part }
  | { readonly type: 'atomic'; readonly body: Part }
  | { readonly type: 'look'; readonly behind: boolean; readonly negated: boolean; readonly body: Part }
  | { readonly type: 'reference'; readonly number: number; readonly width: Bounds; readonly flags: RegexFlags }
  | { readonly type: 'condition'; readonly number: number; readonly parts: readonly [yes: Part, no: Part] };

export interface Pattern {
  readonly root: Part;
  readonly groupCount: number;
  readonly names: ReadonlyMap<string, number>;
}

const MAX_DEPTH = 400;
const FLAG_NAMES = new Map(Object.entries({ i: 'ignoreCase', m: 'multiline', s: 'dotAll', x: 'verbose', a: 'ascii' }));
export const CONTROL_ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' }),
);

export function parseRegex(pattern: string, flags: RegexFlags): Pattern {
  return new Parser(pattern).parse(flags);
}

/** How many characters a part can match. */
export function widthOf(part: Part): Bounds {
  if (part.type === 'set') return [1, 1];
  if (part.type === 'anchor' || part.type === 'look') return [0, 0];
  if (part.type === 'reference') return part.width;
  if ('parts' in part) {
    const widths = part.parts.map(widthOf);
    return part.type === 'sequence'
      ? widths.reduce((sum, [min, max]) => [sum[0] + min, sum[1] + max], [0, 0])
      : widths.reduce((all, [min, max]) => [Math.min(all[0], min), Math.max(all[1], max)]);
  }
  const [min, max] = widthOf(part.body);
  return part.type === 'repeat' ? [min * part.min, max * part.max || 0] : [min, max];
}

class Parser {
  private at = 0;
  private depth = 0;
  private groupCount = 0;
  private highestCondition = 0;
  /** The width of each group that has been closed. */
  private readonly widths = new Map<number, Bounds>();
  private readonly names = new Map<string, number>();

  constructor(private readonly pattern: string) {}

  parse(given: RegexFlags): Pattern {
    let flags = given;
    this.skipLayout(flags);
    for (let found; (found = this.take(/\(\?([aimsux]+)\)/y)); this.skipLayout(flags)) {
      flags = switched(flags, found[1]!, true);
    }
    const root = joined('choice', this.alternatives(flags));
    if (this.at < this.pattern.length) this.refuse('unbalanced parenthesis');
    if (this.highestCondition > this.groupCount) this.refuse('invalid group reference');
    return { root, groupCount: this.groupCount, names: this.names };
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

  private alternatives(flags: RegexFlags): Part[] {
    const sequences: Part[][] = [[]];
    for (this.skipLayout(flags); !this.take(/$|(?=\))/y); this.skipLayout(flags)) {
      const mark = this.take(/[|$^]|\\[AZzbB]/y)?.[0];
      if (mark === '|') sequences.push([]);
      else sequences.at(-1)!.push(mark ? { type: 'anchor', mark, flags } : this.repeated(flags));
    }
    return sequences.map((parts) => joined('sequence', parts));
  }

  private repeated(flags: RegexFlags): Part {
    const body = this.atom(flags);
    this.skipLayout(flags);
    const found = this.take(/(?:([*+?])|\{(?!\})(\d*)(,\d*)?\})([?+]?)/y);
    if (!found) return body;
    const [, sign, least, rest, manner] = found;
    const min = sign ? Number(sign === '+') : Number(least);
    const max = sign === '?' ? 1 : sign || rest === ',' ? Infinity : rest ? Number(rest.slice(1)) : min;
    if (max < min) this.refuse('min repeat greater than max repeat');
    if ((max === Infinity ? min : max) >= 2 ** 31) this.refuse('the repetition number is too large');
    if (manner !== '+') return { type: 'repeat', body, min, max, lazy: manner === '?' };
    // A possessive repeat does not go back into an earlier turn even to reach its least count.
    return atomic({ type: 'repeat', body: body.type === 'set' ? body : atomic(body), min, max, lazy: false });
  }

  private atom(flags: RegexFlags): Part {
    if (this.take(/[*+?]|\{(?!\})\d*(,\d*)?\}/y)) this.refuse('nothing to repeat');
    if (this.take(/\./y)) return { type: 'set', negated: true, members: flags.dotAll ? [] : [[10, 10]], flags: {} };
    if (this.take(/\(/y)) return this.group(flags);
    if (this.take(/\[/y)) return this.characterClass(flags);
    const reference = this.take(/\\(?![0-7]{3})([1-9]\d?)/y);
    if (reference) return this.reference(Number(reference[1]), flags);
    return { type: 'set', negated: false, members: [this.member()], flags };
  }

  private group(flags: RegexFlags): Part {
    const reference = this.take(/\?P=([^)]*)\)/y)?.[1];
    if (reference !== undefined) return this.reference(this.names.get(reference) ?? 0, flags);
    const scoped = this.take(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) return this.body(switched(switched(flags, scoped[1]!, true), scoped[2] ?? '', false));
    const look = this.take(/\?(<?)([=!])/y);
    if (look) return this.look(look[1] === '<', look[2] === '!', flags);
    if (this.take(/\?>/y)) return atomic(this.body(flags));
    // Python refuses flags after the start since 3.11. Before that they applied to the whole pattern.
    if (this.take(/\?[aimsux]+\)/y)) this.refuse('flags such as (?i) must be at the start');
    const tested = this.take(/\?\(([^)]*)\)/y)?.[1];
    if (tested !== undefined) return this.condition(tested, flags);
    const name = this.take(/\?P<([\p{XID_Start}_]\p{XID_Continue}*)>/uy)?.[1];
    if (name === undefined && this.take(/\?/y)) this.refuse('unknown extension; a named group is (?P<name>...)');
    const number = ++this.groupCount;
    if (name !== undefined && this.names.has(name)) this.refuse(`two groups are named "${name}"`);
    if (name !== undefined) this.names.set(name, number);
    const body = this.body(flags);
    this.widths.set(number, widthOf(body));
    return { type: 'group', number, body };
  }

  private body(flags: RegexFlags): Part {
    return joined('choice', this.enclosed(flags));
  }

  private enclosed(flags: RegexFlags): Part[] {
    if (++this.depth > MAX_DEPTH) this.refuse(`groups are nested more than ${MAX_DEPTH} deep`);
    const parts = this.alternatives(flags);
    this.depth--;
    return this.take(/\)/y) ? parts : this.refuse('missing )');
  }

  private look(behind: boolean, negated: boolean, flags: RegexFlags): Part {
    const body = this.body(flags);
    const [min, max] = widthOf(body);
    if (behind && min !== max) this.refuse('a look-behind must have a fixed width');
    return { type: 'look', behind, negated, body };
  }

  private condition(tested: string, flags: RegexFlags): Part {
    const number = /^\d+$/.test(tested) ? Number(tested) : this.names.get(tested);
    if (!number) this.refuse('invalid group reference');
    this.highestCondition = Math.max(this.highestCondition, number);
    const [yes, no = joined('sequence', []), ...others] = this.enclosed(flags);
    if (others.length > 0) this.refuse('a conditional group has more than two branches');
    return { type: 'condition', number, parts: [yes!, no] };
  }

  private reference(number: number, flags: RegexFlags): Part {
    const width = this.widths.get(number) ?? this.refuse('invalid group reference');
    return { type: 'reference', number, width, flags };
  }

  private characterClass(flags: RegexFlags): Part {
    const negated = this.take(/\^/y) !== null;
    const members: (Bounds | string)[] = [];
    do {
      const first = this.member();
      members.push(this.take(/-(?!\])/y) ? this.range(first, this.member()) : first);
    } while (!this.take(/\]/y));
    return { type: 'set', negated, members, flags };
  }

  private range(first: Bounds | string, last: Bounds | string): Bounds {
    const isOrdered = typeof first !== 'string' && typeof last !== 'string' && first[0] <= last[0];
    return isOrdered ? [first[0], last[0]] : this.refuse('bad character range');
  }

  private member(): Bounds | string {
    const letter = this.take(/\\([dswDSW])/y)?.[1];
    if (letter) return letter;
    const code = this.character();
    return [code, code];
  }

  private character(): number {
    const coded = this.take(/\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4}))/y);
    if (coded) return parseInt(coded[1] ?? coded[2] ?? coded[3]!, 16);
    const octal = this.take(/\\(?![4-7][0-7]{2})([0-7]{1,3})/y);
    if (octal) return parseInt(octal[1]!, 8);
    const [, escaped, plain] = this.take(/\\([^])|([^\\])/uy) ?? this.refuse('it ends too early');
    const control = escaped && CONTROL_ESCAPES.get(escaped);
    if (escaped && !control && /[a-z\d]/i.test(escaped)) this.refuse(`bad escape \\${escaped}`);
    return (plain ?? control ?? escaped!).codePointAt(0)!;
  }
}

function joined(type: 'sequence' | 'choice', parts: Part[]): Part {
  return parts.length === 1 ? parts[0]! : { type, parts };
}

function atomic(body: Part): Part {
  return { type: 'atomic', body };
}

function switched(flags: RegexFlags, letters: string, on: boolean): RegexFlags {
  const changes = Array.from(letters, (letter) => (letter === 'u' ? ['ascii', false] : [FLAG_NAMES.get(letter), on]));
  return { ...flags, ...Object.fromEntries(changes) };
}
