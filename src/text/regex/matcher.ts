// A backtracking matcher with Python's rules, for the patterns on which JavaScript's engine has other ones.
import { RunnerError } from '../../errors/error.ts';
import { lowerCase } from './cases.ts';
import type { Program, Step } from './compile.ts';
import type { RegexFlags } from './syntax.ts';

/** Where a match starts, and the text of each group from 0 on. */
export interface Found {
  readonly index: number;
  readonly groups: readonly (string | undefined)[];
}

/** What a match must do beyond fitting the pattern: reach the end of the text, or take at least one character. */
export type Demand = 'whole' | 'advance' | undefined;

const UNSET = -1;
const FAILED = -1;
const ENTRY = 3;
const FIRST_STACK = ENTRY * 2 ** 6;
const MAX_STACK = ENTRY * 2 ** 26;

/** Whether an offset lies between the two halves of a character. */
export function splitsCharacter(text: string, at: number): boolean {
  return at > 0 && text.codePointAt(at - 1)! > 0xffff;
}

export class Matcher {
  private readonly registers: number[];
  /**
   * Entries of three numbers. A fork is its step, its position, and the least position to try that step at.
   * A register's earlier value is the complement of its index, then the value.
   */
  private stack = new Int32Array(FIRST_STACK);
  private height = 0;
  private text = '';
  private at = 0;

  constructor(private readonly program: Program) {
    this.registers = Array<number>(program.registerCount);
  }

  search(text: string, from: number): Found | undefined {
    const { start } = this.program;
    for (let at = from; at <= text.length; at += splitsCharacter(text, at + 1) ? 2 : 1) {
      start.lastIndex = at;
      const candidate = start.exec(text);
      if (!candidate) return undefined;
      at = candidate.index;
      const found = splitsCharacter(text, at) ? undefined : this.match(text, at);
      if (found) return found;
    }
    return undefined;
  }

  match(text: string, index: number, demand?: Demand): Found | undefined {
    this.text = text;
    try {
      if (!this.reachesEnd(index, demand)) return undefined;
      const groups: (string | undefined)[] = [text.slice(index, this.at)];
      for (let group = 1; group <= this.program.groupCount; group++) groups.push(this.captured(2 * group));
      return { index, groups };
    } finally {
      // Patterns are cached, and must not keep a large text or stack alive.
      this.text = '';
      if (this.stack.length > FIRST_STACK * 16) this.stack = new Int32Array(FIRST_STACK);
    }
  }

  private reachesEnd(index: number, demand: Demand): boolean {
    const { steps } = this.program;
    this.registers.fill(UNSET);
    this.height = 0;
    this.at = index;
    for (let next = 0; next !== FAILED;) {
      const step = steps[next]!;
      if (step.op === 'done' && (demand === 'whole' ? this.at === this.text.length : !demand || this.at > index))
        return true;
      next = this.follow(step, next + 1);
      if (next === FAILED) next = this.backtrack();
    }
    return false;
  }

  /** Gives the index of the step to go on with. */
  private follow(step: Step, next: number): number {
    const { registers, at } = this;
    switch (step.op) {
      case 'test':
        return this.advance(step.regex) ? next : FAILED;
      case 'run':
        if (this.advance(step.regex) && this.at > at) this.push(next, this.before(this.at), at);
        return next;
      case 'fork':
        this.push(step.to, at, at);
        return next;
      case 'jump':
        return step.to;
      case 'mark':
      case 'hold':
        this.set(step.register, step.op === 'mark' ? at : this.height);
        return next;
      case 'return':
        this.at = registers[step.register]!;
        return next;
      case 'cut':
        this.cut(registers[step.register]!);
        return next;
      case 'enter':
        this.set(step.register, 0);
        this.set(step.register + 1, UNSET);
        return next;
      case 'loop': {
        const turns = registers[step.register]!;
        if (turns < step.repeat.min) return next;
        // An optional turn that matched nothing counts, and is the last.
        if (turns >= step.repeat.max || registers[step.register + 1] === at) return step.to;
        this.push(step.repeat.lazy ? next : step.to, at, at);
        return step.repeat.lazy ? step.to : next;
      }
      case 'turn':
        if (registers[step.register]! >= step.repeat.min) this.set(step.register + 1, at);
        this.set(step.register, registers[step.register]! + 1);
        return next;
      case 'back':
        for (let left = step.count; left > 0 && this.at >= 0; left--) this.at = this.before(this.at);
        return this.at < 0 ? FAILED : next;
      case 'reference':
        return this.repeatText(this.captured(step.register), step.flags) ? next : FAILED;
      case 'unless-set':
        return this.captured(step.register) === undefined ? step.to : next;
      default:
        return FAILED;
    }
  }

  private advance(regex: RegExp): boolean {
    regex.lastIndex = this.at;
    if (!regex.test(this.text)) return false;
    this.at = regex.lastIndex;
    return true;
  }

  private before(at: number): number {
    return at - (splitsCharacter(this.text, at - 1) ? 2 : 1);
  }

  private captured(register: number): string | undefined {
    const [start, end] = [this.registers[register]!, this.registers[register + 1]!];
    return start === UNSET || end < start ? undefined : this.text.slice(start, end);
  }

  private repeatText(wanted: string | undefined, { ignoreCase, ascii = false }: RegexFlags): boolean {
    if (wanted === undefined) return false;
    const found = this.text.slice(this.at, (this.at += wanted.length));
    const lower = (text: string): string => Array.from(text, (character) => lowerCase(character, ascii)).join('');
    return found === wanted || (ignoreCase === true && lower(found) === lower(wanted));
  }

  private set(register: number, value: number): void {
    this.push(~register, this.registers[register]!, 0);
    this.registers[register] = value;
  }

  private push(first: number, second: number, third: number): void {
    if (this.height === this.stack.length) {
      if (this.height >= MAX_STACK)
        throw new RunnerError('too-large', 'the text is too long for this regular expression');
      const larger = new Int32Array(this.height * 4);
      larger.set(this.stack);
      this.stack = larger;
    }
    this.stack[this.height++] = first;
    this.stack[this.height++] = second;
    this.stack[this.height++] = third;
  }

  private cut(height: number): void {
    const { stack, height: top } = this;
    this.height = height;
    for (let entry = height; entry < top; entry += ENTRY)
      if (stack[entry]! < 0) this.push(stack[entry]!, stack[entry + 1]!, 0);
  }

  private backtrack(): number {
    const { stack } = this;
    while (this.height > 0) {
      const entry = (this.height -= ENTRY);
      const step = stack[entry]!;
      const value = stack[entry + 1]!;
      if (step < 0) {
        this.registers[~step] = value;
        continue;
      }
      if (value > stack[entry + 2]!) this.push(step, this.before(value), stack[entry + 2]!);
      this.at = value;
      return step;
    }
    return FAILED;
  }
}
