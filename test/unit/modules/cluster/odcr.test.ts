import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { distinctChoices } from '../../../../modules/cluster/agnosticd-odcr/zones.ts';
import { FakeEc2, type FakeOptions } from '../../../support/fake-ec2.ts';
import { LOGIN, startProxy } from '../../../support/web-server.ts';
import { BASE, CANCEL, countsSent, CREATE, entry, MODIFY, OURS, reserve, zonesOf } from './odcr-support.ts';

const pauses = vi.hoisted((): number[] => []);
vi.mock('node:timers/promises', () => ({
  setTimeout: async (milliseconds: number, value: unknown, options: { signal?: AbortSignal }) => {
    options.signal?.throwIfAborted();
    pauses.push(milliseconds);
    return value;
  },
}));

const TWO_REGIONS = { regions: { 'us-east-1': 'abc', 'us-west-2': 'abcd' } };
const BOTH = { regions: ['us-east-1', 'us-west-2'] };
const id = expect.stringMatching(/^cr-[\da-f]{17}$/);
const idsOf = (items: { id: string }[]) => items.map((item) => item.id).sort();
const secondsAhead = (date = '') => (Date.parse(date) - Date.now()) / 1000;
const failing =
  (action: string, code: string, when = (_nth: number) => true): FakeOptions['fault'] =>
  (call, nth) =>
    call.action === action && when(nth) && code;

