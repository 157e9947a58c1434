// Tells the file of `runner plan --out` from others, for the places where it may turn up by the way.
import { closeSync, openSync, readSync, statSync } from 'node:fs';

export const PLAN_FORMAT = 'runner plan';

export function isSavedPlan(path: string): boolean {
  try {
    if (!statSync(path).isFile()) return false;
    const [fd, start] = [openSync(path, 'r'), Buffer.alloc(40)];
    try {
      readSync(fd, start);
    } finally {
      closeSync(fd);
    }
    return start.includes(`"format": "${PLAN_FORMAT}"`);
  } catch {
    return false;
  }
}
