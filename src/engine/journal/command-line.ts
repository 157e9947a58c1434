// What can be told of a shell command from its words.
import { posix } from 'node:path';

/** These only read, test or print, whatever their operands. */
const READERS = new Set(
  `echo printf test [ [[ : true false sleep exit cd grep egrep cat head tail ls wc cut tr stat readlink realpath id whoami
  pwd which cmp diff df du ps pgrep uname getent basename dirname md5sum sha256sum fi done`.split(/\s+/),
);
const KEYWORDS = /^\s*(?:(?:if|then|elif|else|while|until|do|[!{}])(?:\s+|$))*/;

export interface CommandLine {
  /** The paths and names that it may change. */
  readonly operands: string[];
  /** Files that it only adds to. */
  readonly appended: string[];
  /** All its operands, those that it only reads too. */
  readonly named: string[];
  /** The words of the commands in it that may change something. */
  readonly acting: string[];
  /** One of them is a script or has no operand, so nothing names what it changes. */
  reachesFurther?: boolean;
}

export function readCommandLine(command: string): CommandLine {
  const line: CommandLine = { operands: [], appended: [], named: [], acting: [] };
  let folder = '';
  // After `cd`, a word may be a path there, or the name of something else.
  const placed = (word: string): string[] =>
    folder && !word.startsWith('/') ? [word, posix.join(folder, word)] : [word];
  for (const part of command.replace(/\d?>&[\d-]/g, '').split(/[;&|\n()`]+/)) {
    const plain = part.replace(KEYWORDS, '').replace(/\d?(>>?)\s*([^\s>]*)/g, (_, sign: string, path: string) => {
      if (path !== '/dev/null') line[sign === '>' ? 'operands' : 'appended'].push(...placed(path.replace(/['"]/g, '')));
      return '';
    });
    const [program, ...words] = plain.match(/[^\s'"]+/g) ?? [];
    if (program === undefined) continue;
    const operands = words.filter((word) => !word.startsWith('-'));
    if (program === 'cd') folder = placed(operands[0] ?? '').at(-1)!;
    else line.named.push(...operands.flatMap(placed));
    const name = program.replace(/^(\/usr)?\/bin\//, '');
    if (READERS.has(name)) continue;
    if (name.includes('/') || operands.length === 0) line.reachesFurther = true;
    line.acting.push(program, ...words);
    // A subcommand, as in `systemctl restart app`, is common to unrelated commands.
    if (operands.length > 1 && /^[a-z-]+$/.test(operands[0]!)) operands.shift();
    line.operands.push(...[...(program.includes('/') ? [program] : []), ...operands].flatMap(placed));
  }
  return line;
}
