import { remember } from '../values/remember.ts';

// A signal's own list of listeners is searched from end to end for each one that is added, and a thousand hosts share one.
const abortListeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `listener` if the signal aborts, until the returned function is called. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = remember(abortListeners, signal, () => listenTo(signal));
  if (signal.aborted) listener();
  else listeners.add(listener);
  return () => void listeners.delete(listener);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const listeners = new Set<() => void>();
  signal.addEventListener('abort', () => listeners.forEach((listener) => listener()), { once: true });
  return listeners;
}

/** Waits for `work` to settle either way, but no longer than `ms`. */
export function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(done, ms);
    work.then(done, done);
  });
}

/** Waits for `work`, but rejects as soon as the signal aborts. The work goes on. */
export function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(stopListening);
  });
}
