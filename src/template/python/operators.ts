// Python's operators.
import { RunnerError } from '../../errors/error.ts';
import { Bytes } from '../../values/bytes.ts';
import { compare, equals, isNumeric } from '../../values/compare.ts';
import { floorDivide, TimeDelta } from '../../values/duration.ts';
import { typeName } from '../../values/print.ts';
import { joinLists } from '../../values/shared.ts';
import { type ArithmeticOperator, Dict, PyObject, tuple, Tuple, type Value } from '../../values/value.ts';
import { defined, typeError, valueError } from './errors.ts';
import { bitLength, exactFraction, isNegative, toFloat } from './floats.ts';
import { checkSize, MAX_INTEGER_BITS, overLimit } from './limits.ts';
import { precisePower } from './logarithm.ts';
import { asText, Markup, Range } from './objects.ts';
import { percentFormat } from './percent-format.ts';
import { repeatText } from './strings.ts';

const MAX_EXACT_EXPONENT = 1000;

export function arithmetic(operator: ArithmeticOperator, left: Value, right: Value): Value {
  if (isNumeric(left) && isNumeric(right)) {
    if (typeof left === 'number' || typeof right === 'number') return onFloats(operator, toFloat(left), toFloat(right));
    return onIntegers(operator, BigInt(left), BigInt(right));
  }
  if (operator === '*' && (left instanceof Bytes || right instanceof Bytes)) {
    const [bytes, count] = left instanceof Bytes ? [left, right] : [right as Bytes, left];
    if (typeof count === 'bigint')
      return new Bytes(Buffer.from(repeatText(bytes.buffer.toString('latin1'), Number(count)), 'latin1'));
  }
  const result =
    onSequences(operator, defined(left), defined(right)) ??
    (left instanceof PyObject ? left.operate?.(operator, right, false) : undefined) ??
    (right instanceof PyObject ? right.operate?.(operator, left, true) : undefined);
  if (result !== undefined) return result;
  const hint = hintFor(operator, left, right);
  throw typeError(`cannot apply "${operator}" to ${typeName(left)} and ${typeName(right)}`, hint);
}

function hintFor(operator: ArithmeticOperator, left: Value, right: Value): string | undefined {
  if (operator === '+' && left instanceof Dict) return 'Use "combine" to merge dicts.';
  if (typeof left !== 'string' && typeof right !== 'string') return undefined;
  if (operator === '+') return 'Use "~" to join as text, or "| int" to add as numbers.';
  return 'Convert the text first, with "| int" or "| float".';
}

function onIntegers(operator: ArithmeticOperator, left: bigint, right: bigint): bigint | number {
  if (operator === '+') return left + right;
  if (operator === '-') return left - right;
  if (operator === '*') return checkedProduct(left, right);
  if (operator === '**') return right < 0n ? onFloats('**', toFloat(left), toFloat(right)) : checkedPower(left, right);
  if (right === 0n) throw divisionByZero();
  if (operator === '/') return divideExactly(left, right);
  const quotient = floorDivide(left, right);
  return operator === '%' ? left - quotient * right : quotient;
}

function checkedProduct(left: bigint, right: bigint): bigint {
  const product = left * right;
  if (!Number.isFinite(Number(product))) checkBits(bitLength(product));
  return product;
}

function checkedPower(base: bigint, exponent: bigint): bigint {
  if (base >= -1n && base <= 1n) return exponent === 0n ? 1n : exponent % 2n === 0n ? base * base : base;
  checkBits((bitLength(base) - 1) * Number(exponent));
  return base ** exponent;
}

function checkBits(bits: number): void {
  if (bits > MAX_INTEGER_BITS) throw overLimit(`an int may have at most ${MAX_INTEGER_BITS} bits`);
}

/** Rounds once, where converting both to floats first would round three times. */
function divideExactly(left: bigint, right: bigint): number {
  if (Number.isSafeInteger(Number(left)) && Number.isSafeInteger(Number(right))) return Number(left) / Number(right);
  const shift = 64 + bitLength(right) - bitLength(left);
  const [numerator, denominator] = shift > 0 ? [left << BigInt(shift), right] : [left, right << BigInt(-shift)];
  const quotient = numerator / denominator;
  // A last bit that is set stands for the remainder, so that an inexact quotient never looks like a tie.
  const size = (quotient < 0n ? -quotient : quotient) | BigInt(numerator % denominator !== 0n);
  const result = Number(size) * 2 ** -Math.floor(shift / 2) * 2 ** -Math.ceil(shift / 2);
  if (!Number.isFinite(result)) throw valueError('the result is too large for a float');
  return left < 0n === right < 0n ? result : -result;
}

function onFloats(operator: ArithmeticOperator, left: number, right: number): number {
  if (operator === '+') return left + right;
  if (operator === '-') return left - right;
  if (operator === '*') return left * right;
  if (operator === '**') return floatPower(left, right);
  if (right === 0) throw divisionByZero();
  if (operator === '/') return left / right;
  const rest = left % right;
  const roundedUp = rest !== 0 && rest < 0 !== right < 0;
  if (operator === '%') return rest === 0 ? zeroLike(right) : roundedUp ? rest + right : rest;
  const quotient = Math.round((left - rest) / right - Number(roundedUp));
  return quotient === 0 ? zeroLike(left / right) : quotient;
}

