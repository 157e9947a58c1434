import { closeSync, fchmodSync, fstatSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeLocalFolder } from '../config/folders.ts';
import { messageOf, RunnerError } from '../errors/error.ts';

export function writeReport(path: string, text: string): void {
  try {
    makeLocalFolder(dirname(path));
    writePrivately(path, text, 'w');
  } catch (error) {
    throw new RunnerError('file-unwritable', `cannot write ${path}: ${messageOf(error)}`);
  }
}

/** Writes or appends to a file that only its owner can read, even if it was there. A device or pipe keeps its mode. */
export function writePrivately(path: string, text: string, flags: 'w' | 'a'): void {
  const descriptor = openSync(path, flags, 0o600);
  try {
    const stats = fstatSync(descriptor);
    // Another user's file, such as a team's log, is shared on purpose, and its mode is not ours to change.
    const isOurs = stats.uid === process.geteuid?.() || process.geteuid?.() === 0;
    if (stats.isFile() && isOurs && (stats.mode & 0o077) !== 0) fchmodSync(descriptor, 0o600);
    writeFileSync(descriptor, text);
  } finally {
    closeSync(descriptor);
  }
}
