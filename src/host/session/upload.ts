import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { RunnerError } from '../../errors/error.ts';
import { encodeUtf8 } from '../../text/stray-bytes.ts';
import type { Upload } from './protocol.ts';

/** Writes exactly `size` bytes, or throws having written fewer: a command never takes a wrong input for a whole one. */
export async function sendUpload({ stream, size }: Upload, input: Writable, signal: AbortSignal): Promise<void> {
  let seen = 0;
  let last: Uint8Array | undefined;
  for await (const piece of stream as AsyncIterable<Uint8Array | string>) {
    signal.throwIfAborted();
    const chunk = typeof piece === 'string' ? encodeUtf8(piece) : piece;
    seen += chunk.length;
    if (seen > size) break;
    if (seen === size) last ??= chunk;
    else if (!input.write(chunk)) await once(input, 'drain', { signal });
  }
  if (seen !== size) {
    const message = `the command's input was to be ${size} bytes, but it was ${seen > size ? 'longer' : seen}`;
    throw new RunnerError('wrong-size', message, { hint: 'Did a file change while it was being sent?' });
  }
  signal.throwIfAborted();
  if (last) input.write(last);
}
