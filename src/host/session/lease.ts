import { remember } from '../../values/remember.ts';
import { onAbort } from '../waiting.ts';
import { Outdated } from './outdated.ts';
import type { ShellSession } from './session.ts';

export interface ShellSource {
  acquire(): Promise<ShellSession>;
  release(session: ShellSession): void;
  ended(): void;
}

export interface Caller {
  /** Asks for its commands to be ended. It may be replaced while they run: see `Lease.watch`. */
  readonly signal: AbortSignal;
  /** Called when its shell turns out to be outdated, before another is taken. */
  beforeNewShell?(): Promise<void> | undefined;
}

/** A shell that is held for as long as calls are open on it. Once they have all ended, the lease is over. */
export class Lease {
  private session: Promise<ShellSession>;
  private held: ShellSession | undefined;
  /** One for each open call. */
  private readonly callers: Caller[] = [];
  private turns = 0;
  /** The calls that an outdated shell has refused. */
  private readonly refused: { turn: number; resume(): void }[] = [];
  private readonly watched = new Map<AbortSignal, () => void>();

  constructor(private readonly source: ShellSource) {
    this.session = this.take();
  }

  get open(): boolean {
    return this.callers.length > 0;
  }

  async use<T>(work: (session: ShellSession) => T | Promise<T>, caller: Caller): Promise<T> {
    this.callers.push(caller);
    const [taking, turn] = [this.session, this.turns++];
    try {
      const session = await taking;
      caller.signal.throwIfAborted();
      this.watch(caller.signal);
      return await work(session);
    } catch (error) {
      if (!(error instanceof Outdated)) throw error;
      if (this.session === taking) this.session = Promise.resolve(caller.beforeNewShell?.()).then(() => this.take());
      await this.inOrder(turn);
      return await this.use(work, caller);
    } finally {
      this.callers.splice(this.callers.indexOf(caller), 1);
      if (this.open) this.interruptIfUnwanted();
      else this.end();
    }
  }

  /** Refused calls learn of it in any order, and must be sent again in the one in which they were made. */
  private inOrder(turn: number): Promise<void> {
    return new Promise((resume) => {
      if (this.refused.push({ turn, resume }) > 1) return;
      setImmediate(() => {
        for (const call of this.refused.splice(0).sort((one, other) => one.turn - other.turn)) call.resume();
      });
    });
  }

  /** Listens to a caller's current signal, which is replaced once its change has begun. */
  watch(signal: AbortSignal): void {
    remember(this.watched, signal, () => onAbort(signal, () => this.interruptIfUnwanted()));
  }

  /** A loop's reads can share the shell with a change, which must not be killed with them. */
  private interruptIfUnwanted(): void {
    const [first] = this.callers;
    if (first && this.callers.every(({ signal }) => signal.aborted)) void this.held?.interrupt(first.signal.reason);
  }

  private end(): void {
    for (const stopListening of this.watched.values()) stopListening();
    this.source.ended();
    this.giveBack();
  }

  private giveBack(): void {
    if (this.held) this.source.release(this.held);
    this.held = undefined;
  }

  /** In place of the shell that is held, if there is one. */
  private async take(): Promise<ShellSession> {
    this.giveBack();
    return (this.held = await this.source.acquire());
  }
}
