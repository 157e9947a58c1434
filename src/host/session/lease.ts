import { onAbort } from '../waiting.ts';
import { Outdated } from './outdated.ts';
import type { Session } from './session.ts';

export interface Lender {
  acquire(): Promise<Session>;
  release(session: Session): void;
  ended(): void;
}

/** A shell that is held for as long as calls are open on it. Once they have all ended, the lease is over. */
export class Lease {
  private session: Promise<Session>;
  private calls = 0;
  private giveBack: (() => void) | undefined;

  constructor(
    private readonly lender: Lender,
    /** Ends what the shell is doing. */
    private readonly signal: AbortSignal,
  ) {
    this.session = this.take();
  }

  get open(): boolean {
    return this.calls > 0;
  }

  async use<T>(work: (session: Session) => T | Promise<T>): Promise<T> {
    this.calls++;
    const held = this.session;
    try {
      const session = await held;
      this.signal.throwIfAborted();
      return await work(session);
    } catch (error) {
      if (!(error instanceof Outdated)) throw error;
      if (this.session === held) this.session = this.take();
      return await this.use(work);
    } finally {
      if (--this.calls === 0) {
        this.lender.ended();
        this.giveBack?.();
      }
    }
  }

  /** In place of the shell that is held, if there is one. */
  private async take(): Promise<Session> {
    this.giveBack?.();
    this.giveBack = undefined;
    const session = await this.lender.acquire();
    const stopListening = onAbort(this.signal, () => void session.interrupt(this.signal.reason));
    this.giveBack = (): void => {
      stopListening();
      this.lender.release(session);
    };
    return session;
  }
}
