import type { Prompter } from '../config/prompter.ts';
import { remember } from '../values/remember.ts';
import { startsOnTerminal } from './become.ts';
import { Unreachable } from './failure.ts';
import type { ShellOptions } from './options.ts';
import { logIn } from './session/login.ts';
import { ShellPool } from './session/pool.ts';
import type { SudoLimit } from './session/sudo-limit.ts';
import type { Attempt, Link, Transport } from './transports/transport.ts';

/** One host, reached one way: its link, opened again whenever it is found lost, and the shells on it. */
export class Connection {
  private readonly pools = new Map<string, ShellPool>();
  private readonly sudoLimit: SudoLimit = { isKnown: false, isSuspected: false };
  private retired = false;
  private closed = new AbortController();
  private link: Link | undefined;
  private connecting: Promise<Link> | undefined;

  constructor(
    readonly transport: Transport,
    private readonly prompter: Prompter,
    private readonly becomesSameUser = false,
  ) {}

  pool(options: ShellOptions): ShellPool {
    if (this.retired) throw new Unreachable('the connection was closed');
    return remember(this.pools, JSON.stringify(options), () => this.makePool(options));
  }

  hasShell(options: ShellOptions): boolean {
    return this.link?.alive === true && this.pools.get(JSON.stringify(options))?.hasShell === true;
  }

  /** The next task connects again, unless the connection is closed `forGood`. */
  async close({ forGood = false } = {}): Promise<void> {
    this.retired ||= forGood;
    const pools = [...this.pools.values()];
    this.pools.clear();
    await Promise.all(pools.map((pool) => pool.close()));
    // Another task may have come to the host meanwhile.
    if (this.pools.size > 0) return this.close();
    this.closed.abort(new Unreachable('the connection was closed'));
    this.closed = new AbortController();
    const { link } = this;
    this.link = this.connecting = undefined;
    await link?.close();
  }

  closeShellsOf(user: string): Promise<void> {
    return this.closePools((other) => other === user);
  }

  /** Closes the shells of `become` that no task is using, apart from root's and this user's. */
  closeIdleShells(keptUser: string | undefined): Promise<void> {
    return this.closePools((user, pool) => user !== keptUser && user !== 'root' && pool.isIdle);
  }

  private async closePools(isChosen: (becomeUser: string, pool: ShellPool) => boolean): Promise<void> {
    const theirs = [...this.pools].filter(([key, pool]) => {
      const { become } = JSON.parse(key) as ShellOptions;
      return become !== undefined && isChosen(become.user, pool);
    });
    for (const [key] of theirs) this.pools.delete(key);
    await Promise.all(theirs.map(([, pool]) => pool.close()));
  }

  private makePool({
    become,
    executable,
    scratchParent,
    makesScratchParent,
    specialFilesystems,
    timeoutSeconds,
  }: ShellOptions): ShellPool {
    let terminal = become !== undefined && startsOnTerminal(become);
    return new ShellPool({
      maxShells: this.transport.maxShells,
      scratchParent,
      makesScratchParent,
      sudoLimit: become?.method === 'sudo' ? this.sudoLimit : undefined,
      isConnected: () => this.link?.alive ?? false,
      logIn: async (scratch, signal) => {
        const link = await this.connect();
        const isUserAlready = become !== undefined && become.user === link.user && !this.becomesSameUser;
        const shell = await logIn(link, {
          become,
          isUserAlready,
          executable,
          specialFilesystems,
          terminal: terminal && !isUserAlready,
          scratch,
          timeoutSeconds,
          signal,
        });
        terminal = shell.terminal;
        return shell;
      },
    });
  }

  private connect(): Promise<Link> {
    if (this.link?.alive) return Promise.resolve(this.link);
    void this.link?.close();
    this.link = undefined;
    return (this.connecting ??= this.establish(this.closed.signal));
  }

  private async establish(signal: AbortSignal): Promise<Link> {
    const attempt: Attempt = {
      signal,
      interactive: this.prompter.interactive,
      ask: (question, options) => this.prompter.ask(question, { ...options, signal }),
    };
    try {
      const link = await this.transport.connect(attempt);
      if (signal.aborted) await link.close();
      signal.throwIfAborted();
      return (this.link = link);
    } finally {
      if (!signal.aborted) this.connecting = undefined;
    }
  }
}
