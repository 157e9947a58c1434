// One call to Python, including the requests that Python makes back before it answers.
import { resultOrError, RunnerError, type Warn } from '../../errors/error.ts';
import { Unreachable } from '../../host/failure.ts';
import { iterate } from '../../values/compare.ts';
import { UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { mapScalars, Secret, type Secrets } from '../../values/secrets.ts';
import { Dict, DictView, type Value } from '../../values/value.ts';
import { parseYaml } from '../../values/yaml/load.ts';
import { Codec } from './codec.ts';

/** The plugin call that a request is made for. */
export interface Caller {
  /** For errors, such as `the filter "wrap"`. */
  readonly subject: string;
  warn(text: string): void;
  /** The variables that the plugin sees, and the folder that its relative paths start from. */
  scope?(): { readonly variables: Dict; readonly base: string };
}

/** For a plugin that no task calls, so that its warnings are the run's. */
export function callerNamed(subject: string, warn: Warn): Caller {
  return { subject, warn: (message) => warn({ code: 'plugin-warning', message }) };
}

export function textOf(message: Dict, field: string): string {
  return toText(message.get(field) ?? '');
}

export class PythonCall {
  readonly codec = new Codec();

  constructor(
    private readonly caller: Caller,
    private readonly say: (text: string) => void,
    private readonly secrets: Secrets,
  ) {}

  /** The line that answers one of the questions that any plugin may ask. */
  reply(question: Dict): string {
    try {
      return this.codec.write(Dict.of({ result: this.answer(question) }), true);
    } catch (error) {
      return this.errorReply(error);
    }
  }

  errorReply(error: unknown): string {
    if (!(error instanceof RunnerError)) throw error;
    return this.codec.write(Dict.of({ error: error.message, kind: error instanceof Unreachable ? 'unreachable' : '' }));
  }

  /** The result in Python's last message, or the plugin's error. */
  resultOf(message: Dict): Value {
    if (!message.has('error')) return message.get('result') ?? null;
    const [text, kind, location] = [textOf(message, 'error'), textOf(message, 'kind'), textOf(message, 'place')];
    if (kind === 'unreachable') throw new Unreachable(text);
    if (kind === 'undefined') throw new RunnerError(UNDEFINED_VARIABLE, text);
    const hint = location ? `It was raised at ${location}.` : undefined;
    throw new RunnerError('plugin-failed', `${this.caller.subject} failed: ${text}`, { hint });
  }

  /** The error for a process that ended without an answer. `printed` is its output. */
  crashError(printed: string): RunnerError {
    const [, cause, file, line] =
      /^(Timeout \(.*|Fatal Python error: .*)\n(?:.*\n)*? {2}File "(.*)", line (\d+)/m.exec(printed) ?? [];
    const { subject } = this.caller;
    if (cause?.startsWith('Timeout')) {
      const hint = 'If it needs longer, raise RUNNER_BRIDGE_TIMEOUT.';
      return new RunnerError('plugin-failed', `${subject} did not answer in time; it was at ${file}:${line}`, { hint });
    }
    const detail = cause ? `${cause} at ${file}:${line}` : printed.trim().split('\n').at(-1);
    return new RunnerError('plugin-failed', `${subject} ended its Python process${detail ? `: ${detail}` : ''}`);
  }

  private scope(): Dict {
    const { variables, base } = this.caller.scope!();
    // Python treats a view's keys as complete, so `hostvars` and `vars`, which listings leave out, are added.
    const names = (): Set<string> =>
      new Set([...variables.keys().map(toText), ...['hostvars', 'vars'].filter((name) => variables.has(name))]);
    return Dict.of({ variables: new DictView(names, (name) => variables.get(name)), base });
  }

  /** A plugin may use the text whole, or read it as variables. */
  private maskVault(text: string): void {
    const data = resultOrError(() => parseYaml({ path: 'a vault', text, secret: true }));
    this.secrets.addVaulted(text);
    if (!(data instanceof Dict || Array.isArray(data))) return;
    this.secrets.addVaulted(data);
    // Fractions and dates are no texts, and count as secrets of the task once they are opened.
    mapScalars(data, (scalar) =>
      typeof scalar === 'string' || typeof scalar === 'bigint' ? scalar : new Secret(scalar).open(),
    );
  }

  private answer(question: Dict): Value {
    const what = textOf(question, 'do');
    if (what === 'member') return this.codec.member(question);
    if (what === 'scope') return this.scope();
    if (what === 'vault') this.maskVault(textOf(question, 'text'));
    else if (what === 'secrets') for (const text of iterate(question.get('texts')!)) this.secrets.declare(toText(text));
    else if (what === 'warn') this.caller.warn(textOf(question, 'text'));
    else this.say(textOf(question, 'text'));
    return null;
  }
}
