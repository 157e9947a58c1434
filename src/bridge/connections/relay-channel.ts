// The controller's end of one shell behind a relay.
import { PassThrough, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Unreachable } from '../../host/failure.ts';
import type { Outdated } from '../../host/session/outdated.ts';
import { DRAIN_TIMEOUT_MS, type Channel } from '../../host/transports/transport.ts';
import { atMost } from '../../host/waiting.ts';

/** A writer is held up while this much input waits. */
export const MAX_INPUT = 4 * 2 ** 20;

export class RelayChannel implements Channel {
  readonly input: Writable;
  readonly output = new PassThrough({ highWaterMark: 2 ** 20 });
  readonly errors = new PassThrough();
  readonly ended: Promise<Unreachable | Outdated | undefined>;
  /** For standard output and standard error, the number of the next piece to fetch. */
  readonly wanted = [0, 0];
  /** When the host last said that the shell runs. */
  confirmedAt = performance.now();
  /** No request is under way, and the one that waits to be sent could go to another shell. */
  isBetweenRequests = false;
  isDropped = false;
  private isAwaited = true;
  private isInputOver = false;
  private readonly unsent: Buffer[] = [];
  private sentCount = 0;
  private acceptMore: (() => void) | undefined;
  private resolveEnded!: (cause: Unreachable | Outdated | undefined) => void;

  /** `wake` tells the relay that there is work. */
  constructor(
    readonly number: number,
    private readonly wake: () => void,
  ) {
    this.ended = new Promise((resolve) => (this.resolveEnded = resolve));
    this.input = new Writable({
      write: (chunk: Buffer, _, accepted) => {
        if (chunk.length > 0) this.unsent.push(chunk);
        if (this.unsentSize < MAX_INPUT) accepted();
        else this.acceptMore = accepted;
        wake();
      },
      final: (accepted) => {
        this.isInputOver = this.isAwaited = true;
        this.isBetweenRequests = false;
        // An empty piece is the end.
        this.unsent.push(Buffer.alloc(0));
        accepted();
        wake();
      },
    }).on('error', () => {});
    this.output.on('drain', wake);
  }

  get unsentSize(): number {
    return this.unsent.reduce((size, { length }) => size + length, 0);
  }

  get hasInput(): boolean {
    return this.unsent.length > 0;
  }

  get wantsOutput(): boolean {
    return this.isAwaited && !this.output.writableNeedDrain;
  }

  expectOutput(isAwaited: boolean): void {
    this.isAwaited = isAwaited || this.isInputOver;
    if (!isAwaited) this.isBetweenRequests = true;
  }

  takeInput(): { readonly number: number; readonly bytes: Buffer } {
    const beforeEnd = this.unsent.length - (this.isInputOver ? 1 : 0);
    const bytes = Buffer.concat(this.unsent.splice(0, Math.max(beforeEnd, 1)));
    const { acceptMore } = this;
    [this.acceptMore, this.isBetweenRequests] = [undefined, false];
    acceptMore?.();
    return { number: this.sentCount++, bytes };
  }

  /** The shell has gone. Its last output is read before anyone hears of that. */
  end(cause?: Unreachable | Outdated): void {
    this.input.destroy();
    const read = [this.output, this.errors].map((stream) => finished(stream.end()));
    void atMost(DRAIN_TIMEOUT_MS, Promise.allSettled(read)).then(() => this.resolveEnded(cause));
  }

  destroy(): void {
    this.isDropped = true;
    for (const stream of [this.input, this.output, this.errors]) stream.destroy();
    this.resolveEnded(undefined);
    this.wake();
  }
}
