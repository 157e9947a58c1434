import { onAbort } from '../waiting.ts';
import type { Session } from './session.ts';

/** A shell that is held for as long as calls are open on it. Once they have all ended, the lease is over. */
export class Lease {
  private readonly session: Promise<Session>;
  private calls = 0;
  private giveBack = (): void => {};

  constructor(
    acquiring: Promise<Session>,
    /** Ends what the shell is doing. */
    private readonly signal: AbortSignal,
    private readonly owner: { release(session: Session): void; ended(): void },
  ) {
    this.session = acquiring.then((session) => {
      const stopListening = onAbort(signal, () => void session.interrupt(signal.reason));
      this.giveBack = (): void => {
        stopListening();
        owner.release(session);
      };
      return session;
    });
  }

  get open(): boolean {
    return this.calls > 0;
  }

  async use<T>(work: (session: Session) => T | Promise<T>): Promise<T> {
    this.calls++;
    try {
      const session = await this.session;
      this.signal.throwIfAborted();
      return await work(session);
    } finally {
      if (--this.calls === 0) {
        this.owner.ended();
        this.giveBack();
      }
    }
  }
}
