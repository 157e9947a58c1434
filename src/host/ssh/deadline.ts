/** A timeout that is paused while the operator answers a prompt. */
export class Deadline {
  private timer: NodeJS.Timeout | undefined;
  private seconds = 0;
  private finished = false;

  constructor(private readonly expire: (seconds: number) => void) {}

  restart(seconds: number): void {
    clearTimeout(this.timer);
    if (this.finished) return;
    this.seconds = seconds;
    // The timer may have fired only because the controller was busy, so waiting input is read before the deadline expires.
    const timer = setTimeout(() => setImmediate(() => this.timer === timer && this.expire(seconds)), seconds * 1000);
    this.timer = timer;
  }

  finish(): void {
    this.hold();
    this.finished = true;
  }

  /** Awaits the promise with the timeout paused, and then starts the timeout again. */
  async pauseFor<T>(waiting: Promise<T>): Promise<T> {
    this.hold();
    try {
      return await waiting;
    } finally {
      this.restart(this.seconds);
    }
  }

  private hold(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
