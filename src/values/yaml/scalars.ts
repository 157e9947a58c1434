// What unquoted text means in Ansible's YAML, which is version 1.1 without `y`, `n` and `1e3`.
import { isUtf8 } from 'node:buffer';
import { Bytes } from '../bytes.ts';
import { Moment, parseTimestamp, STORED_MOMENTS } from '../dates.ts';
import type { Value } from '../value.ts';

function spellings(word: string): string[] {
  return [word, word.charAt(0).toUpperCase() + word.slice(1), word.toUpperCase()];
}

const WORDS = new Map<string, Value>([
  ...['yes', 'true', 'on'].flatMap(spellings).map((word) => [word, true] as const),
  ...['no', 'false', 'off'].flatMap(spellings).map((word) => [word, false] as const),
  ...['', '~', 'null'].flatMap(spellings).map((word) => [word, null] as const),
]);

const INTEGER = /^[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const DECIMAL = /^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/;
const OTHER_FLOAT = /^(?:[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const TIMESTAMP = /^\d{4}-(?:\d\d-\d\d$|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d)/;

export function resolvePlain(text: string): Value {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  if (INTEGER.test(text)) return readInteger(text) ?? text;
  if (DECIMAL.test(text) || OTHER_FLOAT.test(text)) return readFloat(text) ?? text;
  return TIMESTAMP.test(text) ? (readTimestamp(text) ?? text) : text;
}

function readTimestamp(text: string): Value | undefined {
  const moment = parseTimestamp(text);
  if (moment instanceof Moment) STORED_MOMENTS.add(moment);
  return moment;
}

function readInteger(text: string): bigint | undefined {
  const [, sign, digits] = /^([-+]?)(0b[01]+|0x[\da-fA-F]+|0o?[0-7]*|[1-9]\d*(?::\d+)*)$/.exec(bare(text)) ?? [];
  if (digits === undefined || digits === '0o') return undefined;
  const parts = digits.replace(/^0(?=\d)/, '0o').split(':');
  const size = fromBase60(parts.map(BigInt));
  return sign === '-' ? -size : size;
}

/** By halves, since digit by digit takes quadratic time. */
function fromBase60(digits: bigint[]): bigint {
  if (digits.length === 1) return digits[0]!;
  const low = digits.length >> 1;
  return fromBase60(digits.slice(0, -low)) * 60n ** BigInt(low) + fromBase60(digits.slice(-low));
}

function readFloat(text: string): number | undefined {
  const [, sign, digits = ''] = /^([-+]?)(.*)$/.exec(bare(text).toLowerCase()) ?? [];
  if (/^\.?nan$/.test(digits)) return NaN;
  const parts = /^\.?inf$/.test(digits) ? [Infinity] : digits.split(':').map(Number);
  const size = parts.reduceRight((total, part, index) => total + part * 60 ** (parts.length - 1 - index), 0);
  if (digits === '' || Number.isNaN(size)) return undefined;
  return sign === '-' ? -size : size;
}

function bare(text: string): string {
  return text.trim().replaceAll('_', '');
}

function readBoolean(text: string): boolean | undefined {
  const word = WORDS.get(text.toLowerCase());
  return typeof word === 'boolean' ? word : undefined;
}

/** Modules get bytes as text, which other data would not survive. */
function readBinary(text: string): Bytes | undefined {
  const bytes = Buffer.from(text, 'base64');
  return isUtf8(bytes) ? new Bytes(bytes) : undefined;
}

/** Readers for tags such as `!!int`. Each gives undefined for text that is not of its type. */
export const TYPED_SCALARS = new Map<string, (text: string) => Value | undefined>([
  ['!!str', (text) => text],
  ['!!python/unicode', (text) => text],
  ['!!null', () => null],
  ['!!bool', readBoolean],
  ['!!int', readInteger],
  ['!!float', readFloat],
  ['!!binary', readBinary],
  ['!!timestamp', readTimestamp],
]);
