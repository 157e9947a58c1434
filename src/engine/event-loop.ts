// Tasks that never leave the controller never return to the event loop, which is the only place where Ctrl-C is heard.
import { setImmediate } from 'node:timers/promises';

const LONGEST_STRETCH_MS = 50;

export class EventLoopYield {
  private lastEnded = performance.now();
  private current: Promise<void> | undefined;

  /** A pause to wait for, if one is due. All hosts share it, and so keep their order. */
  due(): Promise<void> | undefined {
    if (performance.now() - this.lastEnded > LONGEST_STRETCH_MS) this.current ??= this.pause();
    return this.current;
  }

  private async pause(): Promise<void> {
    // One `setImmediate` may fire before the event loop has looked for signals, so there are two.
    await setImmediate();
    await setImmediate();
    this.lastEnded = performance.now();
    this.current = undefined;
  }
}
