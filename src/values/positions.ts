// Where each list and dict, and each of their members, was written. Loaders record it; errors and `explain` read it.
import type { Span } from '../errors/source.ts';
import type { Dict, Value } from './value.ts';

export interface Positions {
  readonly whole: Span;
  /** By key for a dict, by index for a list. */
  member(key: Value): { readonly key?: Span; readonly value: Span } | undefined;
}

const recorded = new WeakMap<Dict | readonly Value[], Positions>();

export function recordPositions(container: Dict | readonly Value[], positions: Positions): void {
  recorded.set(container, positions);
}

export function spanOf(container: Dict | readonly Value[]): Span | undefined {
  return recorded.get(container)?.whole;
}

export function keySpan(dict: Dict, key: Value): Span | undefined {
  return recorded.get(dict)?.member(key)?.key;
}

/** For a list, `key` is the index as a JavaScript number. */
export function valueSpan(container: Dict | readonly Value[], key: Value): Span | undefined {
  return recorded.get(container)?.member(key)?.value;
}
