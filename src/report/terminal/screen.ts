import { Batch } from '../batch.ts';

/** Where a listener's text goes. */
export interface Screen {
  out(text: string): void;
  error(text: string): void;
}

/** Standard output and error, kept in order. A reader that goes away, as `head` does, must not stop a run half way. */
export class StandardStreams implements Screen {
  private readonly toOutput = writerOf(process.stdout);
  private readonly toError = writerOf(process.stderr);
  private readonly batch = new Batch(this.toOutput);

  out(text: string): void {
    this.batch.write(text);
  }

  error(text: string): void {
    this.flush();
    this.toError(text);
  }

  flush(): void {
    this.batch.flush();
  }

  /** Waits until a slow reader has taken everything. */
  async close(): Promise<void> {
    this.batch.close();
    if (process.stdout.writableLength > 0) await new Promise((resolve) => process.stdout.write('', resolve));
  }
}

function writerOf(stream: NodeJS.WriteStream): (text: string) => void {
  let broken = false;
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (!broken && stream === process.stdout && error.code !== 'EPIPE') {
      process.stderr.write(`warning[output-lost]: cannot write the output: ${error.message}\n`);
    }
    broken = true;
  });
  return (text) => {
    if (!broken) stream.write(text);
  };
}
