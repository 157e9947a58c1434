// Spelling the names of files for the shell.
import { splitAtStrayBytes } from '../../text/stray-bytes.ts';
import { quote, sh, type Script } from '../script.ts';

/** A path that no program takes for an option, and that always has a slash. */
export function anchored(path: string): string {
  return path === '' || path.startsWith('/') ? path : `./${path}`;
}

/** One shell word, which may hold bytes that are not UTF-8. */
export function word(text: string): Script {
  const parts = splitAtStrayBytes(text);
  return sh.raw(
    parts.map((part) => (typeof part === 'string' ? quote(part) : `"$(printf '\\${part.toString(8)}')"`)).join(''),
  );
}

export function operand(path: string): Script {
  return word(anchored(path));
}

/** Well inside every system's limit on a command line. */
const MAX_ARGUMENT_BYTES = 100_000;
const MAX_ARGUMENTS = 1000;

/** Splits paths into groups that each fit on one command line. */
export function commandLines(paths: Iterable<string>): string[][] {
  const groups: string[][] = [];
  let room = 0;
  for (const path of paths) {
    room -= Buffer.byteLength(path);
    if (room < 0 || groups.length === 0 || groups.at(-1)!.length === MAX_ARGUMENTS) {
      groups.push([]);
      room = MAX_ARGUMENT_BYTES - Buffer.byteLength(path);
    }
    groups.at(-1)!.push(path);
  }
  return groups;
}
