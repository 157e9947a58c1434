import { setTimeout as sleep } from 'node:timers/promises';
import { isUnreachable, type Host, type Output, type Script } from 'playbook-runner';

export class Stopwatch {
  readonly #started = performance.now();

  constructor(private readonly signal: AbortSignal) {}

  get seconds(): number {
    return (performance.now() - this.#started) / 1000;
  }

  /** Whole seconds, for a result's `elapsed`. */
  get elapsed(): number {
    return Math.floor(this.seconds);
  }

  async pause(seconds: number): Promise<void> {
    if (seconds > 0) await sleep(seconds * 1000, undefined, { signal: this.signal });
  }

  /** Tries at least once, until `attempt` gives something or the stopwatch reaches `deadline`. */
  async until<T>(
    deadline: number,
    interval: number,
    attempt: (secondsLeft: number) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    for (;;) {
      const found = await attempt(Math.max(1, Math.ceil(deadline - this.seconds)));
      if (found !== undefined) return found;
      await this.pause(Math.min(Math.max(interval, 0.1), deadline - this.seconds));
      if (this.seconds >= deadline) return undefined;
    }
  }
}

const TIMED_OUT = 'no answer in time';

/** A command's output, or why the host gave none within so many seconds. The next attempt then connects afresh. */
export async function tryHost(host: Host, command: Script, seconds: number): Promise<Output | string> {
  const timer = new AbortController();
  const timeout = sleep(seconds * 1000, TIMED_OUT, { signal: timer.signal });
  const answer = host.run(command, { ok: 'any' }).catch((error: unknown) => {
    if (isUnreachable(error)) return error.message;
    throw error;
  });
  const outcome = await Promise.race([answer, timeout]).finally(() => timer.abort());
  if (typeof outcome === 'string') await host.disconnect();
  return outcome;
}

/** Tries commands on a host that may be down. */
export class HostProbe {
  /** Why the last try failed. */
  lastError = '';

  constructor(
    private readonly host: Host,
    private attemptSeconds: number,
  ) {}

  /** The output, if the command succeeded. */
  async attempt(command: Script, secondsLeft: number): Promise<Output | undefined> {
    const outcome = await tryHost(this.host, command, Math.min(Math.max(this.attemptSeconds, 1), secondsLeft));
    if (typeof outcome !== 'string' && outcome.rc === 0) return outcome;
    // The limit covers the login and the command too, which may simply be slow.
    if (outcome === TIMED_OUT) this.attemptSeconds *= 1.5;
    this.lastError = typeof outcome === 'string' ? outcome : outcome.stderr.trim() || `exit code ${outcome.rc}`;
    return undefined;
  }
}
