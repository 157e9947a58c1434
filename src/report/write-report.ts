import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, RunnerError } from '../errors/error.ts';

/** `mode` is for a file that is new. */
export function writeReport(path: string, text: string, mode?: number): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
  } catch (error) {
    throw new RunnerError('file-unwritable', `cannot write ${path}: ${messageOf(error)}`);
  }
}
