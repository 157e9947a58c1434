// What a file is to hold, wherever that is now.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { sh } from '../script.ts';
import { MAX_DIFF_BYTES, type RemoteFile } from './inspect.ts';
import { encodeText } from './text.ts';
import { operand } from './tools.ts';
import type { Supply } from './write.ts';

/** A file on the controller that is too large to hold in memory. */
export interface LocalFile {
  readonly localPath: string;
  readonly size: number;
  /** SHA-1. */
  readonly checksum: string;
}

/** Text, bytes, a large file on the controller, or another file on the host that was inspected with its checksum. */
export type Content = string | Buffer | LocalFile | RemoteFile;

export function bytesOf(content: Content): Buffer | undefined {
  if (typeof content === 'string') return encodeText(content);
  if (Buffer.isBuffer(content)) return content;
  return 'localPath' in content ? undefined : content.content;
}

/** Its SHA-1, or undefined for a file on the host that could not be read. */
export function checksumOf(content: Content): string | undefined {
  const bytes = bytesOf(content);
  return bytes ? createHash('sha1').update(bytes).digest('hex') : (content as LocalFile | RemoteFile).checksum;
}

export function holds(file: RemoteFile, content: Content): boolean {
  if (file.kind !== 'file') return false;
  const bytes = bytesOf(content);
  if (bytes && file.content) return bytes.equals(file.content);
  const checksum = checksumOf(file);
  return checksum !== undefined && checksum === checksumOf(content);
}

export function supplyOf(content: Content): Supply {
  if (typeof content === 'string') return supplyOf(encodeText(content));
  if (Buffer.isBuffer(content)) return { command: sh`cat`, stdin: content, size: content.length };
  if (!('localPath' in content)) return { command: sh`cat ${operand(content.realPath)}`, size: undefined };
  const { localPath, size } = content;
  return { command: sh`cat`, stdin: { stream: createReadStream(encodeText(localPath)), size }, size };
}

/** The two texts that `--diff` compares, or else why it cannot. */
export function comparison(file: RemoteFile, content: Content): { before: string; after: string } | { note: string } {
  const before = file.content ?? (file.kind === 'file' ? undefined : Buffer.alloc(0));
  const after = bytesOf(content);
  const obstacle = obstacleToDiff('destination', before) ?? obstacleToDiff('source', after);
  return obstacle ? { note: `diff skipped: ${obstacle}` } : { before: before!.toString(), after: after!.toString() };
}

function obstacleToDiff(side: string, bytes: Buffer | undefined): string | undefined {
  if (!bytes || bytes.length > MAX_DIFF_BYTES) return `${side} file size is greater than ${MAX_DIFF_BYTES}`;
  return bytes.includes(0) ? `${side} file appears to be binary` : undefined;
}
