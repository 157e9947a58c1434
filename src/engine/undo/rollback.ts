// `--rollback`: puts back a host that has failed, and one that no longer lets us in.
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerError } from '../../errors/error.ts';
import type { Connections } from '../../host/connections.ts';
import type { Host } from '../../host/host.ts';
import type { Target } from '../../host/target.ts';
import { reach } from '../../undo/access.ts';
import { isObstacle, type Finding } from '../../undo/findings.ts';
import { firstWay, forgetMachine, undoMachine, type Reach } from '../../undo/machine.ts';
import { runInStore, type Store } from '../../undo/store.ts';
import { remember } from '../../values/remember.ts';
import type { Batch } from '../batch.ts';
import type { Run } from '../run-state.ts';
import { reportLockOut, reportRollback, type Rolled } from './events.ts';
import type { Machine, UndoRecorder } from './recorder.ts';
import { HostTimer } from './timer.ts';
import { intendedWay, takenWays } from './ways.ts';

/** Few, since a host may ban an address after five failed logins. */
const PAUSES_BEFORE_LOCKOUT = [0, 3];
const PAUSES_AFTER_TIMER = [3, 7, 20, 60];
const SSHD_BROKEN = 3;

interface Guarded {
  /** The first entry since the machine was last confirmed. */
  readonly first: number;
  readonly timers: HostTimer[];
  arming: Promise<void>;
}

export class Rollback {
  /** They take no further part in the run. */
  readonly rolledBack = new Set<string>();
  private readonly guarded = new Map<Machine, Guarded>();
  /** Those that have been through the last play. */
  private readonly finished = new Set<string>();
  private playId = 0;

  constructor(
    private readonly recorder: UndoRecorder,
    private readonly connections: Connections,
    private readonly seconds: number,
  ) {}

  /** Sees to it that a timer covers the entry. Root's covers all users, and others' would keep their accounts busy. */
  beforeChange(machine: Machine, store: Store, host: Host, first: number): Promise<void> {
    const guarded = remember(this.guarded, machine, () => ({ first, timers: [], arming: Promise.resolve() }));
    const { timers } = guarded;
    const arm = async (): Promise<void> => {
      if (timers.some((one) => one.store.uid === 0 || one.store === store)) return;
      const others = async (): Promise<Target[]> => [
        ...new Set([...this.taken(machine), ...(await this.waysIn(machine))]),
      ];
      const timer = new HostTimer(store, machine.targets.get(host.name)!, this.seconds, this.connections, others);
      await timer.arm(host, guarded.first);
      if (store.uid === 0) for (const other of timers.splice(0)) await other.disarm(other.openShell());
      timers.push(timer);
    };
    return (guarded.arming = guarded.arming.then(arm, arm));
  }

  /** In the last play the way in is tried after each batch, so that a lock-out ends a rolling update. */
  async afterBatch(batch: Batch, isLastPlay: boolean): Promise<void> {
    this.playId = batch.id;
    if (isLastPlay) for (const host of batch.hosts) this.finished.add(host);
    await this.settle(batch.run, (host) => batch.run.dropped.has(host));
  }

  /** A run that was cut short is undone wherever it had not finished. */
  async end(run: Run, isCutShort: boolean): Promise<void> {
    const unfinished = new Set(this.recorder.record.hosts.filter((host) => !this.finished.has(host)));
    for (const host of unfinished) this.finished.add(host);
    try {
      await this.settle(run, (host) => run.dropped.has(host) || (isCutShort && unfinished.has(host)));
    } catch (error) {
      if (!run.options.killSignal.aborted) throw error;
      const text = `The hosts that are not confirmed undo the run by themselves within ${this.seconds} s.`;
      run.emit({ type: 'notice', text, verbosity: 0 });
    } finally {
      for (const { timers } of this.guarded.values()) for (const timer of timers) timer.stop();
    }
  }

  private async settle(run: Run, hasFailed: (host: string) => boolean): Promise<void> {
    const failed = new Set(this.recorder.record.hosts.filter((host) => hasFailed(host) && !this.rolledBack.has(host)));
    const lockOuts = new Map<string, RunnerError>();
    const rolled = new Map<string, Rolled>(Array.from(failed, (host) => [host, { findings: [] }]));
    const settleMachine = async (machine: Machine): Promise<void> => {
      const hosts = [...machine.targets.keys()].filter((host) => !this.rolledBack.has(host));
      const good = hosts.filter((host) => !failed.has(host));
      const isDue = this.guarded.has(machine) && good.every((host) => this.finished.has(host));
      const putBack = async (some: readonly string[]): Promise<void> => {
        const { findings, problem, byTimer } = await this.putBack(run, machine, some, some.length === hosts.length);
        for (const host of byTimer ? hosts : some) {
          const own = findings.filter((one) => one.host === host || one.host === '');
          rolled.set(host, { findings: [...(rolled.get(host)?.findings ?? []), ...own], problem, byTimer });
        }
      };
      if (good.length < hosts.length) await putBack(hosts.filter((host) => failed.has(host)));
      const lockOut =
        isDue && this.guarded.has(machine) ? await run.forks(() => this.confirm(run, machine)) : undefined;
      if (!lockOut) return;
      for (const host of good) lockOuts.set(host, lockOut);
      await putBack(hosts);
    };
    await Promise.all([...this.recorder.machines].map(settleMachine));

    for (const [host, { findings, problem }] of rolled) {
      this.rolledBack.add(host);
      if (!problem && !findings.some(isObstacle)) this.recorder.note({ undone: host });
      if (run.dropped.has(host) || run.options.signal.aborted) continue;
      run.dropped.set(host, 'failed');
      run.count(host, 'failed');
    }
    if (rolled.size === 0) return;
    reportLockOut(run, this.playId, lockOuts);
    reportRollback(run, this.playId, rolled, this.recorder.record);
  }

