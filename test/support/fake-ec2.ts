// EC2's query API on loopback, as far as capacity reservations need it. It follows AWS's documentation, not a live account.
import type http from 'node:http';
import { text } from 'node:stream/consumers';
import { serve } from './serve.ts';

export interface FakeReservation {
  id: string;
  region: string;
  zone: string;
  type: string;
  platform: string;
  tenancy: string;
  matchCriteria: string;
  count: number;
  state: string;
  end: string;
  tags: Record<string, string>;
  token?: string;
}

export interface Call {
  action: string;
  region: string;
  accessKey: string;
  sessionToken?: string;
  params: Record<string, string>;
}

/** An error's code; `drop`, to carry the call out and close the connection; or nothing, to answer as usual. */
type Fault = string | undefined | false;

export interface FakeOptions {
  /** Zone letters by region. */
  regions?: Record<string, string>;
  /** How many instances of the type the zone has room for. */
  capacity?: (zone: string, type: string) => number;
  offers?: (zone: string, type: string) => boolean;
  /** `nth` counts the calls of that action, from 1. */
  fault?: (call: Call, nth: number) => Fault | Promise<Fault>;
  pageSize?: number;
  /** The state of a new reservation. */
  newState?: (zone: string) => string;
}

const STATUSES: Record<string, number> = {
  InsufficientInstanceCapacity: 500,
  InternalError: 500,
  RequestLimitExceeded: 503,
  AuthFailure: 401,
  UnauthorizedOperation: 403,
};

class Refusal extends Error {}

const escape = (value: unknown) => String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const fields = (values: object) =>
  Object.entries(values)
    .map(([name, value]) => `<${name}>${escape(value)}</${name}>`)
    .join('');
const list = (name: string, items: string[]) =>
  `<${name}>${items.map((item) => `<item>${item}</item>`).join('')}</${name}>`;
const isHeld = ({ state }: FakeReservation) => state === 'active' || state === 'pending';

function members({ params }: Call, prefix: string): string[] {
  return Object.entries(params).flatMap(([name, value]) => (name.startsWith(`${prefix}.`) ? [value] : []));
}

export class FakeEc2 {
  readonly calls: Call[] = [];
  readonly reservations: FakeReservation[] = [];
  url = '';

  private constructor(public options: FakeOptions) {}

  /** It stops when the test file ends. By default it has zones a, b and c in us-east-1, with room for anything. */
  static async start(options: FakeOptions = {}): Promise<FakeEc2> {
    const fake = new FakeEc2(options);
    fake.url = await serve((request, response) => fake.#serve(request, response));
    return fake;
  }

  get held(): FakeReservation[] {
    return this.reservations.filter(isHeld);
  }

  /** The parameters of each call of that action. */
  sent(action: string): Record<string, string>[] {
    return this.calls.filter((call) => call.action === action).map(({ params }) => params);
  }

  /** The calls that could have changed something. */
  get writes(): string[] {
    return this.calls.map(({ action }) => action).filter((action) => !action.startsWith('Describe'));
  }

  add(given: Partial<FakeReservation> = {}): FakeReservation {
    const reservation = {
      // Ids do not rise in the order of their making.
      id: `cr-${(0xfffff - this.reservations.length).toString(16).padStart(17, '0')}`,
      region: 'us-east-1',
      zone: 'us-east-1a',
      type: 'm5.xlarge',
      platform: 'Linux/UNIX',
      tenancy: 'default',
      matchCriteria: 'open',
      count: 1,
      state: 'active',
      end: new Date(Date.now() + 3_600_000).toISOString(),
      tags: {},
      ...given,
    };
    this.reservations.push(reservation);
    return reservation;
  }

  async #serve(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const params = Object.fromEntries(new URLSearchParams(await text(request)));
    const [, accessKey = '', region = ''] =
      /Credential=(\w+)\/\d+\/([^/]+)\/ec2\//.exec(request.headers.authorization ?? '') ?? [];
    const sessionToken = request.headers['x-amz-security-token']?.toString();
    const call = { action: params.Action ?? '', region, accessKey, sessionToken, params };
    this.calls.push(call);
    const fault = await this.options.fault?.(call, this.sent(call.action).length);
    let status = 200;
    let body: string;
    try {
      if (fault && fault !== 'drop') throw new Refusal(fault);
      const root = `${call.action}Response`;
      body = `<${root} xmlns="http://ec2.amazonaws.com/doc/2016-11-15/"><requestId>r</requestId>${this.#answer(call)}</${root}>`;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      status = STATUSES[error.message] ?? 400;
      const detail = fields({ Code: error.message, Message: 'refused' });
      body = `<Response><Errors><Error>${detail}</Error></Errors><RequestID>r</RequestID></Response>`;
    }
    if (fault === 'drop') response.destroy();
    else response.writeHead(status, { 'content-type': 'text/xml' }).end(body);
  }

