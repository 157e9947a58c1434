// Python's types that templates can make, beyond plain data.
import { compareText } from '../../values/compare.ts';
import { Encrypted } from '../../values/markers.ts';
import { reprString, toText } from '../../values/print.ts';
import { type ArithmeticOperator, PyObject, type Value } from '../../values/value.ts';
import { defined, valueError } from './errors.ts';
import { checkSize, overLimit } from './limits.ts';
import { repeatText } from './strings.ts';

const ENTITIES = new Map(Object.entries({ '&': '&amp;', '<': '&lt;', '>': '&gt;', "'": '&#39;', '"': '&#34;' }));

/** Text that is already escaped for HTML. It acts as a string, and escapes what is added to it. */
export class Markup extends PyObject {
  readonly typeName = 'Markup';

  constructor(readonly content: string) {
    super();
  }

  /** The `escape` filter: what is already escaped stays as it is. */
  static escape(value: Value): Markup {
    if (value instanceof Markup) return value;
    return new Markup(toText(value).replace(/[&<>'"]/g, (character) => ENTITIES.get(character)!));
  }

  repr(): string {
    return `Markup(${reprString(this.content)})`;
  }

  override text(): string {
    return this.content;
  }

  override plain(): string {
    return this.content;
  }

  override truthy(): boolean {
    return this.content !== '';
  }

  override equals(other: Value): boolean {
    return this.content === asText(defined(other));
  }

  override compare(other: Value): number | undefined {
    const text = asText(other);
    return text === undefined ? undefined : compareText(this.content, text);
  }

  override items(): Value[] {
    return Array.from(this.content);
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    if (operator === '*' && (typeof other === 'bigint' || typeof other === 'boolean'))
      return new Markup(repeatText(this.content, Number(other)));
    if (operator !== '+' || asText(other) === undefined) return undefined;
    const added = Markup.escape(other).content;
    return new Markup(reflected ? added + this.content : this.content + added);
  }
}

/** The text of a value that Python counts as a string; undefined for any other. */
export function asText(value: Value | undefined): string | undefined {
  if (typeof value === 'string') return value;
  return value instanceof Markup || value instanceof Encrypted ? value.text() : undefined;
}

/** The text, marked as safe if `input` is. */
export function like(input: Value, text: string): Value {
  return input instanceof Markup ? new Markup(text) : text;
}

/** Zero or less if the range is empty. */
export function countInRange(start: bigint, stop: bigint, step: bigint): bigint {
  return (stop - start + step - (step > 0n ? 1n : -1n)) / step;
}

export class Range extends PyObject {
  readonly typeName = 'range';
  readonly length: number;

  constructor(
    readonly start: bigint,
    readonly stop: bigint,
    readonly step = 1n,
  ) {
    super();
    if (step === 0n) throw valueError('the step of a range cannot be zero');
    this.length = Math.max(0, Number(countInRange(start, stop, step)));
    if (!Number.isSafeInteger(this.length)) throw overLimit('this range has too many items to count');
  }

  /** One item, without making the others. A negative index counts from the end. */
  at(index: number): bigint | undefined {
    const position = index < 0 ? index + this.length : index;
    return position >= 0 && position < this.length ? this.start + BigInt(position) * this.step : undefined;
  }

  repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1n ? '' : `, ${this.step}`})`;
  }

  override truthy(): boolean {
    return this.length > 0;
  }

  override equals(other: Value): boolean {
    defined(other);
    if (!(other instanceof Range) || other.length !== this.length) return false;
    return this.length === 0 || (this.start === other.start && (this.length === 1 || this.step === other.step));
  }

  override items(): bigint[] {
    checkSize(this.length);
    return Array.from({ length: this.length }, (_, index) => this.at(index)!);
  }

  override plain(): Value[] {
    return this.items();
  }

  override member(name: string): Value | undefined {
    return name === 'start' || name === 'stop' || name === 'step' ? this[name] : undefined;
  }
}
