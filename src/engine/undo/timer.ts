// The controller's side of a timer on a host, which undoes the run unless it keeps hearing from us.
import { RunnerError } from '../../errors/error.ts';
import type { Connections } from '../../host/connections.ts';
import type { Host } from '../../host/host.ts';
import type { Target } from '../../host/target.ts';
import { reach, withChanges } from '../../undo/access.ts';
import { firstWay } from '../../undo/machine.ts';
import { runInStore, type Store } from '../../undo/store.ts';

const BEATS_PER_TIMEOUT = 6;

export class HostTimer {
  private next: NodeJS.Timeout | undefined;
  private readonly stopping = new AbortController();

  /** `otherWays` are tried when the way that armed it no longer works. */
  constructor(
    readonly store: Store,
    private readonly target: Target,
    private readonly seconds: number,
    private readonly connections: Connections,
    private readonly otherWays: () => Promise<Target[]>,
  ) {}

  /** `first` is the first entry that it is to undo. */
  async arm(host: Host, first: number): Promise<void> {
    const survivesBoot = (await host.route()).transport === 'local' ? [] : ['boot'];
    const { rc } = await runInStore(host, this.store, ['timer.sh', 'arm', first, this.seconds, ...survivesBoot]);
    if (rc !== 0)
      throw new RunnerError('rollback-unarmed', 'nothing was changed, since the timer of --rollback did not start');
    this.schedule();
  }

  /** The shell that armed it, which may still be open when no new login works. */
  openShell(signal = this.target.signal): Host {
    return this.connections.host(withChanges(this.target, { signal, background: true, keepsLogin: true }));
  }

  /** False if the time has run out. */
  async disarm(host: Host): Promise<boolean> {
    const { rc } = await runInStore(host, this.store, ['timer.sh', 'disarm']);
    this.stop();
    return rc === 0;
  }

  /** Leaves the host to itself. */
  stop(): void {
    clearTimeout(this.next);
    this.stopping.abort(new RunnerError('timeout', 'the timer was stopped'));
  }

  private schedule(): void {
    if (this.stopping.signal.aborted) return;
    // Whatever keeps a beat from arriving, the host decides what follows.
    const beat = (): void =>
      void this.beat()
        .catch(() => {})
        .finally(() => this.schedule());
    this.next = setTimeout(beat, (this.seconds * 1000) / BEATS_PER_TIMEOUT).unref();
  }

  private async beat(): Promise<void> {
    const by = (find: (signal: AbortSignal) => Host | Promise<Host>) => async (): Promise<void> => {
      const late = new AbortController();
      const giveUp = (): void => late.abort(new RunnerError('timeout', 'the host did not answer'));
      const deadline = setTimeout(giveUp, (this.seconds * 1000) / 3).unref();
      try {
        await runInStore(await find(late.signal), this.store, ['timer.sh', 'beat']);
      } finally {
        clearTimeout(deadline);
      }
    };
    const others = (await this.otherWays()).map((target) =>
      by((signal) => reach(withChanges(target, { signal, background: true }), this.store, this.connections)),
    );
    await firstWay([by((signal) => this.openShell(signal)), ...others]);
  }
}
