// What we hold already, and whether it can be kept.
import type { Region, Reservation } from './ec2.ts';
import type { Ledger } from './ledger.ts';
import { kindOf, merge, partsOf, type Entry, type Group, type Request } from './request.ts';
import { Ec2Error } from './retry.ts';

export interface Holding {
  readonly region: Region;
  readonly reservations: readonly Reservation[];
}

export interface Placement {
  readonly zone: string;
  readonly ids: readonly string[];
  /** What was held before and stays, each with the count that it is to have. */
  readonly kept: readonly Reservation[];
}

export interface Booking {
  readonly region: string;
  /** By group name. */
  readonly placements: ReadonlyMap<string, Placement>;
}

/** `failures` are those of the regions that could not be listed. */
export async function listHoldings(
  regions: readonly Region[],
  signal: AbortSignal,
): Promise<{ holdings: Holding[]; failures: Ec2Error[] }> {
  const list = (region: Region): Promise<Holding | Ec2Error> =>
    region.owned(signal).then(
      (reservations) => ({ region, reservations }),
      (error: unknown) => (error instanceof Ec2Error ? error : Promise.reject(error)),
    );
  const answers = await Promise.all(regions.map(list));
  signal.throwIfAborted();
  return {
    holdings: answers.flatMap((answer) => (answer instanceof Ec2Error ? [] : [answer])),
    failures: answers.filter((answer) => answer instanceof Ec2Error),
  };
}

/** Undefined unless what is held is exactly the request, and lasts or can be made to. */
export async function keep(
  holdings: readonly Holding[],
  request: Request,
  ledger: Ledger,
): Promise<Booking | undefined> {
  const [holding, ...others] = holdings.filter(({ reservations }) => reservations.length > 0);
  if (!holding || others.length > 0) return undefined;
  const placements = await match(holding, request, ledger.signal);
  if (!placements) return undefined;
  for (const held of holding.reservations) {
    if (!(await prolong(holding.region, held, request.ttl, ledger))) return undefined;
  }
  return { region: holding.region.name, placements };
}

async function match(
  { region, reservations }: Holding,
  { groups, distinct }: Request,
  signal: AbortSignal,
): Promise<Booking['placements'] | undefined> {
  if (reservations.some((held) => !groups.some(({ name }) => name === held.group))) return undefined;
  const taken = new Set(reservations.map(({ zone }) => zone));
  // A group with nothing to reserve has left no trace of its zone.
  const zones = groups.some(({ entries }) => entries.length === 0) ? await region.zones(signal) : [];
  const placements = new Map<string, Placement>();
  for (const group of groups) {
    const own = reservations.filter((held) => held.group === group.name);
    const zone = own[0]?.zone ?? zones.find((free) => !distinct || !taken.has(free));
    if (zone === undefined || own.some((held) => held.zone !== zone)) return undefined;
    if (totalsOf(own) !== totalsOf(group.entries)) return undefined;
    taken.add(zone);
    placements.set(group.name, { zone, ids: idsInOrder(own, group), kept: own });
  }
  return distinct && taken.size < groups.length ? undefined : placements;
}

const signatureOf = (entry: Entry): string => `${kindOf(entry)} ${entry.count}`;

function totalsOf(entries: readonly Entry[]): string {
  return merge(entries).map(signatureOf).sort().join();
}

/** As the run that made them returned them. */
function idsInOrder(reservations: readonly Reservation[], group: Group): string[] {
  const parts = partsOf(group).map(signatureOf);
  const position = (held: Reservation): number => parts.indexOf(signatureOf(held));
  return reservations.toSorted((one, other) => position(one) - position(other)).map(({ id }) => id);
}

/** Divides a group's entries into what the reservations that it holds in one zone cover, and what is missing. */
export async function reuse(
  { region, reservations }: Holding,
  group: Group,
  ttl: number,
  ledger: Ledger,
): Promise<{ kept: Reservation[]; missing: Entry[] }> {
  const kept: Reservation[] = [];
  const covered = new Map<string, number>();
  for (const wanted of merge(group.entries)) {
    const offers = reservations.filter((held) => kindOf(held) === kindOf(wanted));
    offers.sort((one, other) => one.count - other.count);
    let left = wanted.count;
    while (left > 0 && offers.length > 0) {
      // The smallest that covers the rest is taken, or else the largest, which is at -1.
      const enough = offers.findIndex(({ count }) => count >= left);
      const [held] = offers.splice(enough, 1) as [Reservation];
      if (!(await prolong(region, held, ttl, ledger))) continue;
      kept.push({ ...held, count: Math.min(held.count, left) });
      left -= Math.min(held.count, left);
    }
    covered.set(kindOf(wanted), wanted.count - left);
  }
  const missing = group.entries.map((entry) => {
    const spare = covered.get(kindOf(entry)) ?? 0;
    covered.set(kindOf(entry), Math.max(0, spare - entry.count));
    return { ...entry, count: Math.max(0, entry.count - spare) };
  });
  return { kept, missing };
}

/** Moves the end of a reservation that has less than half its time left. It gives false if EC2 refuses. */
async function prolong(region: Region, { id, end }: Reservation, ttl: number, ledger: Ledger): Promise<boolean> {
  const now = Date.now();
  if (end === undefined || end.getTime() - now >= ttl / 2) return true;
  try {
    await ledger.extend(region, id, new Date(now + ttl));
    return true;
  } catch (error) {
    if (error instanceof Ec2Error && !error.isTransient) return false;
    throw error;
  }
}
