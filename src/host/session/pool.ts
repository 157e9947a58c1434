import { randomBytes } from 'node:crypto';
import { remember } from '../../values/remember.ts';
import { Unreachable } from '../failure.ts';
import { atMost, onAbort } from '../waiting.ts';
import { Lease, type ShellSource } from './lease.ts';
import type { Shell } from './login.ts';
import { Outdated } from './outdated.ts';
import type { ScratchPlan } from './protocol.ts';
import { SHUTDOWN_TIMEOUT_MS, ShellSession, type SessionOwner } from './session.ts';
import type { SudoLimit } from './sudo-limit.ts';

export interface PoolOptions {
  readonly maxShells: number;
  readonly scratchParent: string;
  readonly makesScratchParent: boolean;
  /** Only for the shells of sudo. */
  readonly sudoLimit?: SudoLimit | undefined;
  logIn(scratch: ScratchPlan, signal: AbortSignal): Promise<Shell>;
  /** Whether a shell can be had without connecting anew. */
  isConnected(): boolean;
}

interface Waiter {
  resolve(session: ShellSession): void;
  reject(error: unknown): void;
}

/**
 * The shells of one account on one host. There is one, until two tasks want it at the same moment: one in the
 * background, or several hosts' tasks delegated here. They share a scratch folder.
 */
export class ShellPool implements SessionOwner {
  private readonly sessions = new Set<ShellSession>();
  private readonly idle: ShellSession[] = [];
  private readonly leases = new Map<object, Lease>();
  private readonly waiters = new Set<Waiter>();
  /** Shells that tasks hold in the background. They do not count towards the limit. */
  private readonly background = new Set<ShellSession>();
  private readonly closed = new AbortController();
  /** The scratch folders that may still exist. */
  private readonly folders = new Set<string>();
  private scratchName = '';
  /** An outdated shell has left the scratch folder to the next, since a task may already know its name. */
  private isScratchHandedOn = false;
  private limit: number;
  private growing: Promise<void> | undefined;

  constructor(private readonly options: PoolOptions) {
    this.limit = options.maxShells;
  }

  /** A shell for the callers with this key alone. Their calls that overlap share the shell. `signal` gives up the wait for one. */
  lease(shellKey: object, signal: AbortSignal, background = false): Lease {
    return remember(this.leases, shellKey, () => {
      const lender: ShellSource = {
        acquire: () => this.acquire(signal, background),
        release: (session) => this.release(session),
        ended: () => this.leases.delete(shellKey),
      };
      return new Lease(lender);
    });
  }

  private acquire(signal: AbortSignal, background: boolean): Promise<ShellSession> {
    const ready = this.takeIdle();
    const taken = ready ? Promise.resolve(ready) : this.wait(signal);
    if (!background) return taken;
    return taken.then((session) => {
      this.background.add(session);
      this.grow();
      return session;
    });
  }

  private release(session: ShellSession): void {
    this.background.delete(session);
    const [waiter] = this.waiters;
    if (!session.usable) this.grow();
    else if (waiter) waiter.resolve(session);
    else this.idle.push(session);
  }

  get hasShell(): boolean {
    return [...this.sessions].some(({ usable }) => usable);
  }

  get isIdle(): boolean {
    return this.leases.size === 0;
  }

  get sudoLimit(): SudoLimit | undefined {
    return this.options.sudoLimit;
  }

  async runInOtherShell(code: () => string | undefined): Promise<void> {
    // On a new connection the host may have started afresh, and given the processes' numbers to others.
    if (!this.options.isConnected()) throw new Unreachable('the connection was lost');
    const session = this.takeIdle() ?? (await this.open());
    try {
      const text = code();
      if (text !== undefined) await session.send({ kind: 'query', code: text, env: {} });
    } catch (error) {
      // The caller's own request has been sent, and must not pass for one that can be sent again.
      throw error instanceof Outdated ? new Unreachable('the connection was lost') : error;
    } finally {
      this.release(session);
    }
  }

  async close(): Promise<void> {
    const reason = new Unreachable('the connection was closed');
    for (const waiter of this.waiters) waiter.reject(reason);
    // Busy shells go first, as it takes another to end their commands.
    const busy = [...this.sessions].filter((session) => !this.idle.includes(session));
    const tidy = await Promise.all(busy.map((session) => session.close()));
    // Only a shell can remove what a killed one left. One that is just logging in has made its folder already.
    if (this.options.isConnected()) {
      const orphaned = this.folders.size > 0 && !tidy.includes(true) && !this.idle.some(({ usable }) => usable);
      await atMost(SHUTDOWN_TIMEOUT_MS, this.growing ?? (orphaned ? this.open() : Promise.resolve()));
    }
    this.closed.abort(reason);
    await Promise.all([...this.sessions].map((session) => session.close()));
  }

  private takeIdle(): ShellSession | undefined {
    let session = this.idle.pop();
    while (session && !session.usable) session = this.idle.pop();
    return session;
  }

  private wait(signal: AbortSignal): Promise<ShellSession> {
    return new Promise((resolve, reject) => {
      this.closed.signal.throwIfAborted();
      signal.throwIfAborted();
      const leaving =
        <T>(settle: (value: T) => void) =>
        (value: T): void => {
          this.waiters.delete(waiter);
          stopListening();
          settle(value);
        };
      const waiter: Waiter = { resolve: leaving(resolve), reject: leaving(reject) };
      const stopListening = onAbort(signal, () => waiter.reject(signal.reason));
      this.waiters.add(waiter);
      this.grow();
    });
  }

  /** Opens one shell at a time, so a queue of short commands is served before many have opened. */
  private grow(): void {
    const serving = (): number => [...this.sessions].filter((one) => one.usable && !this.background.has(one)).length;
    if (this.growing || this.waiters.size === 0 || serving() >= this.limit) return;
    this.growing = this.open().then(
      (session) => {
        this.growing = undefined;
        this.release(session);
        this.grow();
      },
      (error: unknown) => {
        this.growing = undefined;
        if (serving() > 0) this.limit = serving();
        else for (const waiter of this.waiters) waiter.reject(error);
      },
    );
  }

  private async open(): Promise<ShellSession> {
    // A lost shell may yet wake up and remove its folder, so a fresh start takes a fresh name.
    const fresh = this.sessions.size === 0 && !this.isScratchHandedOn;
    if (fresh) this.scratchName = `runner-${randomBytes(8).toString('hex')}`;
    const stale = fresh ? [...this.folders] : [];
    const { scratchParent: parent, makesScratchParent: makesParent } = this.options;
    const plan = { name: this.scratchName, parent, makesParent, stale };
    const session = new ShellSession(await this.options.logIn(plan, this.closed.signal), this);
    for (const folder of stale) this.folders.delete(folder);
    this.folders.add(session.account.scratch);
    this.sessions.add(session);
    this.isScratchHandedOn = false;
    void session.ended.then(() => {
      this.sessions.delete(session);
      this.isScratchHandedOn = session.outdated && this.sessions.size === 0;
    });
    return session;
  }
}
