// Finding room for the whole request: zone by zone, then region by region.
import type { Region } from './ec2.ts';
import { reuse, type Booking, type Holding, type Placement } from './holdings.ts';
import { BookingError, type Attempt, type Ledger } from './ledger.ts';
import { partsOf, type Group, type Request } from './request.ts';
import { Ec2Error } from './retry.ts';
import { distinctChoices, offeredZones } from './zones.ts';

type Miss = 'zone' | 'region';

/** What is held is used where it fits, so its region and zones are tried first. None of it is given up here. */
export async function book(holdings: readonly Holding[], request: Request, ledger: Ledger): Promise<Booking> {
  for (const holding of holdings.toSorted((one, other) => other.reservations.length - one.reservations.length)) {
    const { region } = holding;
    const placements = await bookRegion(holding, request, ledger);
    if (placements) return { region: region.name, placements };
    await ledger.rollBack();
    ledger.requireClean(region.name);
  }
  const tried = ledger.attempts.map(describeAttempt).join('; ');
  throw new BookingError(`No region has room for the whole request. ${tried}`);
}

function preferring<T>(items: readonly T[], isPreferred: (item: T) => boolean): T[] {
  return [...items.filter(isPreferred), ...items.filter((item) => !isPreferred(item))];
}

function describeAttempt({ region, zone, group, instance_type, code }: Attempt): string {
  return `${zone ?? region}, ${group}${instance_type ? `, ${instance_type}` : ''}: ${code}`;
}

async function bookRegion(
  { region, reservations }: Holding,
  request: Request,
  ledger: Ledger,
): Promise<Booking['placements'] | undefined> {
  const { groups, distinct } = request;
  const offered = await offeredZones(region, groups, ledger.signal);
  const giveUp = ({ name }: Group, code: string): undefined =>
    void ledger.attempts.push({ region: region.name, zone: null, group: name, instance_type: null, code });
  const hopeless = groups.find((_, index) => offered[index]?.length === 0);
  if (hopeless) return giveUp(hopeless, 'NotOffered');

  const placements = new Map<string, Placement>();
  for (const [index, group] of groups.entries()) {
    const [own = [], ...later] = offered.slice(index);
    const taken = Array.from(placements.values(), ({ zone }) => zone);
    const zones = distinct ? distinctChoices(own, later, taken) : own;
    if (zones.length === 0) return giveUp(group, 'NoDistinctZone');
    const held = reservations.filter((each) => each.group === group.name);
    const ofLaterGroups = reservations.filter((each) =>
      groups.slice(index + 1).some(({ name }) => name === each.group),
    );
    const spare = preferring(zones, (zone) => !distinct || !ofLaterGroups.some((each) => each.zone === zone));
    const order = preferring(spare, (zone) => held.some((each) => each.zone === zone));
    const placement = await bookGroup({ region, reservations: held }, group, order, request.ttl, ledger);
    if (!placement) return undefined;
    placements.set(group.name, placement);
  }
  return placements;
}

async function bookGroup(
  { region, reservations }: Holding,
  group: Group,
  zones: readonly string[],
  ttl: number,
  ledger: Ledger,
): Promise<Placement | undefined> {
  for (const zone of zones) {
    const here = { region, reservations: reservations.filter((held) => held.zone === zone) };
    const { kept, missing } = await reuse(here, group, ttl, ledger);
    const { ids, miss } = await bookZone(region, { ...group, entries: missing }, zone, ttl, ledger);
    if (!miss) return { zone, ids: [...kept.map(({ id }) => id), ...ids], kept };
    await ledger.cancel(region, ids);
    ledger.requireClean(region.name);
    if (miss === 'region') break;
  }
  return undefined;
}

/** Stops at the first part that does not fit. */
async function bookZone(
  region: Region,
  group: Group,
  zone: string,
  ttl: number,
  ledger: Ledger,
): Promise<{ ids: string[]; miss?: Miss }> {
  const ids: string[] = [];
  for (const part of partsOf(group)) {
    const missed = (miss: Miss, code: string): { ids: string[]; miss: Miss } => {
      ledger.attempts.push({ region: region.name, zone, group: group.name, instance_type: part.type, code });
      return { ids, miss };
    };
    try {
      const made = await ledger.create(region, part, group.name, zone, new Date(Date.now() + ttl));
      if (!made) return missed('zone', 'failed');
      ids.push(...made);
    } catch (error) {
      if (error instanceof Ec2Error && error.rulesOut) return missed(error.rulesOut, error.code);
      throw error;
    }
  }
  return { ids };
}
