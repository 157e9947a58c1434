import { RunnerError } from '../errors/error.ts';
import { commandLine, failingCommand } from './script.ts';

export const BECOME_METHODS = ['sudo', 'su', 'doas'] as const;

export type Become = OwnBecome | PluginBecome;

export interface OwnBecome {
  readonly method: (typeof BECOME_METHODS)[number];
  readonly user: string;
  /** The program, with any words that go before it. */
  readonly exe: readonly string[];
  readonly flags: readonly string[];
  readonly password: string | undefined;
}

/** A method that a plugin provides. */
export interface PluginBecome {
  readonly method: string;
  readonly user: string;
  readonly password: string | undefined;
  /** All else that its command depends on. */
  readonly options: string;
  readonly needsTerminal: boolean;
  readonly wrap: (request: {
    command: string;
    executable: string;
    user: string;
    signal: AbortSignal;
  }) => Promise<BecomeCommand>;
}

export interface BecomeCommand {
  /** Shell code. */
  readonly text: string;
  /** What the command's output means, if anything. */
  readonly recognise: (said: Buffer) => Promise<'prompt' | 'incorrect' | 'missing' | undefined>;
}

/** Answers the password prompt, once, and explains a failure. */
export interface Dialogue {
  /** Takes all that was said so far, a character for each byte. */
  onOutput(said: string): void | Promise<void>;
  /** The program ended without starting the shell. */
  refusal(said: string): RunnerError | Promise<RunnerError>;
}

const SUDO_PROMPT = '[runner] become password:';

// su and doas speak the host's language and take no prompt of ours. Theirs is an unfinished line that ends in a colon.
const ANY_PROMPT = /(?::|\xef\xbc\x9a) ?$/;
const ENGLISH_PROMPT = /password[^\n]*: ?$/i;
/** These prompts are recognised even when a background job of the login has printed after them. */
const USUAL_PROMPT = /^(?:Password: |\r?doas \(\S+\) password: )/m;

/** The method works only on a terminal. */
export class NeedsTerminal extends RunnerError {}

/** doas, and most programs behind plugins, read a password only from a terminal. Other needs for one show when logging in. */
export function startsOnTerminal(become: Become): boolean {
  const hasPassword = become.password !== undefined;
  return 'wrap' in become ? become.needsTerminal || hasPassword : become.method === 'doas' && hasPassword;
}

/** What goes before a command to run it as the user, where nobody can give a password. */
export function becomePrefix(become: Become): string[] {
  if ('wrap' in become) return failingCommand(`the become plugin ${become.method} cannot go before another program`);
  const { method, exe, flags, user } = become;
  if (method === 'su') return [...exe, ...flags, user, '-c', 'exec "$0" "$@"', '--'];
  return becomeCommand({ ...become, password: undefined }, []);
}

export function becomeCommand({ method, user, exe, flags, password }: OwnBecome, command: readonly string[]): string[] {
  if (method === 'su') return [...exe, ...flags, user, '-c', commandLine(command)];
  if (method === 'doas') return [...exe, ...flags, ...(password === undefined ? ['-n'] : []), '-u', user, ...command];
  const asking = password === undefined ? flags : [...flags.flatMap(withoutNonInteractive), '-S', '-p', SUDO_PROMPT];
  return [...exe, ...asking, '-u', user, ...command];
}

function withoutNonInteractive(flag: string): string[] {
  const rest = /^-[A-Za-z]+$/.test(flag) ? flag.replace('n', '') : flag;
  return rest === '-' || rest === '--non-interactive' ? [] : [rest];
}

export class BecomeDialogue implements Dialogue {
  /** How much had been said when the password was given. */
  private answeredAt: number | undefined;

  constructor(
    private readonly become: OwnBecome,
    private readonly type: (line: string) => void,
  ) {}

  onOutput(said: string): void {
    const { method, password } = this.become;
    if (!this.isPrompt(said.slice(this.answeredAt))) return;
    if (password === undefined) throw missingPassword(method);
    if (this.answeredAt !== undefined) throw new RunnerError('become-failed', `Incorrect ${method} password`);
    this.answeredAt = said.length;
    this.type(`${password}\n`);
  }

  refusal(said: string): RunnerError {
    return refusalOf(this.become, said, this.answeredAt !== undefined);
  }

  private isPrompt(said: string): boolean {
    const { method, password } = this.become;
    const text = said.slice(-200);
    if (method === 'sudo') return said.includes(SUDO_PROMPT) || ENGLISH_PROMPT.test(text);
    if (USUAL_PROMPT.test(said)) return true;
    // An error message may arrive in pieces, the first of them "su: ".
    if (/(^|\n)(su|doas): ?$/.test(text)) return false;
    return (password !== undefined && this.answeredAt === undefined ? ANY_PROMPT : ENGLISH_PROMPT).test(text);
  }
}

export function refusalOf({ method, user }: Become, said: string, answered: boolean): RunnerError {
  const message = `cannot become ${user} with ${method}: ${said.replace(SUDO_PROMPT, '').trim() || 'it gave no reason'}`;
  if (/must have a tty|tty is required|from a terminal/i.test(said)) return new NeedsTerminal('become-failed', message);
  if (answered && /authentication fail|incorrect password|su: sorry/i.test(said)) {
    return new RunnerError('become-failed', `Incorrect ${method} password`);
  }
  if (!answered && /password is required|terminal is required|auth\w+ (is )?required/i.test(said))
    return missingPassword(method);
  return new RunnerError('become-failed', message);
}

export function missingPassword(method: string): RunnerError {
  return new RunnerError('become-failed', `Missing ${method} password`, {
    hint: 'Give it with --ask-become-pass (-K) or the variable ansible_become_password.',
  });
}
