// Files on the controller, as content to send.
import { createHash, hash } from 'node:crypto';
import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { decodeText, encodeText, fail, type Content, type Task } from 'playbook-runner';
import { inside } from './paths.ts';

const VAULT = Buffer.from('$ANSIBLE_VAULT');
/** A file larger than this is never held in memory, unless it has to be decrypted. */
const SMALL = 256 * 1024;

export type LocalContent = Extract<Content, Buffer | { localPath: string }>;

export interface ReadOptions {
  readonly decrypt: boolean;
  /** Hold a small file's bytes, as a diff needs. The many files of a tree are otherwise read again if they are sent. */
  readonly keep: boolean;
  /** The file's `stat`, if the caller has it already. */
  readonly stat?: fs.Stats | undefined;
}

/** As `task.findFile`, but it refuses a pipe, socket or device, since reading one may never end. */
export function findSource(task: Task, name: string, kind: 'files' | 'templates'): { path: string; stat: fs.Stats } {
  const path = task.findFile(name, kind);
  const stat = fs.statSync(path);
  if (!stat.isFile() && !stat.isDirectory() && fs.realpathSync(path) !== '/dev/null')
    fail(`${path} is a pipe, socket or device, not a regular file`);
  return { path, stat };
}

/** Checksums by inode and times, so that a file is read once for all hosts. A vault has none, since it is sent decrypted. */
const checksums = new Map<string, Promise<string | undefined>>();

export async function localContent(task: Task, path: string, options: ReadOptions): Promise<LocalContent> {
  const name = encodeText(path);
  try {
    const { decrypt, keep, stat = fs.statSync(name) } = options;
    const { size } = stat;
    if (size === 0 || (keep && size <= SMALL)) {
      const bytes = fs.readFileSync(name);
      return decrypt && isVault(bytes) ? task.readFile(path) : bytes;
    }
    const key = [decrypt, stat.dev, stat.ino, size, stat.mtimeMs, stat.ctimeMs].join();
    if (!checksums.has(key)) checksums.set(key, checksumUnlessVault(name, size, decrypt));
    const checksum = await checksums.get(key);
    return checksum === undefined ? task.readFile(path) : { localPath: path, size, checksum };
  } catch (error) {
    return explainLocal(error);
  }
}

export function explainLocal(error: unknown): never {
  if (error instanceof Error && 'syscall' in error) fail(`on the controller: ${error.message}`);
  throw error;
}

export function isVault(bytes: Buffer): boolean {
  return bytes.subarray(0, VAULT.length).equals(VAULT);
}

async function checksumUnlessVault(name: Buffer, size: number, decrypt: boolean): Promise<string | undefined> {
  if (size <= SMALL) {
    const bytes = fs.readFileSync(name);
    return decrypt && isVault(bytes) ? undefined : hash('sha1', bytes);
  }
  const sum = createHash('sha1');
  let isFirst = true;
  for await (const chunk of fs.createReadStream(name) as AsyncIterable<Buffer>) {
    if (isFirst && decrypt && isVault(chunk)) return undefined;
    isFirst = false;
    sum.update(chunk);
  }
  return sum.digest('hex');
}

/** Files are read synchronously, which is several times as fast. Yielding to the event loop keeps the connections working meanwhile. */
export function yieldPeriodically(filesDone: number): Promise<void> | undefined {
  return filesDone % 32 === 0 ? setImmediate() : undefined;
}

export interface LocalEntry {
  /** Relative to the folder that was listed. */
  readonly name: string;
  readonly kind: 'file' | 'folder' | 'link';
  readonly stat: fs.Stats;
  readonly target?: string;
}

/** Each folder comes before what it holds. A link that dangles, or leads to a folder above it, stays a link. */
export async function listLocal(folder: string, follow: boolean): Promise<LocalEntry[]> {
  const entries: LocalEntry[] = [];
  const identity = ({ dev, ino }: fs.Stats): string => `${dev} ${ino}`;
  const visit = async (prefix: string, above: readonly string[]): Promise<void> => {
    for (const part of fs
      .readdirSync(encodeText(inside(folder, prefix)), 'buffer')
      .map(decodeText)
      .sort()) {
      await yieldPeriodically(entries.length);
      const name = prefix + part;
      const path = encodeText(inside(folder, name));
      const own = fs.lstatSync(path);
      const stat = own.isSymbolicLink() && follow && fs.existsSync(path) ? fs.statSync(path) : own;
      if (stat.isSymbolicLink() || above.includes(identity(stat))) {
        entries.push({ name, kind: 'link', stat, target: decodeText(fs.readlinkSync(path, 'buffer')) });
      } else if (stat.isDirectory()) {
        entries.push({ name, kind: 'folder', stat });
        await visit(`${name}/`, [...above, identity(stat)]);
      } else if (stat.isFile()) entries.push({ name, kind: 'file', stat });
      else fail(`${inside(folder, name)} is neither a file, a folder nor a link`);
    }
  };
  try {
    await visit('', [identity(fs.statSync(folder))]);
  } catch (error) {
    explainLocal(error);
  }
  return entries;
}
