import { type Arguments, Callable } from '../../values/callable.ts';
import { equals } from '../../values/compare.ts';
import { Undefined } from '../../values/markers.ts';
import { PyObject, type Value } from '../../values/value.ts';
import { typeError } from '../python/errors.ts';
import { checkSize } from '../python/limits.ts';

/** The `loop` variable. A loop's `if` is asked no sooner than needed, for the body may change its answer. */
export class Loop extends PyObject {
  readonly typeName = 'LoopContext';
  private readonly accepted: Value[] = [];
  private asked = 0;
  private index = -1;
  private lastChanged: Value[] | undefined;

  constructor(
    private readonly candidates: readonly Value[],
    private readonly accepts: ((item: Value) => boolean) | undefined,
    private readonly depth: number,
    /** Runs the same loop over other items, if it is marked `recursive`. */
    private readonly recurse: ((items: Value) => Value) | undefined,
  ) {
    super();
  }

  /** Moves to the next item. */
  next(): Value | undefined {
    // A body that appends to its own list would otherwise never end.
    checkSize(this.index);
    return this.itemAt(++this.index);
  }

  call(args: Arguments): Value {
    if (!this.recurse) throw typeError('this loop cannot be called', 'Add "recursive" at the end of its "for" tag.');
    return this.recurse(args.bind('iterable')[0]);
  }

  repr(): string {
    return `<LoopContext ${this.index + 1}/${this.length}>`;
  }

  override member(name: string): Value | undefined {
    const { index } = this;
    switch (name) {
      case 'index':
        return BigInt(index + 1);
      case 'index0':
        return BigInt(index);
      case 'revindex':
        return BigInt(this.length - index);
      case 'revindex0':
        return BigInt(this.length - index - 1);
      case 'first':
        return index === 0;
      case 'last':
        return this.itemAt(index + 1) === undefined;
      case 'length':
        return BigInt(this.length);
      case 'depth':
        return BigInt(this.depth + 1);
      case 'depth0':
        return BigInt(this.depth);
      case 'previtem':
        return this.neighbour(name, index - 1);
      case 'nextitem':
        return this.neighbour(name, index + 1);
      case 'cycle':
        return new Callable(name, (args) => this.cycle(args));
      case 'changed':
        return new Callable(name, (args) => this.changed(args));
      default:
        return undefined;
    }
  }

  private get length(): number {
    this.itemAt(Infinity);
    return (this.accepts ? this.accepted : this.candidates).length;
  }

  private itemAt(index: number): Value | undefined {
    const { accepts, accepted, candidates } = this;
    if (!accepts) return candidates[index];
    while (accepted.length <= index && this.asked < candidates.length) {
      checkSize(this.asked);
      const item = candidates[this.asked++]!;
      if (accepts(item)) accepted.push(item);
    }
    return accepted[index];
  }

  private neighbour(name: string, index: number): Value {
    const item = this.itemAt(index);
    return item === undefined
      ? new Undefined(() => ({ message: `'loop.${name}' is undefined: there is no such item` }))
      : item;
  }

  private cycle({ positional }: Arguments): Value {
    if (positional.length === 0) throw typeError('"cycle" needs something to cycle through');
    return positional[this.index % positional.length]!;
  }

  private changed({ positional }: Arguments): boolean {
    const before = this.lastChanged;
    this.lastChanged = [...positional];
    return !before || !equals(before, this.lastChanged);
  }
}
