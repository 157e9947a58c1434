import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, RunnerError } from '../errors/error.ts';

/** Writes under the current folder. If any of the files exists it writes none: they make sense only together. */
export function writeNewFiles(files: Readonly<Record<string, string>>, hintIfTaken: string): void {
  const paths = Object.keys(files);
  try {
    const taken = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (taken.length > 0) {
      const message = `nothing was written, since this would overwrite ${taken.join(', ')}`;
      throw new RunnerError('file-exists', message, { hint: hintIfTaken });
    }
    for (const path of paths) mkdirSync(dirname(path), { recursive: true });
    for (const [path, text] of Object.entries(files)) writeFileSync(path, text, { flag: 'wx' });
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    throw new RunnerError('file-unwritable', `cannot write in this folder: ${messageOf(error)}`);
  }
}
