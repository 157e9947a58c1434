import { setMaxListeners } from 'node:events';

export const INTERRUPTED = 99;

/** The first Ctrl-C asks the work to stop cleanly. A second one exits at once. */
export async function withInterrupt(work: (signal: AbortSignal) => Promise<number>): Promise<number> {
  const controller = new AbortController();
  // Every running command listens.
  setMaxListeners(0, controller.signal);
  const interrupt = (): void =>
    controller.signal.aborted ? process.exit(INTERRUPTED) : controller.abort(new Error('interrupted'));
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  for (const name of signals) process.on(name, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of signals) process.off(name, interrupt);
  }
}
