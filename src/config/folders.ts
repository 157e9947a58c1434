import { mkdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';

/**
 * Makes a folder on the controller, and those above it that are missing. Node's `recursive: true` will not do: it
 * never returns where a folder exists but refuses new ones with ENOENT, as /proc and a deleted folder do.
 */
export function makeLocalFolder(path: string, mode = 0o777): void {
  try {
    makeOne(path, mode);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) throw error;
    makeLocalFolder(dirname(path), mode);
    makeOne(path, mode);
  }
}

function makeOne(path: string, mode: number): void {
  try {
    mkdirSync(path, mode);
  } catch (error) {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw error;
  }
}

/** runner's folder under the one that an XDG variable names, or else under `fallback` in the home folder. */
export function userFolder(variable: 'XDG_CONFIG_HOME' | 'XDG_STATE_HOME', fallback: string): string {
  const named = process.env[variable] ?? '';
  // An empty HOME must not put it into the project.
  return join(isAbsolute(named) ? named : join('/', homedir(), fallback), 'runner');
}
