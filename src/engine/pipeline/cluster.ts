// The cluster step: the hosts of a task meet, the module's `cluster` runs once, and each goes on with its answer.
import { Unreachable } from '../../host/failure.ts';
import type { Reader } from '../../host/host.ts';
import type { ArgsOf, ArgSpecs } from '../../sdk/args/arg.ts';
import type { Module } from '../../sdk/module.ts';
import type { Answer, Cluster } from '../../sdk/task.ts';
import { remember } from '../../values/remember.ts';
import { targetOf } from './connect.ts';
import type { Lap, Turn } from './turn.ts';

interface Arrival {
  readonly turn: Turn;
  readonly module: Module;
  readonly args: ArgsOf<ArgSpecs>;
  readonly answer: (shared: Promise<unknown>) => void;
}

const meetings = new WeakMap<Lap, Meeting>();

/** Runs the step when every host still at the task has arrived. In a loop, that is once for each item. */
export class Meeting {
  private arrivals: Arrival[] = [];
  private expected: number;

  constructor(
    lap: Lap,
    private readonly hosts: readonly string[],
  ) {
    this.expected = hosts.length;
    meetings.set(lap, this);
  }

  /** What the module's cluster step gives this turn. Without a meeting, the turn is its only member. */
  static join(turn: Turn, module: Module, args: ArgsOf<ArgSpecs>): Promise<unknown> {
    const meeting = meetings.get(turn.lap);
    if (!meeting) return runStep([{ turn, module, args }]);
    return new Promise((answer) => {
      meeting.arrivals.push({ turn, module, args, answer });
      meeting.startIfComplete();
    });
  }

  /** A host is done with the task, and will not come again. */
  leave(): void {
    this.expected--;
    this.startIfComplete();
  }

  private startIfComplete(): void {
    if (this.arrivals.length === 0 || this.arrivals.length < this.expected) return;
    const byHost = new Map(this.arrivals.map((arrival) => [arrival.turn.host, arrival]));
    const arrivals = this.hosts.flatMap((host) => byHost.get(host) ?? []);
    this.arrivals = [];
    const shared = runStep(arrivals);
    for (const { answer } of arrivals) answer(shared);
  }
}

async function runStep(arrivals: readonly Omit<Arrival, 'answer'>[]): Promise<unknown> {
  const { turn, module } = arrivals[0]!;
  const { run, task, lap } = turn;
  const { stores, unlimitedHosts } = lap.batch.playRun;
  const cluster: Cluster<ArgsOf<ArgSpecs>> = {
    members: arrivals.map(({ turn: { host }, args }) => ({ host, args })),
    playHosts: unlimitedHosts,
    store: remember(stores, module.name, () => new Map()),
    check: turn.check,
    playbookFolder: task.context.playbookFolder,
    match: (pattern) => [...run.inventory.match(pattern)],
    groupsOf: (host) => [...run.inventory.groupNames(host)],
    ask: async (hosts, look) =>
      new Map(await run.forks.map(hosts, async (host) => [host, await ask(turn.as(host), look)] as const)),
    warn: (message) => run.warn({ code: 'module-warning', message }),
  };
  return module.cluster!(cluster);
}

async function ask<T>(turn: Turn, look: (host: Reader) => Promise<T>): Promise<Answer<T>> {
  const { connections, signal } = turn.run.options;
  try {
    return { value: await look(connections.host(targetOf(turn, { signal, unprivileged: true }))) };
  } catch (error) {
    if (error instanceof Unreachable) return { unreachable: error.message };
    throw error;
  }
}