describe('placing a request', () => {
  test('each group gets a reservation of its own, tagged as ours', async () => {
    const ec2 = await FakeEc2.start();
    const result = await reserve(ec2, { session_token: 'dummytoken' }, { variables: { guid: 'demo', uuid: 'u-1' } });
    const group = { availability_zone: 'us-east-1a', reservation_ids: [id] };
    expect(result).toEqual({
      failed: false,
      changed: true,
      region: 'us-east-1',
      cancelled_ids: [],
      attempts: [],
      warnings: [],
      reservations: { az1: group, masters: group, workers1: group, workers2: group },
    });
    expect(countsSent(ec2)).toEqual([1, 3, 3, 2]);
    expect(ec2.held[1]?.tags).toEqual({ ...OURS, uuid: 'u-1', 'agnosticd-odcr-group': 'masters' });
    expect(ec2.sent(CREATE)[0]).toMatchObject({
      EndDateType: 'limited',
      Tenancy: 'default',
      InstanceMatchCriteria: 'open',
    });
    expect(new Set(ec2.sent(CREATE).map(({ ClientToken }) => ClientToken)).size).toBe(4);
    expect(ec2.calls[0]).toMatchObject({ accessKey: 'dummykey', sessionToken: 'dummytoken' });
  });

  test.each(['true', 'Y'])(
    'single_zone: %s merges the groups into az1, and wins over distinct',
    async (single_zone) => {
      const ec2 = await FakeEc2.start();
      const result = await reserve(ec2, { single_zone, distinct: true });
      const zone = { availability_zone: 'us-east-1a' };
      expect(countsSent(ec2)).toEqual([1, 3, 5]);
      expect(result.reservations).toEqual({
        az1: { ...zone, reservation_ids: [id, id, id] },
        masters: zone,
        workers1: zone,
        workers2: zone,
      });
      expect(result.single_availability_zone).toBe('us-east-1a');
    },
  );

  test.each([
    ['counts add up as numbers', [entry('m', 1), entry('m', '3'), entry('m', ' 3\n'), entry('m', '30')], [37]],
    ['another platform', [entry('m', 1), entry('m', 2, { instance_platform: 'Red Hat Enterprise Linux' })], [1, 2]],
    ['another tenancy', [entry('m', 1), entry('m', 2, { tenancy: 'dedicated' })], [1, 2]],
    ['other match criteria', [entry('m', 1), entry('m', 2, { instance_match_criteria: 'targeted' })], [1, 2]],
    ['a default spelt out', [entry('m', 1), entry('m', 2, { tenancy: 'default' })], [3]],
    ['the first keeps its place', [entry('m', 1), entry('t', 5), entry('m', 2)], [3, 5]],
    ['parts of at most 1000', [entry('m', 1000), entry('m', 1001)], [1000, 1000, 1]],
  ])('merging: %s', async (_, entries, counts) => {
    const ec2 = await FakeEc2.start();
    const reservations = Object.fromEntries(entries.map((item, index) => [`group${index}`, [item]]));
    const first = await reserve(ec2, { reservations, single_zone: true });
    expect(countsSent(ec2)).toEqual(counts);
    expect((await reserve(ec2, { reservations, single_zone: true })).changed).toBe(false);
    expect(first.reservations.az1?.reservation_ids).toHaveLength(counts.length);
  });

  test('a sole group has a single zone, and with single_zone az1 joins it', async () => {
    const reservations = { myzone: [entry('m', 1, { instance_match_criteria: 'targeted' })] };
    const ec2 = await FakeEc2.start();
    expect(await reserve(ec2, { reservations })).toMatchObject({ single_availability_zone: 'us-east-1a' });
    expect(ec2.sent(CREATE)[0]?.InstanceMatchCriteria).toBe('targeted');
    expect(Object.keys((await reserve(ec2, { reservations, single_zone: true })).reservations)).toEqual([
      'az1',
      'myzone',
    ]);
  });

  test('a zone that lacks room for the third entry is given back, after one try', async () => {
    const ec2 = await FakeEc2.start({
      capacity: (zone, type) => (zone.endsWith('a') && type === 'm5a.2xlarge' ? 4 : 9),
    });
    const result = await reserve(ec2, { single_zone: true });
    expect(ec2.held.map(({ zone }) => zone)).toEqual(Array(3).fill('us-east-1b'));
    expect(result.cancelled_ids).toEqual(ec2.reservations.slice(0, 2).map((made) => made.id));
    expect(countsSent(ec2)).toEqual([1, 3, 5, 1, 3, 5]);
    expect(result.attempts).toEqual([
      {
        region: 'us-east-1',
        zone: 'us-east-1a',
        group: 'az1',
        instance_type: 'm5a.2xlarge',
        code: 'InsufficientInstanceCapacity',
      },
    ]);
  });

  test.each<[string, FakeOptions]>([
    ['has room', { capacity: (zone, type) => (type !== 'm5a.2xlarge' || zone.endsWith('b') ? 9 : 0) }],
    ['offers the type', { pageSize: 2, offers: (zone, type) => type !== 'm5a.2xlarge' || zone.endsWith('b') }],
    [
      'supports it',
      {
        fault: ({ params }) =>
          params.InstanceType === 'm5a.2xlarge' && params.AvailabilityZone !== 'us-east-1b' && 'Unsupported',
      },
    ],
  ])('the workers go to the only zone that %s', async (_, options) => {
    const result = await reserve(await FakeEc2.start(options));
    expect(zonesOf(result)).toEqual({ az1: 'a', masters: 'a', workers1: 'b', workers2: 'b' });
  });

  test('a pending reservation is a success, and a failed one a miss', async () => {
    const ec2 = await FakeEc2.start({ newState: (zone) => (zone.endsWith('a') ? 'failed' : 'pending') });
    expect(Object.values(zonesOf(await reserve(ec2)))).toEqual(['b', 'b', 'b', 'b']);
  });

  test('distinct passes over a region with too few zones', async () => {
    const ec2 = await FakeEc2.start(TWO_REGIONS);
    const result = await reserve(ec2, { ...BOTH, distinct: 'yes' });
    expect(result.region).toBe('us-west-2');
    expect(zonesOf(result)).toEqual({ az1: 'a', masters: 'b', workers1: 'c', workers2: 'd' });
    expect(ec2.reservations.filter(({ region }) => region === 'us-east-1')).toEqual([]);
  });

  test('distinct looks ahead, and groups go in code-point order', async () => {
    const ec2 = await FakeEc2.start({ offers: (zone, type) => type !== 'rare' || zone.endsWith('a') });
    const reservations = { workers2: [entry('m', 1)], z: [entry('rare', 1)], workers10: [entry('m', 1)] };
    expect(zonesOf(await reserve(ec2, { reservations, distinct: true }))).toEqual({
      workers10: 'b',
      workers2: 'c',
      z: 'a',
    });
  });

  test('looking ahead agrees with trying every way', () => {
    const fits = ([own, ...later]: string[][], taken: string[]): boolean =>
      !own || own.some((zone) => !taken.includes(zone) && fits(later, [...taken, zone]));
    const zones = fc.subarray(['a', 'b', 'c', 'd', 'e']);
    const agrees = fc.property(zones, fc.array(zones, { maxLength: 4 }), (own, later) => {
      expect(distinctChoices(own, later, ['e'])).toEqual(
        own.filter((zone) => zone !== 'e' && fits(later, ['e', zone])),
      );
    });
    fc.assert(agrees, { seed: 1, numRuns: 500 });
  });

  test.each(['InstanceLimitExceeded', 'VcpuLimitExceeded'])('%s moves everything to the next region', async (code) => {
    const ec2 = await FakeEc2.start({ ...TWO_REGIONS, fault: failing(CREATE, code, (nth) => nth === 3) });
    const result = await reserve(ec2, { regions: ['us-east-1', 'us-west-2', 'us-east-1'] });
    expect(result).toMatchObject({ region: 'us-west-2', cancelled_ids: [id, id], attempts: [{ code }] });
    expect(ec2.held.map(({ region }) => region)).toEqual(Array(4).fill('us-west-2'));
  });

  test('a count of 0 is not reserved and rules out no zone; its group still gets one', async () => {
    const ec2 = await FakeEc2.start({ offers: (_, type) => type !== 'unheard-of' });
    const args = {
      distinct: true,
      reservations: { a: [entry('unheard-of', 0)], b: [entry('unheard-of', '0'), entry('m', 2)] },
    };
    const result = await reserve(ec2, args);
    expect(result.reservations).toEqual({
      a: { availability_zone: 'us-east-1a', reservation_ids: [] },
      b: { availability_zone: 'us-east-1b', reservation_ids: [id] },
    });
    expect(await reserve(ec2, args)).toEqual({ ...result, changed: false });
    expect(countsSent(ec2)).toEqual([2]);
  });
});

