// Reading a whole file on the controller: up to a limit, and so that a pipe with no writer cannot hang the process.
import fs from 'node:fs';
import { Socket } from 'node:net';
import { addAbortSignal, type Readable } from 'node:stream';
import { RunnerError } from '../errors/error.ts';
import { ignoringErrors } from '../errors/ignore.ts';
import { waitFor } from '../waiting/replay.ts';
import { unreadable } from './unreadable.ts';

/** In MiB. docs/playbooks.md lists them. */
export const READ_LIMITS = {
  /** What is parsed: playbooks, variables, inventories, templates and settings. */
  source: 64,
  /** What a lookup makes text of. */
  lookup: 256,
  /** A vault is one text, and Node has none longer. */
  vault: 511,
  /** What a module sends as it is. */
  content: 2047,
} as const;

const STOPPING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** A file as it is on disk, with no vault opened. `subject` names it in errors. */
export function readBytes(path: string, limit: number = READ_LIMITS.source, subject = path): Buffer {
  try {
    const stats = fs.statSync(path);
    if (stats.isFile() && stats.size > 0) {
      checkLength(stats.size, limit, subject);
      return fs.readFileSync(path);
    }
    // Files under /proc have no size, and devices may have no end.
    const block = (): Buffer => killable(() => readToEnd(path, limit, subject));
    if (!stats.isFIFO()) return stats.isFile() ? readToEnd(path, limit, subject) : block();
    const start = async (signal: AbortSignal): Promise<Buffer> => {
      const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
      return readStream(addAbortSignal(signal, new Socket({ fd, writable: false })), limit, subject);
    };
    return waitFor(`pipe ${path}`, start, block);
  } catch (error) {
    throw error instanceof Error && !(error instanceof RunnerError) ? unreadable(subject, error) : error;
  }
}

export async function readStream(stream: Readable, limit: number, subject: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    checkLength((length += chunk.length), limit, subject);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The first bytes of a regular file, a character each. */
export function readStart(path: string, length: number): string {
  const [descriptor, buffer] = [fs.openSync(path, 'r'), Buffer.alloc(length)];
  try {
    return buffer.toString('latin1', 0, fs.readSync(descriptor, buffer));
  } finally {
    fs.closeSync(descriptor);
  }
}

export function isReadable(path: string): boolean {
  return ignoringErrors(() => (fs.accessSync(path, fs.constants.R_OK), true)) ?? false;
}

export function checkLength(bytes: number, limit: number, subject: string): void {
  if (bytes <= limit * 2 ** 20) return;
  throw new RunnerError('file-too-large', `cannot read ${subject}: it is larger than ${limit} MiB`, {
    hint: 'Check that this is the file you meant. To put a large file on a host, give it to "copy" as its "src".',
  });
}

function readToEnd(path: string, limit: number, subject: string): Buffer {
  const [descriptor, buffer] = [fs.openSync(path, 'r'), Buffer.allocUnsafe(64 * 1024)];
  try {
    const chunks: Buffer[] = [];
    for (let length = 0, size; (size = fs.readSync(descriptor, buffer)) > 0;) {
      checkLength((length += size), limit, subject);
      chunks.push(Buffer.from(buffer.subarray(0, size)));
    }
    return Buffer.concat(chunks);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** No listener can run while a read blocks, so for that time these signals end the process, as they do by default. */
function killable<T>(read: () => T): T {
  const held = STOPPING_SIGNALS.map((name) => [name, process.rawListeners(name) as (() => void)[]] as const);
  for (const name of STOPPING_SIGNALS) process.removeAllListeners(name);
  try {
    return read();
  } finally {
    for (const [name, listeners] of held) for (const listener of listeners) process.on(name, listener);
  }
}
