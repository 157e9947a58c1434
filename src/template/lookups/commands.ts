// The output of commands run on the controller, in the playbook's folder.
import { RunnerError } from '../../errors/error.ts';
import { drawsOnChance } from '../../text/chance.ts';
import { decodeText } from '../../text/encodings.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { runProgram } from '../../waiting/programs.ts';
import { noteChance } from '../../waiting/replay.ts';
import type { RenderContext } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { stripText } from '../python/strings.ts';
import type { Lookups } from './define.ts';

function run(term: Value, context: RenderContext): string {
  const command = toText(term);
  if (command.includes('\0')) throw valueError('a command cannot hold a NUL character');
  if (drawsOnChance(command)) noteChance();
  const cwd = context.searchPath.at(-1);
  const { status, stdout, stderr } = runProgram(['/bin/sh', '-c', command], { cwd });
  const complaint = typeof status === 'string' ? status : stderr.toString().trim();
  if (status !== 0) {
    const ending = typeof status === 'string' ? 'was stopped' : `returned ${status}`;
    throw new RunnerError('command-failed', `the command "${command}" ${ending}${complaint && `: ${complaint}`}`);
  }
  if (complaint) context.warn('command-stderr', `this lookup's command wrote: ${complaint}`);
  return decodeText(stdout);
}

export function splitOutput(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

export const commandLookups: Lookups = {
  pipe: (terms, _, context) => terms.map((term) => stripText(run(term, context), undefined, 'right')),
  lines: (terms, _, context) => terms.flatMap((term) => splitOutput(run(term, context))),
};