describe('failing', () => {
  test('with no room anywhere, nothing is left and every attempt is told', async () => {
    const ec2 = await FakeEc2.start({ ...TWO_REGIONS, capacity: (_, type) => (type === 'm5a.2xlarge' ? 0 : 9) });
    const result = await reserve(ec2, BOTH);
    expect(result).toMatchObject({
      failed: true,
      error: result.msg,
      attempts: { length: 7 },
      cancelled_ids: { length: 4 },
    });
    expect(result.msg).toContain('us-west-2d, workers1, m5a.2xlarge: InsufficientInstanceCapacity');
    expect(ec2.held).toEqual([]);
  });

  test('a fatal error rolls back, and tries nowhere else', async () => {
    const ec2 = await FakeEc2.start({
      ...TWO_REGIONS,
      fault: failing(CREATE, 'UnauthorizedOperation', (nth) => nth === 2),
    });
    const result = await reserve(ec2, BOTH);
    expect(result).toMatchObject({
      failed: true,
      region: 'us-east-1',
      error: expect.stringContaining('UnauthorizedOperation'),
    });
    expect(ec2.writes).toEqual([CREATE, CREATE, CANCEL]);
    expect(ec2.held).toEqual([]);
  });

  test.each([
    ['a dropped reply', 'drop', 1],
    ['throttling', 'RequestLimitExceeded', 2],
    ['a server error', 'InternalError', 7],
  ])('after %s the very same request is sent again', async (_, fault, times) => {
    const ec2 = await FakeEc2.start({ fault: failing(CREATE, fault, (nth) => nth <= times) });
    const result = await reserve(ec2, { reservations: { only: [entry('m', 1)] } });
    expect(ec2.sent(CREATE)).toEqual(Array(times + 1).fill(ec2.sent(CREATE)[0]));
    expect(ec2.reservations).toMatchObject([
      { zone: 'us-east-1a', id: result.reservations.only?.reservation_ids?.[0] },
    ]);
  });

  test('eight lost replies are fatal, and what they booked is found by its tags', async () => {
    const ec2 = await FakeEc2.start({ fault: failing(CREATE, 'drop', (nth) => nth > 1) });
    const stranger = ec2.add({ tags: { ...OURS, guid: 'other' } });
    pauses.length = 0;
    expect(await reserve(ec2)).toMatchObject({ failed: true, attempts: [], cancelled_ids: [id, id] });
    expect(ec2.sent(CREATE)).toHaveLength(9);
    expect(ec2.held).toEqual([stranger]);
    expect(pauses.map((pause, index) => pause >= 50 * 2 ** index && pause <= 100 * 2 ** index)).toEqual(
      Array(7).fill(true),
    );
  });

  test('a new id that EC2 does not know yet is cancelled once it does', async () => {
    const lag = failing(CANCEL, 'InvalidCapacityReservationId.NotFound', (nth) => nth < 3);
    const ec2 = await FakeEc2.start({ capacity: (_, type) => (type === 't3.large' ? 1 : 0), fault: lag });
    expect(await reserve(ec2)).toMatchObject({ failed: true, cancelled_ids: [id] });
    expect(ec2.held).toEqual([]);
  });

  test('ids that cannot be cancelled are in the error, and nothing more is booked', async () => {
    const capacity = (zone: string, type: string) => (zone.endsWith('a') && type === 'm5a.2xlarge' ? 0 : 9);
    const ec2 = await FakeEc2.start({ capacity, fault: failing(CANCEL, 'UnauthorizedOperation', (nth) => nth === 1) });
    const result = await reserve(ec2, { single_zone: true });
    expect(ec2.held).toHaveLength(1);
    expect(result).toMatchObject({
      failed: true,
      error: expect.stringContaining(ec2.held[0]!.id),
      cancelled_ids: [id],
    });
  });

  test.each([2, 4])('an interrupt during create %i rolls everything back', async (when) => {
    const controller = new AbortController();
    const ec2 = await FakeEc2.start({
      fault: ({ action }, nth) => {
        if (action === CREATE && nth === when) controller.abort();
        return undefined;
      },
    });
    expect(await reserve(ec2, {}, { signal: controller.signal })).toMatchObject({ failed: true });
    expect(ec2.reservations.map(({ state }) => state)).toEqual(Array(when).fill('cancelled'));
  });

  test('a region that cannot be listed is skipped; absent does the others, and then fails', async () => {
    const ec2 = await FakeEc2.start();
    const regions = ['af-south-1', 'us-east-1'];
    expect(await reserve(ec2, { regions })).toMatchObject({
      region: 'us-east-1',
      warnings: [expect.stringContaining('af-south-1')],
    });
    expect(await reserve(ec2, { regions, state: 'absent' })).toMatchObject({
      failed: true,
      changed: true,
      region: 'af-south-1',
    });
    expect(ec2.held).toEqual([]);
    expect((await reserve(ec2, { regions: ['af-south-1'] })).error).toContain('AuthFailure');
  });
});