  /** Logs in anew and stops the timers. Gives the reason if that cannot be done. */
  private async confirm(run: Run, machine: Machine): Promise<RunnerError | undefined> {
    const { timers } = this.guarded.get(machine)!;
    const ways = await this.waysIn(machine);
    const work = async (connections: Connections): Promise<RunnerError | undefined> => {
      const find = reachBy(ways, connections, async (host, store, way) => {
        const { rc } = await runInStore(host, store, ['timer.sh', 'verify']);
        if (rc === SSHD_BROKEN) throw new RunnerError('locked-out', 'sshd would not start with its new configuration');
        await this.recorder.noteAccess(run, way, machine);
      });
      const hosts = await Promise.all(timers.map(({ store }) => find(store)));
      const inTime = await Promise.all(timers.map((timer, index) => timer.disarm(hosts[index]!)));
      if (inTime.includes(false)) return new RunnerError('locked-out', `the host heard nothing for ${this.seconds} s`);
      this.guarded.delete(machine);
      return undefined;
    };
    return this.anew(run, PAUSES_BEFORE_LOCKOUT, work).catch(asProblem);
  }

  /** `isWhole` means that nothing else of the run stays on the machine. */
  private async putBack(run: Run, machine: Machine, hosts: readonly string[], isWhole: boolean): Promise<Rolled> {
    const { stores } = this.recorder.record.machines.get(machine.number)!;
    const timers = this.guarded.get(machine)?.timers ?? [];
    const undo = async (find: Reach, some: readonly string[]): Promise<Finding[]> => {
      const findings = await undoMachine(stores, find, some, 'roll_back');
      if (some.length > 0) return findings;
      for (const timer of timers) await timer.disarm(await find(timer.store));
      this.guarded.delete(machine);
      if (!findings.some(isObstacle)) await forgetMachine(stores, find);
      return findings;
    };
    const probe = (host: Host, store: Store): Promise<unknown> => runInStore(host, store, ['timer.sh', 'beat']);
    // The way from before the run is the one that an undo brings back.
    const ways = [...new Set([...this.taken(machine).reverse(), ...(await this.waysIn(machine))])];
    const byOpenShell: Reach = async (store) =>
      timers.find((timer) => timer.store === store)?.openShell() ?? reachBy(ways, this.connections, probe)(store);
    const some = isWhole ? [] : hosts;
    const atOnce = await firstWay([
      () => run.changeLimit(undo, byOpenShell, some),
      () => this.anew(run, [0], (connections) => undo(reachBy(ways, connections, probe), some)),
    ]).catch(asProblem);
    if (!(atOnce instanceof RunnerError)) return { findings: atOnce };
    if (timers.length === 0) return { findings: [], problem: atOnce };

    for (const timer of timers) timer.stop();
    this.guarded.delete(machine);
    const text = `${hosts.join(', ')} cannot be reached, and will undo the run by itself within ${this.seconds} s.`;
    run.emit({ type: 'notice', text, verbosity: 0 });
    await sleep(this.seconds * 1000, undefined, { signal: run.options.killSignal });
    const later = await this.anew(run, PAUSES_AFTER_TIMER, (connections) =>
      undo(reachBy(ways, connections, probe), []),
    ).catch(asProblem);
    return later instanceof RunnerError
      ? { findings: [], problem: later, byTimer: true }
      : { findings: later, byTimer: true };
  }

  /** Tries the work on new connections, after each of these pauses in seconds. */
  private async anew<T>(
    run: Run,
    pauses: readonly number[],
    work: (connections: Connections) => Promise<T>,
  ): Promise<T> {
    const attempt = (pause: number) => async (): Promise<T> => {
      await sleep(pause * 1000, undefined, { signal: run.options.killSignal });
      const connections = this.connections.anew();
      return work(connections).finally(() => connections.close());
    };
    return firstWay(pauses.map(attempt));
  }

  private taken(machine: Machine): Target[] {
    return takenWays(this.recorder, machine);
  }

  private async waysIn(machine: Machine): Promise<Target[]> {
    const taken = this.taken(machine);
    const intended = await intendedWay(taken[0]!);
    return intended ? [intended] : taken;
  }
}

/** `accept` throws if the way has led to the wrong place. Ways that come to the same are tried once. */
function reachBy(
  ways: readonly Target[],
  connections: Connections,
  accept: (host: Host, store: Store, way: Target) => Promise<unknown>,
): Reach {
  return async (store) => {
    const distinct = new Map<string, Target>();
    for (const way of ways) remember(distinct, await way.rendering(() => connections.loginOf(way)), () => way);
    const attempt = (way: Target) => async (): Promise<Host> => {
      const host = await reach(way, store, connections);
      await accept(host, store, way);
      return host;
    };
    return firstWay(Array.from(distinct.values(), attempt));
  };
}

function asProblem(error: unknown): RunnerError {
  if (error instanceof RunnerError) return error;
  throw error;
}
