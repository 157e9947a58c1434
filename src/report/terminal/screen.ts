import { RunnerError } from '../../errors/error.ts';
import { WriteBuffer } from '../write-buffer.ts';
import { outputLost, print } from './print.ts';

/** Where a listener's text goes. */
export interface Screen {
  out(text: string): void;
  error(text: string): void;
}

/** Standard output and error, kept in order. Neither a full disk nor a reader that goes away may stop a run half way. */
export class StandardStreams implements Screen {
  /** Why some output was not written. A reader that wanted no more, as `head` does, has lost nothing. */
  loss: RunnerError | undefined;
  private isBroken = false;
  private readonly buffer = new WriteBuffer((text) => this.deliver(text));

  constructor() {
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      this.isBroken = true;
      if (error.code !== 'EPIPE') this.loss ??= outputLost(error);
    });
  }

  out(text: string): void {
    this.buffer.write(text);
  }

  error(text: string): void {
    this.flush();
    process.stderr.write(text);
  }

  flush(): void {
    this.buffer.flush();
  }

  /** Makes writes to a pipe wait for its reader, since an exiting process drops what is queued. Node has no public way. */
  block(): void {
    const stream = process.stdout as { _handle?: { setBlocking?(on: boolean): void } };
    stream._handle?.setBlocking?.(true);
  }

  /** Waits until a slow reader has taken everything. */
  async close(): Promise<void> {
    this.buffer.close();
    if (process.stdout.writableLength > 0) await new Promise((resolve) => process.stdout.write('', resolve));
  }

  private deliver(text: string): void {
    try {
      if (!this.isBroken) print(text);
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      [this.isBroken, this.loss] = [true, error];
    }
  }
}