describe('running again', () => {
  const workers = (count: number, type = 'm5a.2xlarge') => ({
    reservations: { ...BASE, workers2: [entry(type, count)] },
  });
  const counts = (ec2: FakeEc2) => ec2.held.map(({ count }) => count);

  test('what matches is kept, and a changed count reserves or releases only the difference', async () => {
    const ec2 = await FakeEc2.start({ capacity: () => 7 });
    const first = await reserve(ec2);
    expect(await reserve(ec2)).toEqual({ ...first, changed: false });
    expect(await reserve(ec2, workers(4))).toMatchObject({
      changed: true,
      cancelled_ids: [],
      reservations: { workers2: { availability_zone: 'us-east-1a', reservation_ids: [id, id] } },
    });
    expect(counts(ec2)).toEqual([1, 3, 3, 2, 2]);
    expect((await reserve(ec2, workers(4))).changed).toBe(false);
    expect(await reserve(ec2, workers(1))).toMatchObject({ changed: true, cancelled_ids: [id] });
    expect(counts(ec2)).toEqual([1, 3, 3, 1]);
  });

  test.each<[string, FakeOptions, object]>([
    ['a mistyped type', { offers: (_, type) => type !== 'typo' }, workers(2, 'typo')],
    ['more than there is room for', { capacity: () => 9 }, workers(20)],
    ['a fatal error', { fault: failing(CREATE, 'UnauthorizedOperation', (nth) => nth > 4) }, workers(3)],
    ['lost replies', { fault: failing(CREATE, 'drop', (nth) => nth > 4) }, workers(3)],
  ])('after %s, all that was held is still held', async (_, options, request) => {
    const ec2 = await FakeEc2.start(options);
    await reserve(ec2);
    const before = structuredClone(ec2.held);
    expect((await reserve(ec2, { ...request })).failed).toBe(true);
    expect(ec2.held).toEqual(before);
  });

  test('a group that has to move is released last, and its replacement stays even if that fails', async () => {
    const capacity = (zone: string) => (zone.endsWith('a') ? 5 : 9);
    const ec2 = await FakeEc2.start({ capacity, fault: failing(CANCEL, 'UnauthorizedOperation', (nth) => nth === 1) });
    await reserve(ec2);
    expect(await reserve(ec2, workers(4))).toMatchObject({ error: expect.stringContaining(ec2.held[3]!.id) });
    expect(counts(ec2)).toEqual([1, 3, 3, 2, 4]);
    expect(zonesOf(await reserve(ec2, workers(4))).workers2).toBe('b');
    expect(counts(ec2)).toEqual([1, 3, 3, 4]);
  });

  test.each<[string, (ec2: FakeEc2) => unknown, object, number]>([
    ['distinct is now asked for', () => {}, { distinct: true }, 3],
    ['a group is gone', () => {}, { reservations: { az1: BASE.az1 } }, 3],
    ['one has expired', (ec2) => (ec2.held[0]!.state = 'expired'), {}, 0],
    ['one has no group', (ec2) => ec2.add({ tags: OURS, region: 'us-west-2' }), {}, 1],
    [
      'one lies in another region',
      (ec2) => Object.assign(ec2.held[0]!, { region: 'us-east-1', zone: 'us-east-1a' }),
      {},
      1,
    ],
    [
      'a group lies in two zones',
      (ec2) => ec2.add({ ...Object.assign(ec2.held[1]!, { count: 2 }), id: 'cr-1', count: 1, zone: 'us-west-2b' }),
      {},
      1,
    ],
  ])('only what no longer fits is cancelled when %s', async (_, alter, args, cancelled) => {
    const ec2 = await FakeEc2.start(TWO_REGIONS);
    await reserve(ec2, { regions: ['us-west-2'] });
    alter(ec2);
    expect(await reserve(ec2, { ...BOTH, ...args })).toMatchObject({
      region: 'us-west-2',
      cancelled_ids: { length: cancelled },
    });
    expect((await reserve(ec2, { ...BOTH, ...args })).changed).toBe(false);
  });

  test('with less than half the time left, the end is moved; if EC2 refuses, that one is replaced', async () => {
    const ec2 = await FakeEc2.start();
    const first = await reserve(ec2, { ttl: '4h' });
    expect((await reserve(ec2, { ttl: '7h' })).changed).toBe(false);
    expect(await reserve(ec2, { ttl: '9h' })).toEqual(first);
    expect(ec2.held.map(({ end }) => Math.round(secondsAhead(end) / 3600))).toEqual([9, 9, 9, 9]);
    expect(ec2.sent(MODIFY)[0]?.EndDateType).toBe('limited');
    ec2.held[0]!.state = 'pending';
    expect(await reserve(ec2, { ttl: '1d' })).toMatchObject({ failed: false, cancelled_ids: [id] });
  });

  test('absent cancels only ours, on every page and in every region', async () => {
    const ec2 = await FakeEc2.start({ ...TWO_REGIONS, pageSize: 2 });
    const tags = { ...OURS, uuid: 'u-1' };
    const others: Record<string, string>[] = [
      { ...tags, guid: 'demo2' },
      {},
      { ...tags, uuid: 'u-2' },
      { guid: 'demo', uuid: 'u-1' },
      OURS,
    ];
    const ours = [ec2.add({ tags, state: 'pending' }), ec2.add({ tags, region: 'us-west-2' })];
    for (let page = 0; page < 4; page++) ec2.add({ tags, state: 'expired' });
    const strangers = others.map((theirs) => (ours.push(ec2.add({ tags })), ec2.add({ tags: theirs })));
    const release = () => reserve(ec2, { ...BOTH, state: 'absent', reservations: 'ignored' }, { variables: tags });
    expect((await release()).cancelled_ids.toSorted()).toEqual(idsOf(ours));
    expect(ec2.held).toEqual(strangers);
    expect(await release()).toMatchObject({ failed: false, changed: false, cancelled_ids: [] });
  });

  test.each(['expired', 'forgotten'])('one that is %s between listing and cancelling is no failure', async (state) => {
    const vanish = () => void Object.assign(ec2.reservations[0]!, state === 'expired' ? { state } : { id: 'cr-0' });
    const ec2: FakeEc2 = await FakeEc2.start({ fault: ({ action }) => action === CANCEL && vanish() });
    ec2.add({ tags: OURS });
    expect(await reserve(ec2, { state: 'absent' })).toMatchObject({ failed: false, changed: false });
    expect(ec2.writes).toEqual([CANCEL]);
  });

  test.each([{ check: true }, { variables: { guid: 'demo', odcr_DRYRUN: false } }])(
    '%j only describes',
    async (dry) => {
      const ec2 = await FakeEc2.start();
      const first = await reserve(ec2);
      ec2.calls.length = 0;
      expect(await reserve(ec2, {}, dry)).toEqual({ ...first, changed: false });
      expect(await reserve(ec2, { ttl: '1d' }, dry)).toEqual(first);
      expect(await reserve(ec2, { state: 'absent' }, dry)).toMatchObject({ changed: true });
      const other = await reserve(ec2, { reservations: { a: BASE.az1, b: BASE.masters }, distinct: true }, dry);
      expect(other).toMatchObject({
        changed: true,
        reservations: { b: { availability_zone: 'us-east-1b', reservation_ids: [] } },
      });
      expect(ec2.writes).toEqual([]);
    },
  );
});

