// `runner shims`
import { lstatSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { makeLocalFolder } from '../config/folders.ts';
import { ANSIBLE_PROGRAMS, isShim, SHIM_START, type AnsibleProgram } from '../config/shims.ts';
import { messageOf, RunnerError } from '../errors/error.ts';
import { expandHome } from '../files/search.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { print } from '../report/terminal/print.ts';
import { quoteWord } from '../text/words.ts';

export function writeShims(given: string): number {
  const folder = resolve(expandHome(given));
  try {
    makeLocalFolder(folder);
    refuseOthers(folder);
    for (const name of ANSIBLE_PROGRAMS) writeShim(folder, name);
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    throw new RunnerError('file-unwritable', `cannot write into ${folder}: ${messageOf(error)}`);
  }
  const setting = harmlessLine(`export PATH=${quoteWord(folder)}:"$PATH"`);
  print(`Wrote ${ANSIBLE_PROGRAMS.join(', ')}. To use them:\n  ${setting}\n`);
  return 0;
}

function refuseOthers(folder: string): void {
  const paths = ANSIBLE_PROGRAMS.map((name) => join(folder, name));
  const other = paths.find((path) => lstatSync(path, { throwIfNoEntry: false }) && !isShim(path));
  if (other === undefined) return;
  throw new RunnerError('file-exists', `${other} is not one of runner's shims, so nothing is written`, {
    hint: 'Give a folder of their own, and put it before this one on PATH.',
  });
}

/** Node and runner are named in full, since tools start Ansible with a PATH of their own. */
function writeShim(folder: string, name: AnsibleProgram): void {
  const command = [process.execPath, realpathSync(process.argv[1]!), name].map(quoteWord).join(' ');
  // A tool may be starting the old script at this moment.
  const unfinished = join(folder, `.${name}.${process.pid}`);
  try {
    writeFileSync(unfinished, `${SHIM_START}1.\nexec ${command} "$@"\n`, { mode: 0o755, flag: 'wx' });
    renameSync(unfinished, join(folder, name));
  } finally {
    rmSync(unfinished, { force: true });
  }
}
