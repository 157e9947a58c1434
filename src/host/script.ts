import { RunnerError } from '../errors/error.ts';
import { remember } from '../values/remember.ts';

/** POSIX shell text in which every value is quoted. Make one with the `sh` tag. */
export class Script {
  constructor(readonly text: string) {}
}

/** A list becomes separate words. `undefined` and `false` become nothing, for optional flags. */
export type Word = string | number | Script | undefined | false | readonly Word[];

/**
 * ``sh`rm -f -- ${path}` ``. The literal parts are taken raw, so a backslash reaches the shell as written. Every value
 * is quoted, so data never becomes shell code. `sh.all` runs several scripts and stops at the first that fails.
 * `sh.pipe` fails if either side does, also without `pipefail`. `sh.raw` quotes nothing: never give it data.
 */
export function sh(literals: TemplateStringsArray, ...words: Word[]): Script {
  return new Script(partsOf(literals).reduce((text, part, index) => text + spell(words[index - 1]) + part));
}

const knownParts = new WeakMap<TemplateStringsArray, string[]>();

function partsOf(literals: TemplateStringsArray): string[] {
  // `\${` and `` \` `` only keep those marks from JavaScript.
  return remember(knownParts, literals, () => literals.raw.map((literal) => literal.replace(/\\(\$\{|`)/g, '$1')));
}

/** Shell code that is to run as it stands, such as a playbook's own. Never pass it data. */
sh.raw = (code: string): Script => new Script(code);

/** Runs the scripts in turn, stopping at the first that fails. */
sh.all = (scripts: readonly Script[]): Script =>
  new Script(scripts.map(({ text }) => `{ ${text}\n}`).join(' && ') || ':');

/** Like `from | to`, but it fails if either does. Not every `sh` has `pipefail`. */
sh.pipe = (from: Script, to: Script): Script =>
  sh`{ status=$({ { { ${from}; } 8>&- 9>&-; echo $? >&8; } | ${to} >&9 8>&- 9>&-; } 8>&1) && (exit "$status"); } 9>&1`;

function spell(word: Word): string {
  if (word === undefined || word === false) return '';
  if (word instanceof Script) return word.text;
  if (typeof word === 'object') return word.map(spell).filter(Boolean).join(' ');
  return quote(String(word));
}

export function quote(text: string): string {
  if (text.includes('\0')) throw new RunnerError('bad-value', 'a command or file name cannot contain a NUL character');
  return `'${text.includes("'") ? text.replaceAll("'", "'\\''") : text}'`;
}

/** Prints any bytes with a built-in, so no command line shows them. */
export function printBytes(bytes: Buffer): Script {
  const octal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return new Script(`printf '${bytes.toString('latin1').replace(/^-|[^\n -~]|['%\\]/g, octal)}'`);
}

/** A command for a login shell, which may be csh or fish: they agree with `sh` on single quotes, and little else. */
export function commandLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w/.:@+,-]+$/.test(word) ? word : quote(word))).join(' ');
}

const FAILING = 'echo "$0" >&2; exit 1';

/** For a `Route` that has no command line. Whatever is run through these words fails, and says why. */
export function failingCommand(reason: string): string[] {
  return ['sh', '-c', FAILING, reason];
}

export function isFailingCommand(words: readonly string[]): boolean {
  return words[2] === FAILING;
}
