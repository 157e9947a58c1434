// What is to be reserved.
import type { Data } from 'playbook-runner';
import { readTtl, refuse, type OdcrArgs } from './arguments.ts';

export interface Entry {
  readonly type: string;
  readonly platform: string;
  readonly tenancy: string;
  readonly matchCriteria: string;
  readonly count: number;
}

/** Its entries share one zone. None has a count of 0. */
export interface Group {
  readonly name: string;
  readonly entries: readonly Entry[];
}

export interface Request {
  /** The groups to place, in order. */
  readonly groups: readonly Group[];
  /** The names of the groups as they were written. */
  readonly written: readonly string[];
  readonly singleZone: boolean;
  readonly distinct: boolean;
  /** In milliseconds. */
  readonly ttl: number;
}

const MERGED_GROUP = 'az1';

/** The most that EC2 puts in one reservation. */
const MAX_PART = 1000;
const MAX_COUNT = 100_000;
const KEYS = ['instance_type', 'instance_platform', 'instance_count', 'tenancy', 'instance_match_criteria'];

export function readRequest({ reservations, single_zone, distinct, ttl }: OdcrArgs): Request {
  const given = reservations === undefined || reservations.toPlain() === null ? [] : reservations.entries();
  if (!given) refuse('reservations must be a mapping from group names to lists of entries');
  const groups = given.map(readGroup).sort((one, other) => byCodePoint(one.name, other.name));
  return {
    groups: single_zone ? [{ name: MERGED_GROUP, entries: merge(groups.flatMap(({ entries }) => entries)) }] : groups,
    written: groups.map(({ name }) => name),
    singleZone: single_zone,
    distinct: distinct && !single_zone,
    ttl: readTtl(ttl),
  };
}

export function byCodePoint(one: string, other: string): number {
  return Buffer.compare(Buffer.from(one), Buffer.from(other));
}

/** Equal for entries that one reservation could hold together. */
export function kindOf({ type, platform, tenancy, matchCriteria }: Entry): string {
  return JSON.stringify([type, platform, tenancy, matchCriteria]);
}

/** Adds up the entries of each kind, in the place of the first. */
export function merge(entries: readonly Entry[]): Entry[] {
  const merged = new Map<string, Entry>();
  for (const entry of entries) {
    merged.set(kindOf(entry), { ...entry, count: entry.count + (merged.get(kindOf(entry))?.count ?? 0) });
  }
  return [...merged.values()];
}

/** One entry for each reservation that the group takes. */
export function partsOf({ entries }: Group): Entry[] {
  return entries.flatMap((entry) =>
    Array.from({ length: Math.ceil(entry.count / MAX_PART) }, (_, index) => ({
      ...entry,
      count: Math.min(MAX_PART, entry.count - index * MAX_PART),
    })),
  );
}

function readGroup([name, value]: [string, Data]): Group {
  const items = value.items() ?? refuse(`reservations.${name} must be a list of entries`);
  const entries = items.map((item, index) => readEntry(item, `reservations.${name}, entry ${index + 1}`));
  return { name, entries: entries.filter(({ count }) => count > 0) };
}

function readEntry(item: Data, where: string): Entry {
  const fields = new Map(item.entries() ?? refuse(`${where} must be a mapping`));
  const unknown = [...fields.keys()].find((key) => !KEYS.includes(key));
  if (unknown !== undefined) refuse(`${where} has the unknown key "${unknown}". The keys are: ${KEYS.join(', ')}`);
  const text = (key: string, choices?: readonly string[]): string => {
    const value = fields.get(key)?.toPlain() ?? choices?.[0];
    if (typeof value !== 'string' || value.trim() === '') refuse(`${where} needs ${key}, as text`);
    if (choices?.includes(value.trim()) === false)
      refuse(`${where}: ${key} is ${choices.join(' or ')}, not "${value}"`);
    return value.trim();
  };
  return {
    type: text('instance_type'),
    platform: text('instance_platform'),
    tenancy: text('tenancy', ['default', 'dedicated']),
    matchCriteria: text('instance_match_criteria', ['open', 'targeted']),
    count: readCount(fields.get('instance_count') ?? refuse(`${where} needs instance_count`), where),
  };
}

function readCount(given: Data, where: string): number {
  const value = given.toPlain();
  const count = typeof value === 'string' && /^\d+$/.test(value.trim()) ? Number(value) : value;
  if (typeof count === 'number' && Number.isInteger(count) && count >= 0 && count <= MAX_COUNT) return count;
  return refuse(`${where}: instance_count is a whole number from 0 to ${MAX_COUNT}, not "${given.toText()}"`);
}
