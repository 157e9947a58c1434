// Unpacks an untrusted tar archive so that nothing is written outside its folder, and no link leads out of it.
import { realpathSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, normalize, relative, resolve, sep } from 'node:path';
// The package's main file is minified together with its dependencies, whose licences the bundle's notices would miss.
import { extract } from 'tar/extract';
import type { ReadEntry } from 'tar/read-entry';
import { makeLocalFolder } from '../config/folders.ts';
import { messageOf, RunnerError } from '../errors/error.ts';

const MAX_UNPACKED_BYTES = 2 * 1024 ** 3;
const MAX_MEMBERS = 200_000;
const PLAIN_TYPES = ['File', 'OldFile', 'ContiguousFile', 'Directory', 'Link'];

export interface Symlink {
  readonly path: string;
  readonly target: string;
}

export interface Unpacking {
  /** Names the archive in errors. */
  readonly label: string;
  /** Picks, from the names of its files, the folder of the archive that is wanted. */
  readonly rootOf: (names: readonly string[]) => string;
}

export function isInside(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== '..';
}

/** Unpacks the archive, and returns the path of the folder that `rootOf` picks. */
export function unpack(file: string, into: string, { label, rootOf }: Unpacking): string {
  const names: string[] = [];
  const links: Symlink[] = [];
  const sizes = new Map<string, number>();
  let [bytes, members] = [0, 0];
  const accept = (entry: ReadEntry): boolean => {
    if ((bytes += entry.size) > MAX_UNPACKED_BYTES) throw new Error('it unpacks to more than 2 GiB');
    if (++members > MAX_MEMBERS) throw new Error(`it has more than ${MAX_MEMBERS} members`);
    checkMember(entry);
    entry.mode = entry.type === 'Directory' || (entry.mode ?? 0) & 0o100 ? 0o755 : 0o644;
    // Links are made last, so that no file can be written through one.
    if (entry.type === 'SymbolicLink') links.push({ path: entry.path, target: entry.linkpath ?? '' });
    else names.push(normalize(entry.path));
    sizes.set(normalize(entry.path), entry.type.endsWith('File') ? entry.size : 0);
    return entry.type !== 'SymbolicLink';
  };
  try {
    const filter = (_: string, entry: unknown): boolean => accept(entry as ReadEntry);
    extract({ file, cwd: into, sync: true, strict: true, preserveOwner: false, filter });
    checkWhole(into, sizes);
    const root = resolve(into, rootOf(names));
    const placed = links.map(({ path, target }) => ({ path: join(into, path), target }));
    makeLinks(
      root,
      placed.filter(({ path }) => isInside(root, path)),
    );
    return root;
  } catch (error) {
    throw new RunnerError('bad-archive', `${label} cannot be installed: ${reasonOf(error)}`);
  }
}

function checkMember({ path, type, linkpath = '' }: ReadEntry): void {
  const leadsOut = (name: string): boolean => isAbsolute(name) || name.split('/').includes('..');
  if (leadsOut(path)) throw new Error(`its member "${path}" would be outside its folder`);
  if (type === 'Link' && leadsOut(linkpath)) throw new Error(`its link "${path}" leads outside its folder`);
  if (type !== 'SymbolicLink' && !PLAIN_TYPES.includes(type)) throw new Error(`its member "${path}" is a ${type}`);
}

/** Checks each file's size, because the tar library does not report a partial write on a full disk. */
function checkWhole(folder: string, sizes: ReadonlyMap<string, number>): void {
  for (const [name, size] of sizes) {
    if (size > 0 && statSync(join(folder, name)).size < size) throw new Error(`there is no room for all of "${name}"`);
  }
}

function makeLinks(root: string, links: readonly Symlink[]): void {
  const realRoot = realpathSync(root);
  for (const { path, target } of links) {
    makeLocalFolder(dirname(path));
    const parent = realpathSync(dirname(path));
    // With `..` only at its start, a target cannot climb out from behind another link.
    const plain = normalize(target);
    // The link is checked relative to the root, because the root gets another name when it is installed.
    const climbsOut = normalize(join(relative(realRoot, parent), plain)).split(sep)[0] === '..';
    if (isAbsolute(plain) || climbsOut) throw new Error(`its link "${relative(root, path)}" leads outside its folder`);
    symlinkSync(plain, join(parent, basename(path)));
  }
}

function reasonOf(error: unknown): string {
  const { code = '', tarCode } = error as { code?: string; tarCode?: string };
  const isDamaged = code.startsWith('Z_') || tarCode === 'TAR_BAD_ARCHIVE' || tarCode === 'TAR_ENTRY_INVALID';
  return isDamaged ? 'it is not a whole .tar or .tar.gz archive' : messageOf(error);
}
