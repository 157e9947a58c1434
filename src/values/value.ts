import { RunnerError } from '../errors/error.ts';

/**
 * The one model for YAML, JSON, templates and results. It follows Python: an int is a `bigint`, a float is a `number`,
 * None is `null`. JavaScript's `undefined` is never a value; it means "absent".
 */
export type Value = null | boolean | bigint | number | string | Value[] | Dict | PyObject;

/** Data nested deeper than this is refused wherever it is read. */
export const MAX_NESTING = 200;

/** For code that walks data, which may be deeper than any file or even hold itself. */
export function checkNesting(depth: number): void {
  if (depth > MAX_NESTING) throw new RunnerError('too-deep', `data is nested more than ${MAX_NESTING} levels deep`);
}

export class Tuple extends Array<Value> {
  // `map`, `slice` and their kin give plain lists.
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

export function tuple(items: Iterable<Value>): Tuple {
  const made = new Tuple();
  for (const item of items) made.push(item);
  return made;
}

/** A tuple whose items can also be read by name, such as a time's `tm_year`. */
export class NamedTuple extends Tuple {
  names: readonly string[] = [];
}

export function namedTuple(names: readonly string[], items: readonly Value[]): NamedTuple {
  return Object.assign(new NamedTuple(), items, { names });
}

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**';

/** Every value that is not plain data: dates, bytes, ranges, callables, markers. Templates see only these methods. */
export abstract class PyObject {
  /** Python's name for the type. */
  abstract readonly typeName: string;
  abstract repr(): string;

  text(): string {
    return this.repr();
  }

  truthy(): boolean {
    return true;
  }

  equals(other: Value): boolean {
    return this === other;
  }

  /** Negative, zero or positive; undefined where the two have no order. */
  compare?(other: Value): number | undefined;
  /** What a loop over it yields. */
  items?(): Value[];
  /** `value.name` */
  member?(name: string): Value | undefined;
  /** `value <operator> other`, or the reverse when `reflected`; undefined where it is not supported. */
  operate?(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined;
  /** The plain data that stands for it in JSON and in a module's arguments. */
  plain?(): Value;
  /** Its content, if it is Python's `bytes`. */
  bytes?(): Buffer;
}

/** An ordered mapping with Python's keys: `1`, `1.0` and `true` are one key, and tuples are keyed by value. */
export class Dict {
  /** Made on first use: a template that reads one item of a list gets an empty stand-in for every dict in it. */
  private slots: Map<unknown, Value> | undefined;
  /** Keys as they were first given, for those whose slot is not the key itself. */
  private givenKeys: Map<unknown, Value> | undefined;

  constructor(entries?: Iterable<readonly [Value, Value]>) {
    if (entries instanceof Dict) for (const key of entries.keys()) this.set(key, entries.get(key) ?? null);
    else if (entries) for (const entry of entries) this.set(entry[0], entry[1]);
  }

  /** From fields named in our own code. Those that are undefined are left out. */
  static of(fields: Readonly<Record<string, Value | undefined>>): Dict {
    const dict = new Dict();
    for (const key in fields) if (fields[key] !== undefined) dict.set(key, fields[key]);
    return dict;
  }

  get size(): number {
    return this.slots?.size ?? 0;
  }

  get(key: Value): Value | undefined {
    const slot = slotOf(key);
    return this.slots?.get(slot);
  }

  has(key: Value): boolean {
    const slot = slotOf(key);
    return this.slots?.has(slot) ?? false;
  }

  set(key: Value, value: Value): this {
    const slot = slotOf(key);
    this.slots ??= new Map();
    if (slot !== key && !this.slots.has(slot)) (this.givenKeys ??= new Map()).set(slot, key);
    this.slots.set(slot, value);
    return this;
  }

  delete(key: Value): boolean {
    const slot = slotOf(key);
    this.givenKeys?.delete(slot);
    return this.slots?.delete(slot) ?? false;
  }

  keys(): Value[] {
    const { givenKeys } = this;
    const slots = [...(this.slots?.keys() ?? [])] as Value[];
    return givenKeys ? slots.map((slot) => givenKeys.get(slot) ?? slot) : slots;
  }

  // The rest goes through `keys` and `get`, so a subclass that computes its members overrides only the above.
  values(): Value[] {
    return this.keys().map((key) => this.get(key) ?? null);
  }

  entries(): [Value, Value][] {
    return this.keys().map((key) => [key, this.get(key) ?? null]);
  }

  [Symbol.iterator](): Iterator<[Value, Value]> {
    return this.entries()[Symbol.iterator]();
  }
}

/** A read-only mapping whose members are computed on demand and need no rendering, such as `hostvars`. */
export class DictView extends Dict {
  constructor(
    private readonly listKeys: () => Iterable<string>,
    private readonly read: (key: string) => Value | undefined,
  ) {
    super();
  }

  override get size(): number {
    return this.keys().length;
  }

  override get(key: Value): Value | undefined {
    return typeof key === 'string' ? this.read(key) : undefined;
  }

  override has(key: Value): boolean {
    return this.get(key) !== undefined;
  }

  override keys(): Value[] {
    return [...this.listKeys()];
  }

  override set(): never {
    throw new RunnerError('type-error', 'this mapping cannot be changed', { hint: 'Use "combine" to make a new one.' });
  }

  override delete(): never {
    return this.set();
  }
}

function slotOf(key: Value): unknown {
  if (typeof key === 'string' || typeof key === 'bigint' || key === null) return key;
  if (typeof key === 'boolean') return BigInt(key);
  if (typeof key === 'number') return Number.isInteger(key) ? BigInt(key) : key;
  // A registered symbol is equal by its text, and can never collide with a string key.
  if (key instanceof Tuple) return Symbol.for(JSON.stringify(key.map((item) => describeSlot(slotOf(item)))));
  if (key instanceof PyObject) return Symbol.for(`${key.typeName} ${key.repr()}`);
  throw new RunnerError('type-error', `a ${Array.isArray(key) ? 'list' : 'dict'} cannot be a key`);
}

function describeSlot(slot: unknown): string {
  return `${typeof slot} ${String(slot)}`;
}

/** Whether it can be a key. */
export function isHashable(value: Value): boolean {
  return value instanceof Tuple ? value.every(isHashable) : !Array.isArray(value) && !(value instanceof Dict);
}

/** A copy of a list or dict with each member changed. Any other value is returned as it is. */
export function mapMembers(value: Value, change: (member: Value) => Value): Value {
  if (Array.isArray(value)) return value.map(change);
  return value instanceof Dict ? new Dict(value.entries().map(([key, item]) => [key, change(item)])) : value;
}
