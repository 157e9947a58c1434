// Checks on what methods, globals and plugins are given. Each returns the value with its type known, or fails.
import { typeName } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { defined, typeError, valueError } from './errors.ts';
import { asText } from './objects.ts';

export function expectText(value: Value): string {
  const text = asText(value);
  if (text !== undefined) return text;
  throw typeError(`expected a string, but got ${typeName(defined(value))}`, 'Convert it first, with "| string".');
}

export function expectInteger(value: Value): bigint {
  if (typeof value === 'bigint' || typeof value === 'boolean') return BigInt(value);
  throw typeError(`expected an int, but got ${typeName(defined(value))}`, 'Convert it first, with "| int".');
}

/** An integer that counts or indexes something, so that JavaScript's own numbers are enough. */
export function expectCount(value: Value): number {
  return Number(expectInteger(value));
}

export function expectNumber(value: Value): bigint | number {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  if (typeof value === 'boolean') return BigInt(value);
  throw typeError(
    `expected a number, but got ${typeName(defined(value))}`,
    'Convert it first, with "| int" or "| float".',
  );
}

export function expectList(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  throw typeError(`expected a list, but got ${typeName(defined(value))}`);
}

export function expectDict(value: Value): Dict {
  if (value instanceof Dict) return value;
  throw typeError(`expected a dict, but got ${typeName(defined(value))}`);
}

export function expectChoice<Choice extends string>(name: string, value: Value, choices: readonly Choice[]): Choice {
  const choice = choices.find((one) => one === asText(value));
  if (choice === undefined) throw valueError(`"${name}" must be one of: ${choices.join(', ')}`);
  return choice;
}

export function optionalCount(value: Value): number | undefined {
  return value === null ? undefined : expectCount(value);
}

export function optionalText(value: Value): string | undefined {
  return value === null ? undefined : expectText(value);
}
