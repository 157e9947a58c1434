// Writing a file on the controller so that it appears whole or not at all.
import fs from 'node:fs';
import { dirname, join } from 'node:path';

export interface Replacement {
  /** By default the file is readable by its owner alone. */
  readonly mode?: number | undefined;
  readonly owner?: Owner | undefined;
  /** Whether the content has to be on the disk before the old file goes. */
  readonly flush?: boolean;
}

interface Owner {
  readonly uid: number;
  readonly gid: number;
}

/**
 * A symbolic link at `path` is replaced, not followed. `atomically` and `write-file-atomic` will not do: they take a
 * short write, as on a full disk, for a whole one.
 */
export function replaceFile(path: string, content: Buffer | string, options: Replacement = {}): void {
  const { mode, owner, flush = false } = options;
  const draft = join(dirname(path), `.${crypto.randomUUID()}`);
  const descriptor = fs.openSync(draft, 'wx', 0o600);
  try {
    fs.writeFileSync(descriptor, content);
    if (owner) giveIfAllowed(descriptor, owner);
    if (mode !== undefined) fs.fchmodSync(descriptor, mode);
    if (flush) fs.fsyncSync(descriptor);
    fs.renameSync(draft, path);
  } finally {
    fs.closeSync(descriptor);
    fs.rmSync(draft, { force: true });
  }
}

function giveIfAllowed(descriptor: number, { uid, gid }: Owner): void {
  // Only root gives files away, but a member of the group can still keep that.
  try {
    fs.fchownSync(descriptor, process.getuid?.() === 0 ? uid : -1, gid);
  } catch (error) {
    if (!['EPERM', 'EINVAL'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}
