// The order in which CPython lists a set. Ansible's set filters give it, and it is the same in every run unless an item
// holds text, whose hash is random.
import { equals } from '../../values/compare.ts';
import { Tuple, type Value } from '../../values/value.ts';

const MODULUS = 2n ** 61n - 1n;
const LINEAR_PROBES = 9;
const REMOVED = Symbol('removed');

interface Entry {
  readonly item: Value;
  readonly hash: bigint;
}

export function hasFixedHash(value: Value): boolean {
  if (value instanceof Tuple) return value.every(hasFixedHash);
  return value === null || typeof value === 'bigint' || typeof value === 'boolean' || Number.isFinite(value);
}

function hashOf(value: Value): bigint {
  if (value === null) return 0xfca86420n;
  if (value instanceof Tuple) return tupleHash(value);
  // A float is an integer over a power of two, and 2 ** 61 is 1 under this modulus.
  let [number, halvings] = [value as number | bigint | boolean, 0];
  for (; typeof number === 'number' && !Number.isInteger(number); halvings++) number *= 2;
  const hash = (BigInt(number) * 2n ** BigInt(61 - (halvings % 61))) % MODULUS;
  return unsigned(hash === -1n ? -2n : hash);
}

/** The rounds of xxHash64. */
function tupleHash(items: Tuple): bigint {
  let hash = 2870177450012600261n;
  for (const item of items) {
    hash = unsigned(hash + hashOf(item) * 14029467366897019727n);
    hash = unsigned(((hash << 31n) | (hash >> 33n)) * 11400714785074694791n);
  }
  return unsigned(hash + (BigInt(items.length) ^ 2870177450012600261n ^ 3527539n));
}

function unsigned(number: bigint): bigint {
  return BigInt.asUintN(64, number);
}

/** A hash table that grows and probes as CPython's does. Each operation gives a list. */
export class PythonSet {
  private slots: (Entry | typeof REMOVED | undefined)[] = Array.from({ length: 8 });
  private size = 0;
  /** Counts the removed entries too. */
  private filled = 0;

  constructor(items: readonly Value[] = []) {
    for (const item of items) this.add({ item, hash: hashOf(item) });
  }

  union(other: PythonSet): Value[] {
    return new PythonSet().merge(this).merge(other).items();
  }

  intersect(other: PythonSet): Value[] {
    return other.size > this.size ? this.selected(other, true) : other.selected(this, true);
  }

  difference(other: PythonSet): Value[] {
    if (this.size >> 2 <= other.size) return this.selected(other, false);
    const result = new PythonSet().merge(this);
    for (const entry of other.entries()) result.remove(entry);
    if (result.filled - result.size > (result.slots.length - 1) >> 2) result.grow();
    return result.items();
  }

  symmetricDifference(other: PythonSet): Value[] {
    const result = new PythonSet().merge(other);
    for (const entry of this.entries()) if (!result.remove(entry)) result.add(entry);
    return result.items();
  }

  private selected(other: PythonSet, shared: boolean): Value[] {
    const result = new PythonSet();
    for (const entry of this.entries()) if (isEntry(other.slots[other.slotFor(entry)]) === shared) result.add(entry);
    return result.items();
  }

  private entries(): Entry[] {
    return this.slots.filter(isEntry);
  }

  private items(): Value[] {
    return this.entries().map(({ item }) => item);
  }

  /** The slot that has the entry, or else the one that it would get. */
  private slotFor({ item, hash }: Entry): number {
    const mask = this.slots.length - 1;
    let free: number | undefined;
    for (let start = Number(hash & BigInt(mask)), rest = hash >> 5n; ; rest >>= 5n) {
      for (let index = start; index <= (start + LINEAR_PROBES <= mask ? start + LINEAR_PROBES : start); index++) {
        const slot = this.slots[index];
        if (slot === undefined) return free ?? index;
        if (slot === REMOVED) free = index;
        else if (slot.hash === hash && equals(slot.item, item)) return index;
      }
      start = (start * 5 + 1 + Number(rest & BigInt(mask))) & mask;
    }
  }

  private add(entry: Entry): void {
    const index = this.slotFor(entry);
    const before = this.slots[index];
    if (isEntry(before)) return;
    this.slots[index] = entry;
    this.size++;
    if (before === undefined && this.isCrowded(++this.filled)) this.grow();
  }

  // oxlint-disable-next-line no-unused-private-class-members -- It is called on other sets.
  private remove(entry: Entry): boolean {
    const index = this.slotFor(entry);
    if (!isEntry(this.slots[index])) return false;
    this.slots[index] = REMOVED;
    this.size--;
    return true;
  }

  private merge(other: PythonSet): this {
    if (other.size > 0 && this.isCrowded(this.filled + other.size)) this.grow((this.size + other.size) * 2);
    if (this.filled > 0 || this.slots.length !== other.slots.length)
      for (const entry of other.entries()) this.add(entry);
    else [this.slots, this.size, this.filled] = [[...other.slots], other.size, other.size];
    return this;
  }

  private isCrowded(filled: number): boolean {
    return filled * 5 >= (this.slots.length - 1) * 3;
  }

  private grow(beyond = this.size * (this.size > 50_000 ? 2 : 4)): void {
    const entries = this.entries();
    this.slots = Array<undefined>(Math.max(8, 2 ** (32 - Math.clz32(beyond)))).fill(undefined);
    for (const entry of entries) this.slots[this.slotFor(entry)] = entry;
    this.filled = this.size;
  }
}

function isEntry(slot: Entry | typeof REMOVED | undefined): slot is Entry {
  return typeof slot === 'object';
}
