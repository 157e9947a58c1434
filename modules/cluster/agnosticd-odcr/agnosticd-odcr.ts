import pLimit from 'p-limit';
import { defineModule, fail, type Fields, type Outcome, type Task } from 'playbook-runner';
import { odcrArgs, readAccount, readTtl } from './arguments.ts';
import { book, type Booking } from './booking.ts';
import type { Region } from './ec2.ts';
import { keep, listHoldings, type Holding } from './holdings.ts';
import { Ledger, Setback } from './ledger.ts';
import { readRequest, type Request } from './request.ts';
import { Ec2Error } from './retry.ts';

// Hosts that share a guid would otherwise each find nothing held, and each book.
const oneAtATime = pLimit(1);

export default defineModule({
  name: 'agnosticd_odcr',
  summary: 'Reserve EC2 capacity, trying zones and then regions until the whole request fits.',
  args: odcrArgs,
  returns: {
    region: 'Where the request landed; after a failure, the region to blame, if there is one.',
    reservations: 'By group, its `availability_zone` and `reservation_ids`.',
    single_availability_zone: 'The zone, if there is one group or `single_zone` is on.',
    cancelled_ids: 'The reservations that were cancelled, rollbacks included.',
    attempts: 'What did not fit: a list of `{region, zone, group, instance_type, code}`.',
    error: 'After a failure, the same text as `msg`.',
  },
  notes: [
    'It runs on the controller. Reservations are billed until they are used, cancelled or expired.',
    'The variables `guid` (required) and `uuid` tell which reservations are ours. No others are ever cancelled.',
    'Check mode, or defining `odcr_DRYRUN`, only describes. It cannot know whether there is capacity.',
    'docs/modules/agnosticd_odcr.md has the rules and a worked example.',
  ],
  example: `- agnosticd_odcr:
    regions: [us-east-2, us-west-2]
    aws_access_key_id: '{{ aws_access_key_id }}'
    aws_secret_access_key: '{{ aws_secret_access_key }}'
    reservations:
      masters:
        - { instance_type: m5.xlarge, instance_platform: Linux/UNIX, instance_count: 3 }
  vars: { guid: demo }
  register: capacity`,
  // Whether there is capacity is learnt only by asking for it.
  runsInCheckMode: true,
  async run(args, _host, task) {
    const account = readAccount(args, task);
    const request = args.state === 'present' ? readRequest(args) : void readTtl(args.ttl);
    const ledger = new Ledger(task.check || task.variable('odcr_DRYRUN') !== undefined, task.signal);
    const { Region } = await import('./ec2.ts');
    const regions = account.regions.map((name) => new Region(name, account));
    const work = (): Promise<Fields> => (request ? reserve(regions, request, ledger, task) : release(regions, ledger));
    try {
      return await oneAtATime(() => allOrNothing(work, ledger, task));
    } finally {
      for (const region of regions) region.close();
    }
  },
});

async function allOrNothing(work: () => Promise<Fields>, ledger: Ledger, task: Task): Promise<Outcome> {
  const books = (): Fields => ({ changed: ledger.changed, cancelled_ids: ledger.cancelled, attempts: ledger.attempts });
  try {
    const fields = await work();
    // Nobody would learn the result of an interrupted task.
    task.signal.throwIfAborted();
    return { result: { ...fields, ...books() } };
  } catch (error) {
    await ledger.rollBack();
    const leftovers =
      ledger.leftovers.length > 0 ? `Possibly still active, and billed: ${ledger.leftovers.join('; ')}` : '';
    const isExpected = error instanceof Ec2Error || error instanceof Setback;
    // Only warnings are shown after an interrupt.
    if (leftovers && (task.signal.aborted || !isExpected)) task.warn(leftovers);
    if (!isExpected && !task.signal.aborted) throw error;
    const message = [isExpected ? error.message : 'Interrupted', leftovers].filter(Boolean).join('. ');
    return fail(message, { error: message, region: isExpected ? error.region : undefined, ...books() });
  }
}

async function reserve(regions: readonly Region[], request: Request, ledger: Ledger, task: Task): Promise<Fields> {
  const { holdings, failures } = await listHoldings(regions, task.signal);
  if (holdings.length === 0) throw unlisted(failures);
  for (const { region, message } of failures) task.warn(`${region} is skipped, as it cannot be listed: ${message}`);
  const kept = await keep(holdings, request, ledger);
  if (kept) return describe(kept, request);
  await cancelAll(holdings, ledger);
  const usable = holdings.map(({ region }) => region);
  return describe(await book(usable, request, ledger), request);
}

async function release(regions: readonly Region[], ledger: Ledger): Promise<Fields> {
  const { holdings, failures } = await listHoldings(regions, ledger.signal);
  await cancelAll(holdings, ledger);
  if (failures.length > 0) throw unlisted(failures);
  return {};
}

async function cancelAll(holdings: readonly Holding[], ledger: Ledger): Promise<void> {
  let culprit: string | undefined;
  for (const { region, reservations } of holdings) {
    const ids = reservations.map(({ id }) => id);
    await ledger.cancel(region, ids);
    if (ledger.leftovers.length > 0) culprit ??= region.name;
  }
  if (culprit) ledger.requireClean(culprit);
}

function unlisted(failures: readonly Ec2Error[]): Setback {
  const reasons = failures.map(({ message }) => message).join('; ');
  return new Setback(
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
