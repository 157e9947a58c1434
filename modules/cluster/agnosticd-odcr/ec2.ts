// One region of EC2. It is loaded only when the module runs.
import { randomUUID } from 'node:crypto';
import {
  CancelCapacityReservationCommand,
  CreateCapacityReservationCommand,
  DescribeAvailabilityZonesCommand,
  DescribeCapacityReservationsCommand,
  DescribeInstanceTypeOfferingsCommand,
  EC2Client,
  ModifyCapacityReservationCommand,
  type CapacityReservation,
  type CreateCapacityReservationRequest,
  type ModifyCapacityReservationRequest,
} from './aws-sdk.ts';
import type { Account } from './arguments.ts';
import { requestHandlerFor } from './proxy.ts';
import { byCodePoint, type Entry } from './request.ts';
import { Ec2Error, withRetries } from './retry.ts';

const GROUP_TAG = 'agnosticd-odcr-group';
const HELD_STATES = ['active', 'pending'];
const PAGE_SIZE = 1000;

export interface Reservation extends Entry {
  readonly id: string;
  readonly zone: string;
  readonly group: string | undefined;
  readonly end: Date | undefined;
}

/** Calls that take no signal serve a rollback, which an interrupt must not stop. */
export class Region {
  readonly #client: EC2Client;

  constructor(
    readonly name: string,
    private readonly account: Account,
  ) {
    this.#client = newClient(name, account);
  }

  close(): void {
    this.#client.destroy();
  }

  /** The names of the zones that can be used, in order. */
  async zones(signal: AbortSignal): Promise<string[]> {
    const send = () => this.#client.send(new DescribeAvailabilityZonesCommand({}));
    const { AvailabilityZones = [] } = await withRetries(this.name, 'DescribeAvailabilityZones', send, signal);
    return AvailabilityZones.filter(({ State, ZoneType }) => State === 'available' && ZoneType === 'availability-zone')
      .flatMap(({ ZoneName }) => ZoneName ?? [])
      .sort(byCodePoint);
  }

