import { RunnerError } from '../errors/error.ts';
import { commandLine } from './script.ts';

export const BECOME_METHODS = ['sudo', 'su', 'doas'] as const;

export interface Become {
  readonly method: (typeof BECOME_METHODS)[number];
  readonly user: string;
  /** The program, with any words that go before it. */
  readonly exe: readonly string[];
  readonly flags: readonly string[];
  readonly password: string | undefined;
}

const SUDO_PROMPT = '[runner] become password:';

// su and doas speak the host's language and take no prompt of ours. Theirs is an unfinished line that ends in a colon.
const ANY_PROMPT = /(?::|\xef\xbc\x9a) ?$/;
const ENGLISH_PROMPT = /password[^\n]*: ?$/i;
/** These prompts are recognised even when a background job of the login has printed after them. */
const USUAL_PROMPT = /^(?:Password: |\r?doas \(\S+\) password: )/m;

/** The method works only on a terminal. */
export class NeedsTerminal extends RunnerError {}

/** What goes before a command to run it as the user, where nobody can give a password. */
export function becomePrefix(become: Become): string[] {
  const { method, exe, flags, user } = become;
  if (method === 'su') return [...exe, ...flags, user, '-c', 'exec "$0" "$@"', '--'];
  return becomeCommand({ ...become, password: undefined }, []);
}

export function becomeCommand({ method, user, exe, flags, password }: Become, command: readonly string[]): string[] {
  if (method === 'su') return [...exe, ...flags, user, '-c', commandLine(command)];
  if (method === 'doas') return [...exe, ...flags, ...(password === undefined ? ['-n'] : []), '-u', user, ...command];
  const asking = password === undefined ? flags : [...flags.flatMap(withoutNonInteractive), '-S', '-p', SUDO_PROMPT];
  return [...exe, ...asking, '-u', user, ...command];
}

function withoutNonInteractive(flag: string): string[] {
  const rest = /^-[A-Za-z]+$/.test(flag) ? flag.replace('n', '') : flag;
  return rest === '-' || rest === '--non-interactive' ? [] : [rest];
}

/** Answers the password prompt, once, and explains a failure. */
export class BecomeDialogue {
  /** How much had been said when the password was given. */
  private answeredAt: number | undefined;

  constructor(
    private readonly become: Become,
    private readonly type: (line: string) => void,
  ) {}

  /** Takes all that was said so far, a character for each byte. */
  onOutput(said: string): void {
    const { method, password } = this.become;
    if (!this.isPrompt(said.slice(this.answeredAt))) return;
    if (password === undefined) throw this.missing();
    if (this.answeredAt !== undefined) throw new RunnerError('become-failed', `Incorrect ${method} password`);
    this.answeredAt = said.length;
    this.type(`${password}\n`);
  }

  /** The program ended without starting the shell. */
  refusal(said: string): RunnerError {
    const { method, user } = this.become;
    const answered = this.answeredAt !== undefined;
    const message = `cannot become ${user} with ${method}: ${said.replace(SUDO_PROMPT, '').trim() || 'it gave no reason'}`;
    if (/must have a tty|tty is required|from a terminal/i.test(said))
      return new NeedsTerminal('become-failed', message);
    if (answered && /authentication fail|incorrect password|su: sorry/i.test(said)) {
      return new RunnerError('become-failed', `Incorrect ${method} password`);
    }
    if (!answered && /password is required|terminal is required|auth\w+ (is )?required/i.test(said))
      return this.missing();
    return new RunnerError('become-failed', message);
  }

  silence(seconds: number, said: string): RunnerError {
    const message = `Timeout (${seconds}s) waiting for privilege escalation prompt: ${said}`;
    return new RunnerError('become-failed', message.trim());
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

  private missing(): RunnerError {
    return new RunnerError('become-failed', `Missing ${this.become.method} password`, {
      hint: 'Give it with --ask-become-pass (-K) or the variable ansible_become_password.',
    });
  }
}
