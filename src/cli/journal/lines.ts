import { closeSync, openSync, readSync } from 'node:fs';

/** A file's whole lines, read as they are asked for. */
export function* linesOf(path: string): Generator<string> {
  const descriptor = openSync(path, 'r');
  try {
    let begun: Buffer[] = [];
    for (;;) {
      const buffer = Buffer.allocUnsafe(64 * 1024);
      let rest = buffer.subarray(0, readSync(descriptor, buffer));
      if (rest.length === 0) return;
      for (let end = rest.indexOf('\n'); end !== -1; end = rest.indexOf('\n')) {
        yield Buffer.concat([...begun, rest.subarray(0, end)]).toString();
        [begun, rest] = [[], rest.subarray(end + 1)];
      }
      begun.push(rest);
    }
  } finally {
    closeSync(descriptor);
  }
}