describe('arguments', () => {
  test.each([
    ['3d 12h 6m', 302_760],
    [' 8D ', 691_200],
    ['3600', 3600],
    [3600, 3600],
    ['1H 5 s', 3605],
  ])('ttl %j', async (ttl, seconds) => {
    const ec2 = await FakeEc2.start();
    const before = Date.now();
    await reserve(ec2, { ttl });
    const madeAt = Date.parse(ec2.held[0]!.end) - seconds * 1000;
    expect(madeAt).toBeGreaterThanOrEqual(before - 1000);
    expect(madeAt).toBeLessThanOrEqual(Date.now());
  });

  const only = (item: unknown) => ({ reservations: { g: [item] } });
  test.each<[object, string]>([
    ...['3 days', '2.3d', 'd', '', 0, '0m', '1m 1h', '1M', '99999999999d'].map((ttl): [object, string] => [
      { ttl },
      'ttl',
    ]),
    ...['2.5', 2.5, -1, '', true, null, 1e9].map((count): [object, string] => [
      only(entry('m', count)),
      'instance_count',
    ]),
    [only({ instance_type: 'm', instance_count: 1 }), 'needs instance_platform'],
    [only(entry('m', 1, { tenancy: 'host' })), 'default or dedicated'],
    [only(entry('m', 1, { instance_typo: 'x' })), 'unknown key "instance_typo"'],
    [only('m5.large'), 'entry 1 must be a mapping'],
    [{ reservations: { g: entry('m', 1) } }, 'must be a list'],
    [{ reservations: [] }, 'must be a mapping'],
    [{ regions: [] }, 'regions cannot be empty'],
    [{ regions: ['us east'] }, 'us east'],
    [{ aws_secret_access_key: '' }, 'cannot be empty'],
  ])('%j is refused before any call', async (args, complaint) => {
    const ec2 = await FakeEc2.start();
    expect(await reserve(ec2, { ...args })).toMatchObject({ failed: true, error: expect.stringContaining(complaint) });
    expect(ec2.calls).toEqual([]);
  });

  test.each([{}, { guid: '' }, { guid: null }])('with the variables %j there is no guid', async (variables) => {
    const ec2 = await FakeEc2.start();
    expect((await reserve(ec2, { state: 'absent' }, { variables })).error).toContain('"guid" must be set');
    expect(ec2.calls).toEqual([]);
  });
});

