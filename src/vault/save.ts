// Writing vaults and their contents, so that a failure leaves the old file whole.
import fs from 'node:fs';
import { dirname } from 'node:path';
import { makeLocalFolder } from '../config/folders.ts';
import { replaceFile } from '../config/replace.ts';
import { messageOf, RunnerError } from '../errors/error.ts';

export interface SaveOptions {
  /** By default the file becomes readable by its owner alone. */
  readonly keepMode?: boolean;
  /** The file held clear text, which is overwritten once it has been replaced. */
  readonly wipeOld?: boolean;
}

const OPEN_STREAM = /^\/dev\/(?:stdout|stderr|fd\/\d+)$/;

/** Follows a symbolic link, and keeps the file's owner where that is allowed. */
export function saveFile(path: string, content: Buffer | string, { keepMode, wipeOld }: SaveOptions = {}): void {
  try {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    // A device or a pipe has to be written to, not replaced. So has a log that /dev/stdout leads to.
    if (old && (!old.isFile() || OPEN_STREAM.test(path))) return fs.appendFileSync(path, content);
    // Renaming over a file needs no right to write to it, so opening it is what checks for that.
    const handle = old && fs.openSync(path, 'r+');
    try {
      const mode = old && keepMode ? old.mode & 0o7777 : undefined;
      if (!old) makeLocalFolder(dirname(path));
      replaceFile(old ? fs.realpathSync(path) : path, content, { mode, owner: old, flush: true });
      if (handle !== undefined && wipeOld && fs.fstatSync(handle).nlink === 0) wipe(handle);
    } finally {
      if (handle !== undefined) fs.closeSync(handle);
    }
  } catch (error) {
    throw new RunnerError('file-unwritable', `cannot write ${path}: ${messageOf(error)}`);
  }
}

/** Overwrites a file that was just opened with zeros. A file system that copies on write may still keep the old blocks. */
export function wipe(handle: number): void {
  fs.writeFileSync(handle, Buffer.alloc(fs.fstatSync(handle).size), { flush: true });
}