  #answer(call: Call): string {
    const letters = (this.options.regions ?? { 'us-east-1': 'abc' })[call.region];
    if (letters === undefined) throw new Refusal('AuthFailure');
    // No order is promised.
    const zones = letters
      .split('')
      .map((letter) => call.region + letter)
      .reverse();
    switch (call.action) {
      case 'DescribeAvailabilityZones':
        return describeZones(call.region, zones);
      case 'DescribeInstanceTypeOfferings':
        return this.#describeOfferings(call, [...zones, ...unusableZones(call.region)]);
      case 'DescribeCapacityReservations':
        return this.#describeReservations(call);
      case 'CreateCapacityReservation':
        return `<capacityReservation>${show(this.#create(call))}</capacityReservation>`;
      case 'CancelCapacityReservation':
        this.#find(call, ['active', 'pending']).state = 'cancelled';
        return '<return>true</return>';
      case 'ModifyCapacityReservation': {
        const held = this.#find(call, ['active']);
        held.end = call.params.EndDate ?? held.end;
        held.count = Number(call.params.InstanceCount ?? held.count);
        return '<return>true</return>';
      }
      default:
        throw new Refusal('InvalidAction');
    }
  }

  #describeOfferings(call: Call, zones: string[]): string {
    const { LocationType: locationType, 'Filter.1.Name': filter } = call.params;
    if (locationType !== 'availability-zone' || filter !== 'instance-type') throw new Refusal('InvalidParameterValue');
    const all = members(call, 'Filter.1.Value').flatMap((instanceType) =>
      zones.map((location) => ({ instanceType, locationType, location })),
    );
    return this.#page(call, 'instanceTypeOfferingSet', all, (offering) =>
      this.options.offers?.(offering.location, offering.instanceType) === false ? [] : [fields(offering)],
    );
  }

  #describeReservations(call: Call): string {
    const [ids, states] = [members(call, 'CapacityReservationId'), members(call, 'Filter.1.Value')];
    if (states.length > 0 && call.params['Filter.1.Name'] !== 'state') throw new Refusal('InvalidParameterValue');
    const all = this.reservations.filter(
      ({ region, id }) => region === call.region && (!ids.length || ids.includes(id)),
    );
    return this.#page(call, 'capacityReservationSet', all.reverse(), (item) =>
      states.length === 0 || states.includes(item.state) ? [show(item)] : [],
    );
  }

  /** As in EC2, a filter applies after the page is cut, so a page can be empty. */
  #page<T>({ params }: Call, name: string, all: T[], filter: (item: T) => string[]): string {
    const start = Number(params.NextToken ?? 0);
    const end = start + (this.options.pageSize ?? Number(params.MaxResults ?? 1000));
    return list(name, all.slice(start, end).flatMap(filter)) + (end < all.length ? fields({ nextToken: end }) : '');
  }

  #create({ params, region }: Call): FakeReservation {
    const { AvailabilityZone: zone = '', InstanceType: type = '', ClientToken: token, EndDate: end } = params;
    const count = Number(params.InstanceCount);
    const earlier = this.reservations.find((made) => token !== undefined && made.token === token);
    if (earlier && (earlier.end !== end || earlier.zone !== zone)) throw new Refusal('IdempotentParameterMismatch');
    if (earlier) return earlier;
    if (!(count >= 1 && count <= 1000) || (token?.length ?? 0) > 64) throw new Refusal('InvalidParameterValue');
    const used = this.held.reduce((sum, made) => sum + (made.zone === zone && made.type === type ? made.count : 0), 0);
    if (used + count > (this.options.capacity?.(zone, type) ?? Infinity))
      throw new Refusal('InsufficientInstanceCapacity');
    const tags: Record<string, string> = {};
    const tag = (index: number, part: string) => params[`TagSpecifications.1.Tag.${index}.${part}`];
    if (params['TagSpecifications.1.ResourceType'] !== 'capacity-reservation')
      throw new Refusal('InvalidParameterValue');
    for (let index = 1; tag(index, 'Key'); index++) tags[tag(index, 'Key')!] = tag(index, 'Value') ?? '';
    const { InstancePlatform: platform, Tenancy: tenancy, InstanceMatchCriteria: matchCriteria } = params;
    const state = this.options.newState?.(zone) ?? 'active';
    return this.add({ region, zone, type, platform, tenancy, matchCriteria, count, state, end, tags, token });
  }

  #find({ params, region }: Call, states: string[]): FakeReservation {
    const found = this.reservations.find((made) => made.id === params.CapacityReservationId && made.region === region);
    if (!found) throw new Refusal('InvalidCapacityReservationId.NotFound');
    if (!states.includes(found.state)) throw new Refusal('IncorrectCapacityReservationState');
    return found;
  }
}

/** A Local Zone, and a zone that is impaired. Both sort before the others. */
function unusableZones(region: string): [string, string] {
  return [`${region}-bos-1a`, `${region}0`];
}

function describeZones(region: string, zones: string[]): string {
  const [local, impaired] = unusableZones(region);
  const zone = (zoneName: string, zoneState = 'available', zoneType = 'availability-zone') =>
    fields({ zoneName, zoneState, zoneType });
  const items = [
    ...zones.map((name) => zone(name)),
    zone(local, 'available', 'local-zone'),
    zone(impaired, 'impaired'),
  ];
  return list('availabilityZoneInfo', items);
}

function show(reservation: FakeReservation): string {
  const tags = Object.entries(reservation.tags).map(([key, value]) => fields({ key, value }));
  const values = fields({
    capacityReservationId: reservation.id,
    instanceType: reservation.type,
    instancePlatform: reservation.platform,
    availabilityZone: reservation.zone,
    tenancy: reservation.tenancy,
    totalInstanceCount: reservation.count,
    availableInstanceCount: reservation.count,
    state: reservation.state,
    endDate: reservation.end,
    endDateType: 'limited',
    instanceMatchCriteria: reservation.matchCriteria,
  });
  return values + (tags.length > 0 ? list('tagSet', tags) : '');
}
