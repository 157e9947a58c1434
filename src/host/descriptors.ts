// Connections must not take the last file descriptors: the run needs some to read its files and write its report.
import { execFileSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { Unreachable } from './failure.ts';

const RESERVE = 32;

let limit: number | undefined;

/** Fails unless a connection may be opened, beside `pending` others that have yet to take their descriptors. */
export function checkDescriptors(pending = 0): void {
  try {
    limit ??= readLimit();
    // The system hands out the lowest number that is free.
    const lowest = openSync('/dev/null', 'r');
    closeSync(lowest);
    if (lowest + pending + RESERVE >= limit) throw limitReached();
  } catch (error) {
    throw exhaustion(error) ?? error;
  }
}

/** The failure to report if `error` means that the controller has run out of file descriptors. */
export function exhaustion(error: unknown): Unreachable | undefined {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENFILE') return new Unreachable('this machine has reached its limit of open files (fs.file-max)');
  return code === 'EMFILE' ? limitReached() : undefined;
}

function limitReached(): Unreachable {
  return new Unreachable(`runner has reached its limit of open files (ulimit -n${limit ? ` is ${limit}` : ''})`, {
    hint: 'Raise the limit, or run fewer hosts at a time with --limit. An SSH host takes one file, a local shell three.',
  });
}

function readLimit(): number {
  const text = existsSync('/proc/self/limits')
    ? /Max open files\s+(\w+)/.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1]
    : execFileSync('/bin/sh', ['-c', 'ulimit -n'], { encoding: 'utf8' });
  return Number(text) || Infinity;
}
