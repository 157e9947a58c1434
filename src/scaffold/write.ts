import { lstatSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeLocalFolder } from '../config/folders.ts';
import { messageOf, RunnerError } from '../errors/error.ts';

/** Writes under the current folder. If any of the files exists or cannot be written it leaves none: they make sense only together. */
export function writeNewFiles(files: Readonly<Record<string, string>>, hintIfTaken: string): void {
  const paths = Object.keys(files);
  const begun: string[] = [];
  try {
    const taken = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (taken.length > 0) {
      const message = `nothing was written, since this would overwrite ${taken.join(', ')}`;
      throw new RunnerError('file-exists', message, { hint: hintIfTaken });
    }
    for (const path of paths) makeLocalFolder(dirname(path));
    for (const [path, text] of Object.entries(files)) {
      writeFileSync(path, '', { flag: 'wx' });
      begun.push(path);
      writeFileSync(path, text);
    }
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    for (const path of begun) rmSync(path, { force: true });
    throw new RunnerError('file-unwritable', `cannot write in this folder: ${messageOf(error)}`);
  }
}
