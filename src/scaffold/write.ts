import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, RunnerError } from '../errors/error.ts';

/** Writes under the current folder. If any of the files exists it writes none: they make sense only together. */
export function writeNewFiles(files: Readonly<Record<string, string>>): void {
  try {
    const taken = Object.keys(files).filter((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (taken.length > 0) throw new Error(`${taken.join(', ')} would be overwritten, so nothing was written`);
    for (const path of Object.keys(files)) mkdirSync(dirname(path), { recursive: true });
    for (const [path, text] of Object.entries(files)) writeFileSync(path, text, { flag: 'wx' });
  } catch (error) {
    throw new RunnerError('cannot-write', messageOf(error), {
      hint: 'Run this in an empty folder of your own, or choose another name.',
    });
  }
}
