// What a file is to hold, wherever that is now.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { encodeUtf8 } from '../../text/stray-bytes.ts';
import type { CommandOptions, Reader } from '../host.ts';
import { printBytes, sh, type Script } from '../script.ts';
import { MAX_DIFF_BYTES } from './batch.ts';
import type { RemoteFile } from './inspect.ts';
import { operand } from './names.ts';
import { toolsOf } from './tools.ts';

/** A file on the controller that is too large to hold in memory. */
export interface LocalFile {
  readonly localPath: string;
  readonly size: number;
  /** SHA-1. */
  readonly checksum: string;
}

/** What a command on the host prints. */
export interface Printed {
  readonly command: Script;
  readonly stdin: Buffer | undefined;
  readonly checksum: string | undefined;
}

/** Text, bytes, a large file on the controller, another file on the host with its checksum, or a command's output. */
export type Content = string | Buffer | LocalFile | RemoteFile | Printed;

/** Where the bytes come from: a command that prints them, and its input. */
export interface Supply {
  readonly command: Script;
  readonly stdin?: CommandOptions['stdin'];
  /** Undefined if only the command's exit code can tell whether that was all. */
  readonly size: number | undefined;
}

/** Content that a command prints, and that never leaves the host. For its `checksum` the command runs an extra time. */
export async function inspectOutput(
  host: Reader,
  command: Script,
  {
    stdin,
    checksum,
    reads,
  }: Pick<CommandOptions, 'reads'> & { readonly stdin?: Buffer | undefined; readonly checksum: boolean },
): Promise<Content> {
  const sum = toolsOf(await host.account()).checksum('sha1');
  const output = checksum ? await host.query(sh.pipe(command, sum), { stdin, reads }) : undefined;
  return { command, stdin, checksum: output?.stdout.split(' ')[0] };
}

/** @internal */
export function bytesOf(content: Content): Buffer | undefined {
  if (typeof content === 'string') return encodeUtf8(content);
  if (Buffer.isBuffer(content)) return content;
  return 'realPath' in content ? content.content : undefined;
}

/** Its SHA-1, or undefined for a file on the host that could not be read. */
export function checksumOf(content: Content): string | undefined {
  const bytes = bytesOf(content);
  return bytes
    ? createHash('sha1').update(bytes).digest('hex')
    : (content as LocalFile | RemoteFile | Printed).checksum;
}

/** @internal */
export function holds(file: RemoteFile, content: Content): boolean {
  if (file.kind !== 'file' || file.unknown?.content) return false;
  if (typeof content === 'object' && 'realPath' in content && content.unknown?.content) return false;
  const bytes = bytesOf(content);
  if (bytes && file.content) return bytes.equals(file.content);
  const checksum = checksumOf(file);
  return checksum !== undefined && checksum === checksumOf(content);
}

const MAX_PRINTED_BYTES = 16 * 1024;

/** Spares the host three processes. Only `cat` says why a write failed, as on a full disk. */
function print(bytes: Buffer): Script {
  return sh`put() { ${printBytes(bytes)}; }; put 2>/dev/null || { put | cat; false; }`;
}

/** @internal */
export function supplyOf(content: Content): Supply {
  if (typeof content === 'string') return supplyOf(encodeUtf8(content));
  if (Buffer.isBuffer(content)) {
    const size = content.length;
    return size > MAX_PRINTED_BYTES ? { command: sh`cat`, stdin: content, size } : { command: print(content), size };
  }
  if ('command' in content) return { command: content.command, stdin: content.stdin, size: undefined };
  if ('realPath' in content) return { command: sh`cat ${operand(content.realPath)}`, size: undefined };
  const { localPath, size } = content;
  return { command: sh`cat`, stdin: { stream: createReadStream(encodeUtf8(localPath)), size }, size };
}

/** @internal The two texts that `--diff` compares, or else why it cannot. */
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
