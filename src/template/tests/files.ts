// Paths on the controller.
import { lstatSync, type Stats, statSync } from 'node:fs';
import { readStart } from '../../config/read.ts';
import { type Filters, onText, REQUIRED, withArguments } from '../filters/define.ts';
import { valueError } from '../python/errors.ts';
import { expectText } from '../python/expect.ts';

/** Undefined for a path that cannot be reached, whatever the reason. */
function inspect(path: string, read: (path: string) => Stats = statSync): Stats | undefined {
  try {
    return read(path);
  } catch {
    return undefined;
  }
}

function existing(path: string): Stats {
  const stats = inspect(path);
  if (!stats) throw valueError(`there is no file "${path}"`);
  return stats;
}

function isMount(path: string): boolean {
  const [own, parent] = [inspect(path, lstatSync), inspect(`${path}/..`)];
  return (
    own !== undefined && parent !== undefined && own.isDirectory() && (own.dev !== parent.dev || own.ino === parent.ino)
  );
}

export const fileTests: Filters = {
  exists: onText((path) => inspect(path) !== undefined),
  link_exists: onText((path) => inspect(path, lstatSync) !== undefined),
  'abs is_abs': onText((path) => path.startsWith('/')),
  'file is_file': onText((path) => inspect(path)?.isFile() ?? false),
  'directory is_dir': onText((path) => inspect(path)?.isDirectory() ?? false),
  'link is_link': onText((path) => inspect(path, lstatSync)?.isSymbolicLink() ?? false),
  'mount is_mount': onText(isMount),
  'same_file is_same_file': withArguments({ f2: REQUIRED }, (input, { f2 }) => {
    const [one, other] = [existing(expectText(input)), existing(expectText(f2))];
    return one.dev === other.dev && one.ino === other.ino;
  }),
  vaulted_file: onText((path) => existing(path).isFile() && readStart(path, 14).startsWith('$ANSIBLE_VAULT')),
};
