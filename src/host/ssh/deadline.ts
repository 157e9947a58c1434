/** A time limit that stands still while the operator is being asked something. */
export class Deadline {
  private timer: NodeJS.Timeout | undefined;
  private seconds = 0;
  private finished = false;

  constructor(private readonly expire: (seconds: number) => void) {}

  restart(seconds: number): void {
    clearTimeout(this.timer);
    if (this.finished) return;
    this.seconds = seconds;
    // If it was the controller that was busy, the host's answer is read before the verdict.
    const timer = setTimeout(() => setImmediate(() => this.timer === timer && this.expire(seconds)), seconds * 1000);
    this.timer = timer;
  }

  finish(): void {
    this.hold();
    this.finished = true;
  }

  /** Waits for an answer, however long it takes. */
  async excusing<T>(waiting: Promise<T>): Promise<T> {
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
