// What every command works with: its settings, the secrets it has met, and its ways to warn and to ask.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Inspection } from '../check/inspection.ts';
import type { Prompter } from '../config/prompter.ts';
import { loadSettings, type Settings } from '../config/settings.ts';
import { RunnerError, type Warn } from '../errors/error.ts';
import { expandHome } from '../files/search.ts';
import { formatProblem } from '../report/problem.ts';
import { wantsColour } from '../report/terminal/palette.ts';
import { Secrets } from '../values/secrets.ts';
import { TerminalPrompter } from './terminal-prompter.ts';

export interface CommandContext {
  /** Ends the lookups and scripts that loading waits for. */
  readonly loading?: AbortSignal;
  readonly settings: Settings;
  readonly secrets: Secrets;
  readonly prompter: Prompter;
  readonly warn: Warn;
  /** Prints an informational message if the verbosity is at least this high. */
  readonly notice?: (text: string, verbosity: number) => void;
  /** Hears of each of the project's files that is read, as it is on disk. */
  readonly onRead?: ((path: string, bytes: Buffer) => void) | undefined;
  /** Set by `check` and `explain`, which run nothing. */
  readonly inspection?: Inspection;
}

/** The context of a command that runs no play and so has no reporter. Each warning is printed once, on standard error. */
export function plainContext(modulePath?: readonly string[]): CommandContext {
  const secrets = new Secrets();
  const shown = new Set<string>();
  const warn: Warn = (warning) => {
    const text = formatProblem(warning, 'warning', { colour: wantsColour(process.stderr), secrets });
    if (!shown.has(text)) process.stderr.write(`${text}\n`);
    shown.add(text);
  };
  return { settings: readSettings(warn, modulePath), secrets, warn, prompter: new TerminalPrompter() };
}

/** The settings of this process and folder, with the folders of `-M` in front of their own. */
export function readSettings(warn: Warn, modulePath: readonly string[] = []): Settings {
  requireFolder(homedir, 'there is no home folder', 'Set HOME.');
  const cwd = requireFolder(() => process.cwd(), 'the current folder is gone', 'Change to another, or to it again.');
  const settings = loadSettings({ env: process.env, cwd, warn });
  const folders = foldersIn(modulePath);
  return settings.with({
    MODULE_PATH_OPTION: folders,
    DEFAULT_MODULE_PATH: settings.get('DEFAULT_MODULE_PATH').filter((folder) => !folders.includes(folder)),
  });
}

/** From a repeated flag whose values are separated by colons. */
export function foldersIn(lists: readonly string[] = []): string[] {
  return lists.flatMap((list) => list.split(':')).map((folder) => resolve(expandHome(folder)));
}

function requireFolder(find: () => string, message: string, hint: string): string {
  try {
    return find();
  } catch {
    throw new RunnerError('missing-folder', message, { hint });
  }
}