function zeroLike(value: number): number {
  return isNegative(value) ? -0 : 0;
}

function floatPower(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  const result = roundedPower(base, exponent);
  if (Number.isFinite(result) || !Number.isFinite(base) || !Number.isFinite(exponent)) return result;
  if (base === 0) throw divisionByZero();
  throw valueError(Number.isNaN(result) ? 'the result is a complex number' : 'the result is too large for a float');
}

/** JavaScript's own power can be wrong in the last digit, so it is worked out with integers. */
function roundedPower(base: number, exponent: number): number {
  const rough = base ** exponent;
  if (rough === 0 || !Number.isFinite(rough) || !Number.isFinite(base)) return rough;
  if (exponent === 0.5) return Math.sqrt(base);
  if (!Number.isInteger(exponent) || Math.abs(exponent) > MAX_EXACT_EXPONENT)
    return Math.sign(rough) * divideExactly(...precisePower(Math.abs(base), exponent));
  const [top, bottom] = exactFraction(base).map((part) => part ** BigInt(Math.abs(exponent))) as [bigint, bigint];
  return Math.sign(rough) * (exponent < 0 ? divideExactly(bottom, top) : divideExactly(top, bottom));
}

function divisionByZero(): RunnerError {
  return new RunnerError('division-by-zero', 'division by zero');
}

function onSequences(operator: ArithmeticOperator, left: Value, right: Value): Value | undefined {
  if (operator === '*') return repeat(left, right) ?? repeat(right, left);
  if (operator === '%') {
    if (left instanceof Markup) return new Markup(percentFormat(left.content, escapeArguments(right)));
    return typeof left === 'string' ? percentFormat(left, right) : undefined;
  }
  if (operator !== '+') return undefined;
  if (typeof left === 'string' && typeof right === 'string') return left + right;
  if (!Array.isArray(left) || !Array.isArray(right) || left instanceof Tuple !== right instanceof Tuple)
    return undefined;
  checkSize(left.length + right.length);
  return left instanceof Tuple ? tuple([...left, ...right]) : joinLists(left, right);
}

function escapeArguments(argument: Value): Value {
  if (argument instanceof Tuple) return tuple(argument.map(escapeArguments));
  if (argument instanceof Dict) return new Dict(argument.entries().map(([key, item]) => [key, escapeArguments(item)]));
  return isNumeric(argument) ? argument : Markup.escape(argument);
}

function repeat(sequence: Value, times: Value): Value | undefined {
  if (typeof times !== 'bigint' && typeof times !== 'boolean') return undefined;
  if (typeof sequence === 'string') return repeatText(sequence, Number(times));
  if (!Array.isArray(sequence)) return undefined;
  const length = sequence.length === 0 ? 0 : sequence.length * Math.max(0, Number(times));
  checkSize(length);
  const items = Array.from({ length }, (_, index) => sequence[index % sequence.length]!);
  return sequence instanceof Tuple ? tuple(items) : items;
}

/** Unary `-` and `+`. */
export function applySign(sign: '-' | '+', value: Value): Value {
  if (typeof value === 'number') return sign === '-' ? -value : value;
  if (isNumeric(value)) return sign === '-' ? -BigInt(value) : BigInt(value);
  if (defined(value) instanceof TimeDelta) return arithmetic('*', value, sign === '-' ? -1n : 1n);
  throw typeError(`cannot apply "${sign}" to ${typeName(value)}`, hintFor('-', value, null));
}

/** The first index from `start` that holds an equal item, or -1. Seeking a host's name in a large group must be quick. */
export function findItem(list: readonly Value[], item: Value, start = 0): number {
  for (let index = start; index < list.length; index++) {
    const member = list[index]!;
    if (typeof member === 'string' && typeof item === 'string' ? member === item : equals(member, item)) return index;
  }
  return -1;
}

/** `item in container` */
export function contains(container: Value, item: Value): boolean {
  if (Array.isArray(container)) return findItem(container, item) !== -1;
  defined(item);
  if (container instanceof Range && typeof item === 'bigint') {
    const index = Number((item - container.start) / container.step);
    return index >= 0 && container.at(index) === item;
  }
  if (container instanceof Dict) return container.has(item instanceof Markup ? item.content : item);
  const text = asText(container);
  if (text !== undefined) {
    const part = asText(item);
    if (part !== undefined) return text.includes(part);
    throw typeError(`only a string can be sought in a string, not ${typeName(item)}`, 'Convert it with "| string".');
  }
  if (container instanceof Bytes && item instanceof Bytes) return container.buffer.includes(item.buffer);
  if (container instanceof PyObject && container.items) return contains(container.items(), item);
  throw typeError(`nothing can be sought in a value of type ${typeName(container)}`);
}

export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export function comparison(operator: Comparison, left: Value, right: Value): boolean {
  if (operator === 'in' || operator === 'not in') return contains(right, left) === (operator === 'in');
  defined(left);
  defined(right);
  if (operator === '==' || operator === '!=') return equals(left, right) === (operator === '==');
  const order = compare(left, right);
  if (operator === '<') return order < 0;
  if (operator === '<=') return order <= 0;
  return operator === '>' ? order > 0 : order >= 0;
}