test("requests go through the proxy of the endpoint's scheme, unless no_proxy names it", async () => {
  const [ec2, proxy] = await Promise.all([FakeEc2.start(), startProxy()]);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    proxy.close();
  });
  const address = proxy.url.replace('http://', `${LOGIN.user}:${encodeURIComponent(LOGIN.password)}@`);
  const tunnels = async (args = {}) => ({ result: await reserve(ec2, args), asked: new Set(proxy.log.splice(0)) });
  const tunnel = new Set([`CONNECT ${new URL(ec2.url).host}`]);

  vi.stubEnv('HTTPS_PROXY', address);
  expect(await tunnels({ state: 'absent' })).toMatchObject({ result: { failed: false }, asked: new Set() });
  // The stand-in speaks no TLS, so this gets only as far as the tunnel.
  const secure = { endpoint_url: ec2.url.replace('http:', 'https:') };
  expect(await tunnels(secure)).toMatchObject({ result: { failed: true }, asked: tunnel });
  vi.stubEnv('http_proxy', address);
  expect(await tunnels()).toMatchObject({ result: { failed: false, changed: true }, asked: tunnel });
  vi.stubEnv('no_proxy', 'example.com,127.0.0.1');
  expect(await tunnels()).toMatchObject({ result: { failed: false, changed: false }, asked: new Set() });
  vi.stubEnv('http_proxy', 'socks5://127.0.0.1:1');
  expect((await reserve(ec2)).error).toBe('http_proxy must be an http or https URL');
});
