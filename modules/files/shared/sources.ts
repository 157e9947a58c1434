// Files on the controller, as content to send.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { decodeText, encodeText, fail, type Content, type Task } from 'playbook-runner';
import { inside } from './paths.ts';

const VAULT = Buffer.from('$ANSIBLE_VAULT');
/** Anything larger is never held in memory, unless it has to be decrypted. */
const SMALL = 256 * 1024;

export type LocalContent = Extract<Content, Buffer | { localPath: string }>;

export interface Reading {
  readonly decrypt: boolean;
  /** Hold a small file's bytes, as a diff needs. The many files of a tree are otherwise read again if they are sent. */
  readonly keep: boolean;
}

/** Checksums by file and version, so that many hosts cost one reading. A vault has none. */
const checksums = new Map<string, Promise<string | undefined>>();

export async function localContent(task: Task, path: string, { decrypt, keep }: Reading): Promise<LocalContent> {
  const name = encodeText(path);
  try {
    const stat = fs.statSync(name);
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

function isVault(bytes: Buffer): boolean {
  return bytes.subarray(0, VAULT.length).equals(VAULT);
}

async function checksumUnlessVault(name: Buffer, size: number, decrypt: boolean): Promise<string | undefined> {
  const hash = createHash('sha1');
  let isFirst = true;
  for await (const chunk of size <= SMALL
    ? [fs.readFileSync(name)]
    : (fs.createReadStream(name) as AsyncIterable<Buffer>)) {
    if (isFirst && decrypt && isVault(chunk)) return undefined;
    isFirst = false;
    hash.update(chunk);
  }
  return hash.digest('hex');
}

export interface LocalEntry {
  /** Relative to the folder that was listed. */
  readonly name: string;
  readonly kind: 'file' | 'folder' | 'link';
  readonly mode: number;
  readonly target?: string;
}

/** Each folder comes before what it holds. A link that dangles, or leads to a folder above it, stays a link. */
export function listLocal(folder: string, follow: boolean): LocalEntry[] {
  const entries: LocalEntry[] = [];
  const identity = ({ dev, ino }: fs.Stats): string => `${dev} ${ino}`;
  const visit = (prefix: string, above: readonly string[]): void => {
    for (const part of fs
      .readdirSync(encodeText(inside(folder, prefix)), 'buffer')
      .map(decodeText)
      .sort()) {
      const name = prefix + part;
      const path = encodeText(inside(folder, name));
      const own = fs.lstatSync(path);
      const stat = own.isSymbolicLink() && follow && fs.existsSync(path) ? fs.statSync(path) : own;
      const mode = stat.mode & 0o7777;
      if (stat.isSymbolicLink() || above.includes(identity(stat))) {
        entries.push({ name, kind: 'link', mode, target: decodeText(fs.readlinkSync(path, 'buffer')) });
      } else if (stat.isDirectory()) {
        entries.push({ name, kind: 'folder', mode });
        visit(`${name}/`, [...above, identity(stat)]);
      } else if (stat.isFile()) entries.push({ name, kind: 'file', mode });
      else fail(`${inside(folder, name)} is neither a file, a folder nor a link`);
    }
  };
  try {
    visit('', [identity(fs.statSync(folder))]);
  } catch (error) {
    explainLocal(error);
  }
  return entries;
}
