import { userInfo } from 'node:os';
import { ignoringErrors } from '../errors/ignore.ts';

/** Who runs runner. */
export function userName(): string {
  // In a container the user may have a number and no name.
  return ignoringErrors(() => userInfo().username) ?? String(process.getuid?.());
}
