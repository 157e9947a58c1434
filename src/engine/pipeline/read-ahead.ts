// Reads the coming items of a loop together, so that a converged loop costs one round trip. What was read ahead is
// exact until an item changes something; it is then thrown away.
import { RunnerError } from '../../errors/error.ts';
import { Unreachable } from '../../host/failure.ts';
import { attempt, type HeadStart } from './attempt.ts';
import { Call } from './call.ts';
import { statusOf, type Result } from './result.ts';
import { registeredName, type Turn } from './turn.ts';

const WIDEST = 64;

/** `idle` means that the item will leave alone whatever later ones have read. */
interface Rehearsal {
  readonly headStart?: HeadStart;
  readonly idle: boolean;
}

/** Whether the loop's items may be read before their turn. */
export async function canReadAhead({ task, run }: Turn): Promise<boolean> {
  const { keywords } = task.context;
  if (typeof task.runs !== 'object' || task.runs.origin === 'missing' || run.settings.get('TASK_TIMEOUT') > 0)
    return false;
  if (
    task.loop?.control.has('pause') ||
    (['async', 'timeout', 'until', 'retries'] as const).some((name) => keywords.has(name))
  )
    return false;
  const module = await task.runs.load();
  return 'read' in module && !module.cluster;
}

export class ReadAhead {
  private waiting: Promise<Rehearsal>[] = [];
  private width = WIDEST;

  /** `coming` gives up to so many turns, starting with this one. */
  async attempt(turn: Turn, coming: (count: number) => Turn[]): Promise<Result> {
    if (this.waiting.length === 0 && this.width > 1)
      this.waiting = coming(this.width).map((next) => rehearse(next, this));
    const rehearsal = await this.waiting.shift();
    const isExact = rehearsal?.idle ?? true;
    if (!isExact) this.waiting = [];
    // A host that is being changed item by item would waste every look ahead, so the window shuts and opens slowly.
    this.width = isExact ? Math.min(this.width * 2, WIDEST) : 1;
    const result = await attempt(turn, rehearsal?.headStart);
    if (statusOf(result) === 'changed' && !rehearsal) this.width = 1;
    return result;
  }
}

/** Whatever goes wrong here is met again, and reported, when the item's turn comes. */
async function rehearse(real: Turn, party: object): Promise<Rehearsal> {
  let [rehearsing, spoiled] = [true, false];
  const refuseEarly = (): undefined => {
    if (!rehearsing) return undefined;
    spoiled = true;
    throw new RunnerError('too-early', 'this cannot be known before the earlier items have run');
  };
  // A lookup may have effects of its own, and the registered name holds the result of the item before.
  const name = registeredName(real);
  const turn = real.observed({
    variable: (asked) => asked === name && refuseEarly(),
    plugin: (kind) => kind === 'lookup' && refuseEarly(),
  });
  let call: Call | undefined;
  try {
    if (turn.firstFalse(turn.task.context.when) !== undefined) return { idle: !spoiled };
    call = await Call.of(turn);
    const prepared = await call.prepare({ signal: turn.run.options.signal, party });
    return spoiled ? { idle: false } : { headStart: { call, prepared }, idle: prepared.idle };
  } catch (error) {
    if (!call || !(error instanceof Unreachable)) return { idle: false };
    // Finding that out again would take as long again.
    return {
      headStart: { call, prepared: { idle: true, subjects: [], finish: () => Promise.reject(error) } },
      idle: false,
    };
  } finally {
    rehearsing = false;
  }
}