  async offerings(types: readonly string[], signal: AbortSignal): Promise<{ type?: string; zone?: string }[]> {
    if (types.length === 0) return [];
    const Filters = [{ Name: 'instance-type', Values: [...types] }];
    const input = { LocationType: 'availability-zone', Filters, MaxResults: PAGE_SIZE } as const;
    const pages = await this.#pages('DescribeInstanceTypeOfferings', signal, (NextToken) =>
      this.#client.send(new DescribeInstanceTypeOfferingsCommand({ ...input, NextToken })),
    );
    return pages
      .flatMap(({ InstanceTypeOfferings = [] }) => InstanceTypeOfferings)
      .map(({ InstanceType, Location }) => ({ type: InstanceType, zone: Location }));
  }

  async owned(signal?: AbortSignal): Promise<Reservation[]> {
    const input = { Filters: [{ Name: 'state', Values: HELD_STATES }], MaxResults: PAGE_SIZE };
    const pages = await this.#pages('DescribeCapacityReservations', signal, (NextToken) =>
      this.#client.send(new DescribeCapacityReservationsCommand({ ...input, NextToken })),
    );
    const isOurs = (found: CapacityReservation): boolean =>
      HELD_STATES.includes(found.State ?? '') &&
      Object.entries(this.account.ownerTags).every(([key, value]) => tagOf(found, key) === value);
    return pages.flatMap(({ CapacityReservations = [] }) => CapacityReservations.filter(isOurs).map(readReservation));
  }

  async stateOf(id: string): Promise<string | undefined> {
    const send = () => this.#client.send(new DescribeCapacityReservationsCommand({ CapacityReservationIds: [id] }));
    return (await withRetries(this.name, 'DescribeCapacityReservations', send, undefined)).CapacityReservations?.[0]
      ?.State;
  }

  /** Gives the new reservation's id, or undefined if EC2 answered with one that has failed. */
  async create(entry: Entry, group: string, zone: string, end: Date, signal: AbortSignal): Promise<string | undefined> {
    const Tags = Object.entries({ ...this.account.ownerTags, [GROUP_TAG]: group }).map(([Key, Value]) => ({
      Key,
      Value,
    }));
    const input = {
      InstanceType: entry.type,
      InstancePlatform: entry.platform,
      InstanceCount: entry.count,
      AvailabilityZone: zone,
      Tenancy: entry.tenancy,
      InstanceMatchCriteria: entry.matchCriteria,
      EndDateType: 'limited',
      EndDate: end,
      // The SDK makes none for this call, and without one a repeat would book twice.
      ClientToken: randomUUID(),
      TagSpecifications: [{ ResourceType: 'capacity-reservation', Tags }],
    } as CreateCapacityReservationRequest;
    const action = 'CreateCapacityReservation';
    const send = () => this.#client.send(new CreateCapacityReservationCommand(input));
    const made = (await withRetries(this.name, action, send, signal)).CapacityReservation;
    if (made?.State === 'failed') return undefined;
    if (made?.CapacityReservationId) return made.CapacityReservationId;
    throw new Ec2Error(this.name, action, 'NoReservation', 'the reply names no reservation', false, true);
  }

  extend(id: string, end: Date, signal: AbortSignal): Promise<void> {
    return this.#modify({ CapacityReservationId: id, EndDate: end, EndDateType: 'limited' }, signal);
  }

  resize(id: string, count: number): Promise<void> {
    return this.#modify({ CapacityReservationId: id, InstanceCount: count }, undefined);
  }

  async #modify(input: ModifyCapacityReservationRequest, signal: AbortSignal | undefined): Promise<void> {
    const action = 'ModifyCapacityReservation';
    const send = () => this.#client.send(new ModifyCapacityReservationCommand(input));
    this.#requireYes(action, await withRetries(this.name, action, send, signal));
  }

  async cancel(id: string): Promise<void> {
    const send = () => this.#client.send(new CancelCapacityReservationCommand({ CapacityReservationId: id }));
    this.#requireYes(
      'CancelCapacityReservation',
      await withRetries(this.name, 'CancelCapacityReservation', send, undefined),
    );
  }

  #requireYes(action: string, { Return }: { Return?: boolean }): void {
    if (Return !== true) throw new Ec2Error(this.name, action, 'NotConfirmed', 'the reply does not confirm it');
  }

  /** A page may be empty and still not be the last. */
  async #pages<Page extends { NextToken?: string }>(
    action: string,
    signal: AbortSignal | undefined,
    send: (token: string | undefined) => Promise<Page>,
  ): Promise<Page[]> {
    const pages: Page[] = [];
    do pages.push(await withRetries(this.name, action, () => send(pages.at(-1)?.NextToken), signal));
    while (pages.at(-1)?.NextToken);
    return pages;
  }
}

const QUIET = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED';

function newClient(region: string, { credentials, endpoint }: Account): EC2Client {
  // The SDK warns that its later releases will need a later Node, which says nothing of the one bundled here.
  const wasSet = QUIET in process.env;
  process.env[QUIET] ??= 'true';
  const client = new EC2Client({
    region,
    endpoint,
    credentials: { ...credentials },
    // The SDK's own retries would take a lack of capacity for a passing fault.
    maxAttempts: 1,
    // Were it left to the environment, `auto` would ask the instance metadata service.
    defaultsMode: 'standard',
    requestHandler: requestHandlerFor(endpoint),
  });
  if (!wasSet) delete process.env[QUIET];
  return client;
}

function tagOf({ Tags = [] }: CapacityReservation, key: string): string | undefined {
  const tag = Tags.find(({ Key }) => Key === key);
  return tag && (tag.Value ?? '');
}

function readReservation(found: CapacityReservation): Reservation {
  return {
    id: found.CapacityReservationId ?? '',
    zone: found.AvailabilityZone ?? '',
    group: tagOf(found, GROUP_TAG),
    end: found.EndDate,
    type: found.InstanceType ?? '',
    platform: found.InstancePlatform ?? '',
    tenancy: found.Tenancy ?? 'default',
    matchCriteria: found.InstanceMatchCriteria ?? 'open',
    count: found.TotalInstanceCount ?? 0,
  };
}
