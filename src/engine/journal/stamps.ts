import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { remember } from '../../values/remember.ts';

/** Larger files are told apart by their size and time, and not read. */
const LARGEST_READ = 1 << 20;

export function digest(content: string | Buffer): string {
  return hash('sha256', content, 'base64url').slice(0, 22);
}

/** Changes when the controller's file or folder does; undefined if it cannot be read. `known` keeps those already taken. */
export function stamp(path: string, known: Map<string, string | undefined>): string | undefined {
  return remember(known, path, () => takeStamp(path));
}

function takeStamp(path: string): string | undefined {
  const outline = (file: string): string => {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? `${file} ${stats.size} ${stats.mtimeMs}` : file;
  };
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) {
      const names = readdirSync(path, { recursive: true, encoding: 'utf8' });
      return digest(
        names
          .sort()
          .map((name) => outline(join(path, name)))
          .join('\n'),
      );
    }
    return digest(stats.isFile() && stats.size <= LARGEST_READ ? readFileSync(path) : outline(path));
  } catch {
    return undefined;
  }
}
