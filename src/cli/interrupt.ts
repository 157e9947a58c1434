import { setMaxListeners } from 'node:events';

export const INTERRUPTED = 99;
export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** One Ctrl-C can arrive twice, as when `npx` or `timeout` passes on what its whole group was sent. */
const ECHO_MS = 100;

/**
 * The first Ctrl-C or SIGTERM fires `signal`, the second fires `killSignal` too, and the third exits at once. SIGQUIT
 * counts as two. SIGHUP never counts as more than the first, since a terminal that closes may send several.
 */
export async function withInterrupt(
  work: (signal: AbortSignal, killSignal: AbortSignal) => Promise<number>,
): Promise<number> {
  const [stop, kill] = [new AbortController(), new AbortController()];
  // Every running command adds a listener, so Node's limit on listeners is lifted.
  setMaxListeners(0, stop.signal, kill.signal);
  const reason = new Error('interrupted');
  let lastCounted = -Infinity;
  const interrupt = (name: NodeJS.Signals): void => {
    const isEcho = name !== 'SIGQUIT' && performance.now() - lastCounted < ECHO_MS;
    if (isEcho || (name === 'SIGHUP' && stop.signal.aborted)) return;
    if (kill.signal.aborted) process.exit(INTERRUPTED);
    const kills = stop.signal.aborted || name === 'SIGQUIT';
    stop.abort(reason);
    if (kills) kill.abort(reason);
    lastCounted = performance.now();
  };

  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return await work(stop.signal, kill.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}
