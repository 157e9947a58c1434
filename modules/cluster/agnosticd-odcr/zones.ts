// Which zones a group may be tried in.
import type { Region } from './ec2.ts';
import type { Group } from './request.ts';

/** For each group, the zones that offer all its instance types, in order. */
export async function offeredZones(region: Region, groups: readonly Group[], signal: AbortSignal): Promise<string[][]> {
  const types = new Set(groups.flatMap(({ entries }) => entries.map(({ type }) => type)));
  const zones = await region.zones(signal);
  const offerings = await region.offerings([...types], signal);
  const offers = (zone: string, type: string): boolean =>
    offerings.some((offering) => offering.zone === zone && offering.type === type);
  return groups.map(({ entries }) => zones.filter((zone) => entries.every(({ type }) => offers(zone, type))));
}

/** The zones of `own` that are not taken, and that leave each later group a zone to itself. */
export function distinctChoices(
  own: readonly string[],
  later: readonly (readonly string[])[],
  taken: readonly string[],
): string[] {
  return own.filter((zone) => !taken.includes(zone) && canSpread(later, [...taken, zone]));
}

/** Bipartite matching: a group takes a free zone, or one whose holder can move to another. */
function canSpread(choices: readonly (readonly string[])[], taken: readonly string[]): boolean {
  const holders = new Map<string, number>();
  const settle = (group: number, visited: Set<string>): boolean =>
    (choices[group] ?? []).some((zone) => {
      if (visited.has(zone)) return false;
      visited.add(zone);
      const holder = holders.get(zone);
      if (holder !== undefined && !settle(holder, visited)) return false;
      holders.set(zone, group);
      return true;
    });
  return choices.every((_, group) => settle(group, new Set(taken)));
}
