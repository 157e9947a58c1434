// Values on their way into the journal and back, as JSON that keeps their types.
import { Refusal } from '../../errors/error.ts';
import { Bytes } from '../../values/bytes.ts';
import { Moment, parseTimestamp } from '../../values/dates.ts';
import { TimeDelta } from '../../values/duration.ts';
import { Encrypted, Template } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, tuple, Tuple, type Value } from '../../values/value.ts';
import { START_OVER } from './hints.ts';

/** A whole number stands for an integer. Every other type is an object with one key. */
export type Stored = null | boolean | number | string | readonly Stored[] | Tagged;

interface Tagged {
  /** Keys and values in turn. */
  readonly dict?: readonly Stored[];
  readonly tuple?: readonly Stored[];
  readonly int?: string;
  readonly float?: string;
  readonly date?: string;
  readonly microseconds?: string;
  readonly base64?: string;
  readonly template?: string;
  /** Why the value was left out. */
  readonly withheld?: string;
}

const WITHHELD = 'withheld';

/** `seeText` is shown every text that is stored, and how each number and date is printed. */
export function store(value: Value, seeText?: (text: string) => void): Stored {
  if (typeof value === 'string') seeText?.(value);
  else if (typeof value === 'bigint' || typeof value === 'number' || value instanceof Moment) seeText?.(toText(value));
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : { int: String(value) };
  if (typeof value === 'number') return { float: Object.is(value, -0) ? '-0' : String(value) };
  if (Array.isArray(value)) {
    const items = value.map((item) => store(item, seeText));
    return value instanceof Tuple ? { tuple: items } : items;
  }
  if (value instanceof Dict) {
    const dict: Stored[] = [];
    for (const key of value.keys()) dict.push(store(key, seeText), store(value.get(key) ?? null, seeText));
    return { dict };
  }
  if (value instanceof Moment) return { date: value.isoFormat() };
  if (value instanceof TimeDelta) return { microseconds: String(value.microseconds) };
  if (value instanceof Bytes) return { base64: value.buffer.toString('base64') };
  if (value instanceof Template) return { template: value.source };
  return store(value.plain?.() ?? value.text(), seeText);
}

/** `origin` names where the value came from, for the error of one that was left out. */
export function restore(stored: Stored, origin: string): Value {
  const restoreAll = (items: readonly Stored[]): Value[] => items.map((item) => restore(item, origin));
  if (typeof stored === 'number') return BigInt(stored);
  if (stored === null || typeof stored !== 'object') return stored;
  if (Array.isArray(stored)) return restoreAll(stored);
  const tagged = stored as Tagged;
  if (tagged.dict) {
    const [dict, members] = [new Dict(), restoreAll(tagged.dict)];
    for (let index = 0; index < members.length; index += 2) dict.set(members[index]!, members[index + 1] as Value);
    return dict;
  }
  if (tagged.tuple) return tuple(restoreAll(tagged.tuple));
  if (tagged.int !== undefined) return BigInt(tagged.int);
  if (tagged.float !== undefined) return Number(tagged.float);
  if (tagged.date !== undefined) return parseTimestamp(tagged.date) ?? tagged.date;
  if (tagged.microseconds !== undefined) return new TimeDelta(BigInt(tagged.microseconds));
  if (tagged.base64 !== undefined) return new Bytes(Buffer.from(tagged.base64, 'base64'));
  if (tagged.template !== undefined) return new Template(tagged.template);
  return withheld(`${origin}, which ${tagged.withheld}`);
}

/** Like a vault value that cannot be opened, it stops only what uses it, and `default` does not cover that up. */
export function withheld(origin: string): Value {
  return new Encrypted('', () => {
    throw new Refusal(WITHHELD, `this needs a value from ${origin} and so is not in the journal`, { hint: START_OVER });
  });
}

export function isWithheld(error: unknown): boolean {
  return error instanceof Refusal && error.code === WITHHELD;
}

/** About how many characters it takes to store, counted no further than `limit`. */
export function sizeOf(value: Value, limit: number): number {
  if (typeof value === 'string') return value.length + 8;
  let size = 8;
  for (const member of value instanceof Dict ? value.values() : Array.isArray(value) ? value : []) {
    size += sizeOf(member, limit - size);
    if (size > limit) break;
  }
  return size;
}
