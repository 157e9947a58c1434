import { userInfo } from 'node:os';

/** Who runs runner. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // In a container the user may have a number and no name.
    return String(process.getuid?.());
  }
}
