// Reading the reservations of one guid, and the operation that makes them fit a request.
import { defineOperation, fail, type Fields, type Task } from 'playbook-runner';
import type { Account } from './arguments.ts';
import { book } from './booking.ts';
import type { Region, Reservation } from './ec2.ts';
import { keep, listHoldings, type Booking, type Holding } from './holdings.ts';
import { Ledger, BookingError } from './ledger.ts';
import { merge, type Entry, type Request } from './request.ts';
import { Ec2Error } from './retry.ts';

export interface Capacity {
  readonly account: Account;
  /** Undefined if nothing is to be reserved. */
  readonly request: Request | undefined;
  readonly found: readonly Omit<Reservation, 'end'>[];
}

type Context = Pick<Task, 'signal' | 'warn'>;

type Listing = Awaited<ReturnType<typeof listHoldings>>;

/** Hosts that share a guid take turns, whatever their machines. Otherwise each would find nothing held, and each book. */
export function resourceOf({ ownerTags }: Account): string {
  return `global:ec2-capacity:${ownerTags.guid}`;
}

export const reserveCapacity = defineOperation<Capacity, Fields>({
  name: 'ec2.capacity',
  resources: ({ account }) => [resourceOf(account)],
  diff({ account, request, found }) {
    const lines = (group: string | undefined, entries: readonly Entry[]): string[] =>
      merge(entries).map(
        ({ count, type, platform, tenancy, matchCriteria }) =>
          `${group}: ${count} ${type}, ${platform}, ${tenancy}, ${matchCriteria}\n`,
      );
    const before = [...new Set(found.map(({ group }) => group))].flatMap((name) =>
      lines(
        name,
        found.filter(({ group }) => group === name),
      ),
    );
    const after = request?.groups.flatMap(({ name, entries }) => lines(name, entries)) ?? [];
    return [
      {
        subject: `reservations of ${account.ownerTags.guid}`,
        before: before.sort().join(''),
        after: after.sort().join(''),
      },
    ];
  },
  apply: (capacity, _host, context) => converge(capacity, context, false),
  fields: (fields) => fields,
});

/** `settled` is the task's result, if there is certainly nothing to do. */
export function readCapacity(
  account: Account,
  request: Request | undefined,
  task: Context,
): Promise<{ capacity: Capacity; settled: Fields | undefined }> {
  return allOrNothing(account, task, true, async (regions, ledger) => {
    const { holdings, failures } = await listHoldings(regions, task.signal);
    if (holdings.length === 0) throw unlisted(failures);
    const found = holdings.flatMap(({ reservations }) => reservations.map((held) => ({ ...held, end: undefined })));
    const capacity = { account, request, found };
    const kept = request && (await keep(holdings, request, ledger));
    const isSettled = failures.length === 0 && !ledger.changed && (request ? kept : found.length === 0);
    return {
      capacity,
      settled: isSettled ? { ...(kept && describe(kept, request)), ...ledger.fields() } : undefined,
    };
  });
}

/** It lists the reservations anew, so that it never books twice. A dry run only describes. */
export function converge(capacity: Capacity, context: Context, isDry: boolean): Promise<Fields> {
  const { account, request } = capacity;
  return allOrNothing(account, context, isDry, async (regions, ledger) => {
    const listing = await listHoldings(regions, context.signal);
    return {
      ...(await (request ? reserve(listing, request, ledger, context) : release(listing, ledger))),
      ...ledger.fields(),
    };
  });
}

/** If `work` fails or is interrupted, all that it has reserved is cancelled. */
async function allOrNothing<T>(
  account: Account,
  task: Context,
  isDry: boolean,
  work: (regions: Region[], ledger: Ledger) => Promise<T>,
): Promise<T> {
  const { Region } = await import('./ec2.ts');
  const regions = account.regions.map((name) => new Region(name, account));
  const ledger = new Ledger(isDry, task.signal);
  try {
    const done = await work(regions, ledger);
    // Nobody would learn the result of an interrupted task.
    task.signal.throwIfAborted();
    return done;
  } catch (error) {
    await ledger.rollBack();
    const leftovers =
      ledger.leftovers.length > 0 ? `Possibly still active, and billed: ${ledger.leftovers.join('; ')}` : '';
    const isExpected = error instanceof Ec2Error || error instanceof BookingError;
    // Only warnings are shown after an interrupt.
    if (leftovers && (task.signal.aborted || !isExpected)) task.warn(leftovers);
    if (!isExpected && !task.signal.aborted) throw error;
    const message = [isExpected ? error.message : 'Interrupted', leftovers].filter(Boolean).join('. ');
    return fail(message, { error: message, region: isExpected ? error.region : undefined, ...ledger.fields() });
  } finally {
    for (const region of regions) region.close();
  }
}

async function reserve(
  { holdings, failures }: Listing,
  request: Request,
  ledger: Ledger,
  task: Context,
): Promise<Fields> {
  if (holdings.length === 0) throw unlisted(failures);
  for (const { region, message } of failures) task.warn(`${region} is skipped, as it cannot be listed: ${message}`);
  const kept = await keep(holdings, request, ledger);
  if (kept) return describe(kept, request);
  ledger.spare(holdings.flatMap(({ reservations }) => reservations.map(({ id }) => id)));
  const booking = await book(holdings, request, ledger);
  ledger.commit();
  await releaseAllBut(
    [...booking.placements.values()].flatMap((placement) => placement.kept),
    holdings,
    ledger,
  );
  return describe(booking, request);
}

async function release({ holdings, failures }: Listing, ledger: Ledger): Promise<Fields> {
  await releaseAllBut([], holdings, ledger);
  if (failures.length > 0) throw unlisted(failures);
  return {};
}

async function releaseAllBut(
  kept: readonly Reservation[],
  holdings: readonly Holding[],
  ledger: Ledger,
): Promise<void> {
  const counts = new Map(kept.map(({ id, count }) => [id, count]));
  let failedRegion: string | undefined;
  for (const { region, reservations } of holdings) {
    for (const { id, count } of reservations) {
      const wanted = counts.get(id);
      if (wanted === undefined) await ledger.cancel(region, [id]);
      else if (wanted < count) await ledger.shrink(region, id, wanted);
    }
    if (ledger.leftovers.length > 0) failedRegion ??= region.name;
  }
  if (failedRegion) ledger.requireClean(failedRegion);
}

function unlisted(failures: readonly Ec2Error[]): BookingError {
  const reasons = failures.map(({ message }) => message).join('; ');
  return new BookingError(
    `Cannot list the reservations. ${reasons}`,
    failures.length === 1 ? failures[0]?.region : undefined,
  );
}

function describe({ region, placements }: Booking, { written, singleZone }: Request): Fields {
  const [first] = placements.values();
  const reservations = new Map<string, Fields>();
  for (const [name, { zone, ids }] of placements)
    reservations.set(name, { availability_zone: zone, reservation_ids: ids });
  for (const name of written) if (!reservations.has(name)) reservations.set(name, { availability_zone: first?.zone });
  return {
    region,
    reservations,
    single_availability_zone: singleZone || written.length === 1 ? first?.zone : undefined,
  };
}
