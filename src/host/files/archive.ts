// The tar stream that carries a tree. The tar library takes names as text and marks those beyond ASCII as UTF-8, which
// hosts then convert to their locale; GNU's long-name entries carry any bytes, and every tar reads them.
import { createReadStream, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { RunnerError } from '../../errors/error.ts';
import { encodeUtf8 } from '../../text/stray-bytes.ts';
import type { LocalFile } from './content.ts';

const BLOCK = 512;
const SHORT_NAME = 100;
const CHUNK = 256 * 1024;
/** What the header's eleven octal digits hold. */
export const MAX_MEMBER_BYTES = 8 ** 11 - 1;

export interface Member {
  readonly name: string;
  readonly mode: number;
  /** A folder has none. */
  readonly body?: Buffer | LocalFile | undefined;
}

export function tarStream(members: readonly Member[]): { stream: Readable; size: number } {
  const size = members.reduce((sum, member) => sum + headerLength(member) + padded(sizeOf(member)), 2 * BLOCK);
  return { stream: Readable.from(gather(pieces(members)), { objectMode: false }), size };
}

async function* pieces(members: readonly Member[]): AsyncGenerator<Buffer> {
  for (const member of members) {
    const { body } = member;
    const size = sizeOf(member);
    yield headers(member);
    if (Buffer.isBuffer(body)) yield body;
    else if (body) yield* readExactly(body);
    yield Buffer.alloc(padded(size) - size);
  }
  yield Buffer.alloc(2 * BLOCK);
}

async function* readExactly({ localPath, size }: LocalFile): AsyncGenerator<Buffer> {
  const path = encodeUtf8(localPath);
  let seen = 0;
  for await (const chunk of size <= CHUNK ? [readFileSync(path)] : (createReadStream(path) as AsyncIterable<Buffer>)) {
    seen += chunk.length;
    if (seen > size) break;
    yield chunk;
  }
  if (seen !== size) throw new RunnerError('wrong-size', `${localPath} changed while it was being sent`);
}

/** Many small writes cost more than the bytes in them. */
async function* gather(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [waiting, length] = [[] as Buffer[], 0];
  for await (const piece of source) {
    waiting.push(piece);
    length += piece.length;
    if (length < CHUNK) continue;
    yield Buffer.concat(waiting);
    [waiting, length] = [[], 0];
  }
  if (length > 0) yield Buffer.concat(waiting);
}

function sizeOf({ body }: Member): number {
  return Buffer.isBuffer(body) ? body.length : (body?.size ?? 0);
}

function padded(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}

function headerLength(member: Member): number {
  const { length } = encodeUtf8(member.name);
  return length < SHORT_NAME ? BLOCK : 2 * BLOCK + padded(length + 1);
}

function headers(member: Member): Buffer {
  const name = encodeUtf8(member.name);
  const own = header(name, member.body ? '0' : '5', member.mode, sizeOf(member));
  if (name.length < SHORT_NAME) return own;
  const announcement = header(Buffer.from('././@LongLink'), 'L', 0, name.length + 1);
  return Buffer.concat([announcement, Buffer.concat([name], padded(name.length + 1)), own]);
}

function header(name: Buffer, type: string, mode: number, size: number): Buffer {
  const octal = (value: number, width: number): string => `${value.toString(8).padStart(width - 1, '0')}\0`;
  const block = Buffer.alloc(BLOCK);
  name.copy(block, 0, 0, SHORT_NAME - 1);
  // Mode, owner, group, size, time, a blank checksum and the type.
  block.write(
    octal(mode, 8) + octal(0, 8).repeat(2) + octal(size, 12) + octal(1, 12) + ' '.repeat(8) + type,
    SHORT_NAME,
  );
  block.write('ustar  ', 257);
  block.write(
    octal(
      block.reduce((sum, byte) => sum + byte, 0),
      7,
    ),
    148,
  );
  return block;
}
