// What we hold already, and whether it can be kept.
import type { Booking, Placement } from './booking.ts';
import type { Region, Reservation } from './ec2.ts';
import type { Ledger } from './ledger.ts';
import { kindOf, merge, partsOf, type Entry, type Group, type Request } from './request.ts';
import { Ec2Error } from './retry.ts';

export interface Holding {
  readonly region: Region;
  readonly reservations: readonly Reservation[];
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
  if (!placements || !(await prolong(holding, request.ttl, ledger))) return undefined;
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
    placements.set(group.name, { zone, ids: idsInOrder(own, group) });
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

/** False if EC2 refuses. */
async function prolong({ region, reservations }: Holding, ttl: number, ledger: Ledger): Promise<boolean> {
  const now = Date.now();
  const ending = reservations.filter(({ end }) => end !== undefined && end.getTime() - now < ttl / 2);
  try {
    for (const { id } of ending) await ledger.extend(region, id, new Date(now + ttl));
    return true;
  } catch (error) {
    if (error instanceof Ec2Error && !error.isTransient) return false;
    throw error;
  }
}
