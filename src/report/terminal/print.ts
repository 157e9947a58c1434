import { fstatSync, writeFileSync } from 'node:fs';
import { messageOf, RunnerError } from '../../errors/error.ts';

let isFile: boolean | undefined;

/** Writes all of it to standard output, or throws. A pipe or a terminal reports its failure later, on `process.stdout`. */
export function print(content: string | Buffer): void {
  isFile ??= !process.stdout.isTTY && !isPipe(1);
  if (!isFile) return void process.stdout.write(content);
  try {
    // Node's own stream takes a write of which only a part fitted on the disk for a whole one.
    writeFileSync(1, content);
  } catch (error) {
    throw outputLost(error);
  }
}

export function outputLost(cause: unknown): RunnerError {
  return new RunnerError('output-lost', `cannot write the output: ${messageOf(cause)}`);
}

function isPipe(descriptor: number): boolean {
  const stats = fstatSync(descriptor);
  return stats.isFIFO() || stats.isSocket();
}
