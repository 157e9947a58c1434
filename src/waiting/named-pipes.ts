import { closeSync, constants, openSync } from 'node:fs';

/** Both ends of a named pipe. Node's own pipes can be used only through the event loop. */
export function pipeAt(path: string, readFlags: number): { reading: number; writing: number } {
  // Opening one end of a named pipe blocks until the other is open, so it is first opened for both.
  const bothEnds = openSync(path, constants.O_RDWR);
  const ends = { reading: openSync(path, constants.O_RDONLY | readFlags), writing: openSync(path, 'w') };
  closeSync(bothEnds);
  return ends;
}
