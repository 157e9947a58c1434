import { statSync } from 'node:fs';
import { readStart } from './read.ts';

/** How a script, an ELF file and a Mach-O file begin. */
const PROGRAM_START = /^(?:#!|\x7fELF|\xcf\xfa\xed\xfe|\xca\xfe\xba\xbe)/;

/**
 * Whether an inventory or a password file is to be run rather than read. The execute bit alone does not say so: on
 * shared and Windows file systems every file has it.
 */
export function isProgram(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & 0o111) !== 0 && PROGRAM_START.test(readStart(path, 4));
}
