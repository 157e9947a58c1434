// Turns a pattern into the steps that `matcher.ts` follows. JavaScript's engine still tests characters and anchors.
import { nativeSource } from './native.ts';
import { type Part, type Pattern, type RegexFlags, type Repeat, widthOf } from './syntax.ts';

/** `to` is the index of a step. A `register` holds a number, which backtracking restores. */
export type Step =
  /** Matches in the only way that it can. */
  | { readonly op: 'test'; readonly regex: RegExp }
  /** Matches as many characters as it can, and gives them back one by one. */
  | { readonly op: 'run'; readonly regex: RegExp }
  /** `fork` goes on with the next step, and with `to` if that fails. */
  | { readonly op: 'fork' | 'jump'; to: number }
  /** `mark` notes the position, and `return` goes back to it. `cut` drops the forks that were made since `hold`. */
  | { readonly op: 'mark' | 'return' | 'hold' | 'cut'; readonly register: number }
  /** A repeat counts its turns in `register`, and has the start of its last optional turn in the next one. */
  | { readonly op: 'enter' | 'turn'; readonly register: number; readonly repeat: Repeat }
  | { readonly op: 'loop'; readonly register: number; readonly repeat: Repeat; to: number }
  | { readonly op: 'back'; readonly count: number }
  | { readonly op: 'reference'; readonly register: number; readonly flags: RegexFlags }
  | { readonly op: 'unless-set'; readonly register: number; to: number }
  | { readonly op: 'fail' | 'done' };

export interface Program {
  readonly steps: readonly Step[];
  readonly groupCount: number;
  /** Group N starts at register 2N and ends at the next. */
  readonly registerCount: number;
  /** Finds the next place at which a match may start. */
  readonly start: RegExp;
}

export function compileProgram({ root, groupCount }: Pattern, asciiText: boolean): Program {
  const compiler = new Compiler(2 * (groupCount + 1), asciiText);
  compiler.part(root);
  const start = new RegExp(startSource(root, asciiText), 'gu');
  return { steps: [...compiler.steps, { op: 'done' }], groupCount, registerCount: compiler.registerCount, start };
}

function isLeaf(part: Part): boolean {
  return part.type === 'set' || part.type === 'anchor';
}

/** Matches wherever the part does, and perhaps elsewhere. */
function startSource(part: Part, asciiText: boolean): string {
  if (isLeaf(part)) return nativeSource(part, asciiText);
  if (part.type === 'choice') return `(?:${part.parts.map((one) => startSource(one, asciiText)).join('|')})`;
  if (part.type === 'sequence') {
    const leading = part.parts.slice(0, part.parts.findIndex((one) => !isLeaf(one)) + 1 || undefined);
    return leading.map((one) => startSource(one, asciiText)).join('');
  }
  const isCertain = part.type === 'group' || part.type === 'atomic' || (part.type === 'repeat' && part.min > 0);
  return isCertain ? startSource(part.body, asciiText) : '';
}

class Compiler {
  readonly steps: Step[] = [];

  constructor(
    public registerCount: number,
    private readonly asciiText: boolean,
  ) {}

  part(part: Part): void {
    switch (part.type) {
      case 'set':
      case 'anchor':
        return this.sequence([part]);
      case 'sequence':
        return this.sequence(part.parts);
      case 'choice':
        return this.branches(part.parts, () => ({ op: 'fork', to: 0 }));
      case 'condition':
        return this.branches(part.parts, () => ({ op: 'unless-set', register: 2 * part.number, to: 0 }));
      case 'group':
        this.add({ op: 'mark', register: 2 * part.number });
        this.part(part.body);
        return void this.add({ op: 'mark', register: 2 * part.number + 1 });
      case 'reference':
        return void this.add({ op: 'reference', register: 2 * part.number, flags: part.flags });
      case 'atomic':
        return this.atomic(part.body);
      case 'look':
        return this.look(part.body, part.behind ? widthOf(part.body)[0] : 0, part.negated);
      case 'repeat':
        return this.repeat(part);
    }
  }

  private add<Added extends Step>(step: Added): Added {
    this.steps.push(step);
    return step;
  }

  private sticky(part: Part): RegExp {
    return new RegExp(nativeSource(part, this.asciiText), 'yu');
  }

  private sequence(parts: readonly Part[]): void {
    let leaves: Part[] = [];
    for (const [index, part] of parts.entries()) {
      if (!isLeaf(part)) this.part(part);
      else if (leaves.push(part) && (index + 1 === parts.length || !isLeaf(parts[index + 1]!))) {
        this.add({ op: 'test', regex: this.sticky({ type: 'sequence', parts: leaves }) });
        leaves = [];
      }
    }
  }

  /** Each but the last is behind a step that may lead to the next. */
  private branches(parts: readonly Part[], guard: () => Extract<Step, { to: number }>): void {
    const exits = parts.slice(0, -1).map((part) => {
      const skip = this.add(guard());
      this.part(part);
      const exit = this.add({ op: 'jump', to: 0 as number });
      skip.to = this.steps.length;
      return exit;
    });
    this.part(parts.at(-1)!);
    for (const exit of exits) exit.to = this.steps.length;
  }

  private atomic(body: Part): void {
    const register = this.registerCount++;
    this.add({ op: 'hold', register });
    this.part(body);
    this.add({ op: 'cut', register });
  }

  private look(body: Part, count: number, negated: boolean): void {
    const [held, position] = [this.registerCount++, this.registerCount++];
    this.add({ op: 'hold', register: held });
    const fork = negated ? this.add({ op: 'fork', to: 0 as number }) : undefined;
    this.add({ op: 'mark', register: position });
    if (count > 0) this.add({ op: 'back', count });
    this.part(body);
    this.add({ op: 'cut', register: held });
    this.add(fork ? { op: 'fail' } : { op: 'return', register: position });
    if (fork) fork.to = this.steps.length;
  }

  private repeat(repeat: Repeat): void {
    const { body, min, max, lazy } = repeat;
    if (body.type === 'set' && !lazy) {
      if (min > 0) this.add({ op: 'test', regex: this.sticky({ ...repeat, max: min }) });
      return void this.add({ op: 'run', regex: this.sticky({ ...repeat, min: 0, max: max - min }) });
    }
    const register = (this.registerCount += 2) - 2;
    this.add({ op: 'enter', register, repeat });
    const top = this.steps.length;
    const loop = this.add({ op: 'loop', register, repeat, to: 0 as number });
    this.add({ op: 'turn', register, repeat });
    this.part(body);
    this.add({ op: 'jump', to: top });
    loop.to = this.steps.length;
  }
}
