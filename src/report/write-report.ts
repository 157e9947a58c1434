import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeLocalFolder } from '../config/folders.ts';
import { messageOf, RunnerError } from '../errors/error.ts';

/** `mode` is for a file that is new. */
export function writeReport(path: string, text: string, mode?: number): void {
  try {
    makeLocalFolder(dirname(path));
    writeFileSync(path, text, { mode });
  } catch (error) {
    throw new RunnerError('file-unwritable', `cannot write ${path}: ${messageOf(error)}`);
  }
}
