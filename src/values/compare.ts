// Python's truth, equality, order and iteration.
import { RunnerError } from '../errors/error.ts';
import { typeName } from './print.ts';
import { Dict, PyObject, Tuple, type Value } from './value.ts';

export function truthy(value: Value): boolean {
  if (typeof value === 'number') return value !== 0;
  if (value === null || typeof value !== 'object') return Boolean(value);
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof Dict ? value.size > 0 : value.truthy();
}

/** In Python a bool is an int. */
export function isNumeric(value: Value | undefined): value is bigint | number | boolean {
  return typeof value === 'bigint' || typeof value === 'number' || typeof value === 'boolean';
}

export function equals(left: Value, right: Value): boolean {
  if (left instanceof PyObject) return left.equals(right);
  if (right instanceof PyObject) return right.equals(left);
  if (isNumeric(left)) return isNumeric(right) && compareNumbers(left, right) === 0;
  if (Array.isArray(left)) {
    if (!isSameKindOfSequence(left, right) || left.length !== right.length) return false;
    return left.every((item, index) => equals(item, right[index]!));
  }
  if (left instanceof Dict) {
    if (!(right instanceof Dict) || left.size !== right.size) return false;
    return left.entries().every(([key, item]) => right.has(key) && equals(item, right.get(key)!));
  }
  return left === right;
}

/** Negative, zero or positive, and NaN if either is NaN. Fails for values that have no order. */
export function compare(left: Value, right: Value): number {
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if (isNumeric(left) && isNumeric(right)) return compareNumbers(left, right);
  if (Array.isArray(left) && isSameKindOfSequence(left, right)) {
    const differing = left.findIndex((item, index) => index < right.length && !equals(item, right[index]!));
    return differing === -1 ? left.length - right.length : compare(left[differing]!, right[differing]!);
  }
  const forward = left instanceof PyObject ? left.compare?.(right) : undefined;
  if (forward !== undefined) return forward;
  const backward = right instanceof PyObject ? right.compare?.(left) : undefined;
  if (backward !== undefined) return -backward;
  const mixesTextAndNumber = [left, right].some(isNumeric) && [left, right].some((one) => typeof one === 'string');
  throw new RunnerError('type-error', `cannot compare ${typeName(left)} with ${typeName(right)}`, {
    hint: mixesTextAndNumber ? 'Convert the text first, with "| int" or "| float".' : undefined,
  });
}

/** By code point, as Python sorts. JavaScript's own order puts astral characters before U+E000. */
export function compareText(left: string, right: string): number {
  if (left === right) return 0;
  let index = 0;
  while (left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return (left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1);
}

/** What a loop over the value yields. A list is returned as it is, not copied. */
export function iterate(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (typeof value === 'string') return Array.from(value);
  if (value instanceof Dict) return value.keys();
  if (value instanceof PyObject && value.items) return value.items();
  throw new RunnerError('type-error', `a value of type ${typeName(value)} cannot be looped over`);
}

function compareNumbers(left: bigint | number | boolean, right: bigint | number | boolean): number {
  // JavaScript compares a bigint with a number exactly.
  if (left < right) return -1;
  if (left > right) return 1;
  return left >= right ? 0 : NaN;
}

function isSameKindOfSequence(left: Value[], right: Value): right is Value[] {
  return Array.isArray(right) && left instanceof Tuple === right instanceof Tuple;
}
