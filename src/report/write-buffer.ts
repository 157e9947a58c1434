const FULL = 64 * 1024;
const FLUSH_DELAY_MS = 20;

/** Gathers small writes into large ones. None waits long, and none is lost when the process exits. */
export class WriteBuffer {
  private pending = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly deliver: (text: string) => void) {
    process.on('exit', this.flush);
  }

  readonly write = (text: string): void => {
    this.pending += text;
    if (this.pending.length >= FULL) this.flush();
    else this.timer ??= setTimeout(this.flush, FLUSH_DELAY_MS).unref();
  };

  readonly flush = (): void => {
    clearTimeout(this.timer);
    const text = this.pending;
    [this.pending, this.timer] = ['', undefined];
    if (text !== '') this.deliver(text);
  };

  close(): void {
    this.flush();
    process.off('exit', this.flush);
  }
}
