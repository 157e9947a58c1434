// Plain data that never changes, and so is used without being copied. A variable that a loop adds to is built of it.
import { grow } from './growing-list.ts';
import { Dict, MAX_NESTING, Tuple, type Value } from './value.ts';

/** Of each shared list and dict, how many levels it has. */
const heights = new WeakMap<object, number>();
/** Of a list that is not shared yet, the shared one that it starts with. */
const starts = new WeakMap<Value[], Value[]>();

/** Below this many members, a copy is cheaper than a layer. */
const SMALL_DICT = 32;
/** Below this many items, a copy costs less than the rest of a step, and is quicker to read than a view. */
const LONG_LIST = 10_000;

/** Undefined unless it is shared. */
export function sharedHeight(container: object): number | undefined {
  return heights.get(container);
}

/**
 * Promises that the value will not change. It is shared from now on if it is plain data, and its height is given; else
 * Infinity. This costs only as much as is new in it.
 */
export function share(value: Value, depth = 0): number {
  if (typeof value !== 'object' || value === null) return 0;
  const known = heights.get(value);
  if (known !== undefined) return known;
  const parts = depth > MAX_NESTING ? undefined : partsOf(value);
  if (!parts) return Infinity;
  let height = (parts.base && heights.get(parts.base)) ?? 1;
  for (const member of parts.members) height = Math.max(height, share(member, depth + 1) + 1);
  if (height < Infinity) heights.set(value, height);
  if (Array.isArray(value)) starts.delete(value);
  return height;
}

function partsOf(value: Value): { base?: object | undefined; members: Value[] } | undefined {
  if (Array.isArray(value)) {
    const base = starts.get(value);
    return value instanceof Tuple ? undefined : { base, members: base ? value.slice(base.length) : value };
  }
  if (value instanceof LayeredDict) return { base: value.base, members: value.top.values() };
  // Other kinds of dict compute their members.
  return value instanceof Dict && value.constructor === Dict ? { members: value.values() } : undefined;
}

/** `start + rest` */
export function joinLists(start: Value[], rest: Value[]): Value[] {
  const base = heights.has(start) ? start : starts.get(start);
  const joined =
    base && base.length >= LONG_LIST ? grow(base, start.slice(base.length).concat(rest)) : start.concat(rest);
  if (base) starts.set(joined, base);
  return joined;
}

/** The shared list that `joinLists` has put at the start of this one. */
export function sharedStart(list: Value[]): Value[] | undefined {
  return starts.get(list);
}

/** A new dict with the members of `top` over those of `base`. It takes `top` for its own. */
export function overlay(base: Dict, top: Dict): Dict {
  if (!heights.has(base) || base.size < SMALL_DICT) return merged(base, top);
  // Each layer is at least twice the size of the next, so there are few, and a member is seldom copied.
  if (base instanceof LayeredDict && base.top.size < 2 * top.size) return overlay(base.base, merged(base.top, top));
  return new LayeredDict(base, top);
}

function merged(base: Dict, top: Dict): Dict {
  return new Dict([...base.entries(), ...top.entries()]);
}

const EMPTY = new Dict();
heights.set(EMPTY, 1);

export class LayeredDict extends Dict {
  private count: number | undefined;

  constructor(
    /** A shared dict, which never changes. */
    public base: Dict,
    public top: Dict,
  ) {
    super();
  }

  override get size(): number {
    return (this.count ??= this.base.size + this.addedKeys().length);
  }

  override get(key: Value): Value | undefined {
    const member = this.top.get(key);
    return member === undefined ? this.base.get(key) : member;
  }

  override has(key: Value): boolean {
    return this.top.has(key) || this.base.has(key);
  }

  override keys(): Value[] {
    return this.base.keys().concat(this.addedKeys());
  }

  override set(key: Value, value: Value): this {
    this.count = undefined;
    this.top.set(key, value);
    return this;
  }

  override delete(key: Value): boolean {
    [this.base, this.top, this.count] = [EMPTY, merged(this.base, this.top), undefined];
    return this.top.delete(key);
  }

  private addedKeys(): Value[] {
    return this.top.keys().filter((key) => !this.base.has(key));
  }
}
