// Operations as JSON. The text holds all of their data, file content and secrets included.
import { RunnerError } from '../errors/error.ts';
import { Script } from '../host/script.ts';
import { KINDS, type OperationCatalog } from './catalog.ts';
import type { Change, Operation } from './change.ts';
import { isOperation } from './operation.ts';

const FORMAT = 1;

/** Undefined for an opaque change. */
export function serialise(change: Change): string | undefined {
  if (!isOperation(change)) return undefined;
  return JSON.stringify({ format: FORMAT, kind: change.kind, data: encode(change.data) });
}

/** `further` has the kinds that modules define. */
export async function deserialise(text: string, further: OperationCatalog): Promise<Operation> {
  const { format, kind, data } = JSON.parse(text) as { format: number; kind: string; data: unknown };
  const load = new Map(Object.entries({ ...further, ...KINDS })).get(kind);
  if (format !== FORMAT || !load)
    throw new RunnerError('unknown-operation', `the operation "${kind}" in format ${format} needs a later runner`);
  return (await load()).plan(decode(data));
}

/** What JSON lacks becomes an object whose one key starts with `$`. Such a key of the data's own gets a second `$`. */
function encode(value: unknown): unknown {
  if (typeof value === 'bigint') return { $integer: String(value) };
  if (Buffer.isBuffer(value)) return { $bytes: value.toString('base64') };
  if (value instanceof Script) return { $script: value.text };
  if (Array.isArray(value)) return value.map((item) => (item === undefined ? { $undefined: true } : encode(item)));
  if (value === null || (typeof value !== 'object' && typeof value !== 'function')) return value;
  if (Object.getPrototypeOf(value) !== Object.prototype)
    throw new TypeError(`an operation cannot hold a ${value.constructor?.name}`);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.replace(/^\$/, '$$$$'), encode(item)]));
}

function decode(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(decode);
  if (value === null || typeof value !== 'object') return value;
  if ('$integer' in value) return BigInt(value.$integer as string);
  if ('$bytes' in value) return Buffer.from(value.$bytes as string, 'base64');
  if ('$script' in value) return new Script(value.$script as string);
  if ('$undefined' in value) return undefined;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.replace(/^\$/, ''), decode(item)]));
}
