// Pipes that synchronous code can use. Node's own can be read only through the event loop.
import { closeSync, constants, openSync, readSync } from 'node:fs';

/** Both ends of a named pipe. */
export function pipeAt(path: string, readFlags: number): { reading: number; writing: number } {
  // Opening one end of a named pipe blocks until the other is open, so it is first opened for both.
  const bothEnds = openSync(path, constants.O_RDWR);
  const ends = { reading: openSync(path, constants.O_RDONLY | readFlags), writing: openSync(path, 'w') };
  closeSync(bothEnds);
  return ends;
}

const buffer = Buffer.allocUnsafe(64 * 1024);

/** Some of what is in a pipe that was opened with `O_NONBLOCK`. Empty if it has no writer, and undefined if it is silent. */
export function readWaiting(descriptor: number): Buffer | undefined {
  try {
    return Buffer.from(buffer.subarray(0, readSync(descriptor, buffer)));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    return undefined;
  }
}
