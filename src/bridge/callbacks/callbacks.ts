// A run's callback plugins in Python: starts them, follows or refuses what they change, and reports their faults.
import { dirname } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { RunnerError, type Warn } from '../../errors/error.ts';
import { onAbort } from '../../host/waiting.ts';
import { ANSIBLE_CORE, installHint } from '../../project/modules/missing.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { textOf } from '../plugins/python-call.ts';
import type { Wanted } from './choose.ts';
import { CallbackProcess } from './process.ts';
import { TRUST, type RunAccess, type StartedPlay } from './run-access.ts';

export interface CallbackOptions {
  readonly wanted: readonly Wanted[];
  readonly settings: Settings;
  readonly paths: PluginPaths;
  readonly access: RunAccess;
  /** What plugins find in `context.CLIARGS`. */
  readonly commandLine: Dict;
  readonly colour: boolean;
  readonly columns: number;
  /** A plan, and a run that is held to one, cannot follow changes to variables. */
  readonly followsChanges: boolean;
  readonly print: (text: string, stream: 'out' | 'error') => void;
  readonly warn: Warn;
}

const WITHOUT = 'To run without callbacks written in Python, set RUNNER_CALLBACKS=no.';

class CallbackError extends RunnerError {
  constructor(
    message: string,
    hint = WITHOUT,
    override readonly exitCode = 1,
  ) {
    super('callback-failed', message, { hint });
  }
}

export class PythonCallbacks {
  private readonly process: CallbackProcess;
  /** The plugins whose code may stop or change the run. */
  private steering: readonly Value[] = [];
  private hasPlayed = false;
  /** Whether a host may have been given a task without waiting for the plugins. */
  private isAhead = false;
  /** Ends the run before its next task. */
  private stop: RunnerError | undefined;
  /** Lets the run go on, but not end well. */
  private fault: RunnerError | undefined;
  private isReported = false;
  private readonly answers: Dict[] = [];

  constructor(private readonly options: CallbackOptions) {
    const { settings, paths, wanted, colour } = options;
    const { ansible } = paths;
    if (!ansible)
      throw new CallbackError(`${this.subject} needs ansible-core`, `${installHint([ANSIBLE_CORE])} ${WITHOUT}`);
    const env = {
      ANSIBLE_CONFIG: settings.file,
      ANSIBLE_COLLECTIONS_PATH: settings.get('COLLECTIONS_PATHS').join(':'),
      ANSIBLE_FORCE_COLOR: String(colour),
    };
    this.process = new CallbackProcess(ansible.python, settings.get('RUNNER_BRIDGE_TIMEOUT'), env, {
      answer: (question) => options.access.answer(question),
      hear: (message) => this.hear(message),
    });
    this.send(
      Dict.of({
        event: 'load',
        wanted: wanted.map((pair) => [...pair]),
        trusted: settings.get('RUNNER_TRUSTED_CALLBACKS'),
        options: options.commandLine,
        columns: BigInt(options.columns),
        playbook_folders: paths.ownCollectionRoots.map(dirname),
        folders: new Dict(
          (['callback', 'filter', 'test', 'lookup'] as const).map((type) => [type, paths.ownFolders(type)]),
        ),
      }),
    );
  }

  send(event: Dict): void {
    this.process.send(event);
  }

  /** Sends an event that has an answer, which comes once the plugins have had the events before it. */
  async ask(request: Dict): Promise<Value> {
    this.send(request);
    const answer = await new Promise<Dict | undefined>((resolve) => this.inTurn(() => resolve(this.answers.shift())));
    if (!answer) throw this.crashError() ?? new CallbackError(`${this.subject} has ended`);
    if (answer.has('error')) throw new CallbackError(textOf(answer, 'error'));
    return answer.get('result') ?? null;
  }

  caughtUp(): Promise<void> {
    return this.process.caughtUp();
  }

  inTurn(work: () => void): void {
    this.process.inTurn(work);
  }

  /** Every plugin is awaited at the first play, so that one that cannot run stops the run before a host is touched. */
  async playStarted(started: StartedPlay, signal: AbortSignal): Promise<void> {
    this.options.access.add(started);
    if (!this.hasPlayed) await this.wait(signal);
    else await this.taskStarted(signal);
    this.hasPlayed = true;
  }

  async taskStarted(signal: AbortSignal): Promise<void> {
    if (this.steering.length > 0) return this.wait(signal);
    this.isAhead = true;
    this.throwIfStopped();
  }

  /** Waits for the plugins to finish, and throws what has gone wrong and has not ended the run already. */
  async close(): Promise<void> {
    await this.process.end();
    const error = this.stop ?? this.crashError() ?? this.fault;
    if (error && !this.isReported && error.exitCode !== 0) throw error;
  }

  private get subject(): string {
    const names = this.options.wanted.map(([name]) => `"${name}"`);
    return names.length === 1 ? `the callback ${names[0]}` : `one of the callbacks ${names.join(', ')}`;
  }

  private async wait(signal: AbortSignal): Promise<void> {
    let stopListening = (): void => {};
    const interrupted = new Promise<void>((resolve) => (stopListening = onAbort(signal, resolve)));
    await Promise.race([this.caughtUp(), interrupted]);
    stopListening();
    signal.throwIfAborted();
    this.stop ??= this.crashError();
    this.throwIfStopped();
  }

  private throwIfStopped(): void {
    if (!this.stop) return;
    this.isReported = true;
    throw this.stop;
  }

  private crashError(): RunnerError | undefined {
    const { crash } = this.process;
    if (crash === undefined) return undefined;
    const [, file, line] = /^Timeout \(.*\n(?:.*\n)*? {2}File "(.*)", line (\d+)/m.exec(crash) ?? [];
    const hint = 'If it needs longer, raise RUNNER_BRIDGE_TIMEOUT.';
    if (file) return new CallbackError(`${this.subject} did not answer in time; it was at ${file}:${line}`, hint);
    return new CallbackError(
      `${this.subject} ended its Python process: ${crash.trim().split('\n').at(-1) || 'no reason was given'}`,
    );
  }

  private hear(message: Dict): void {
    const what = textOf(message, 'tell');
    const subject = `the callback "${textOf(message, 'plugin')}"`;
    const hint = message.has('place') ? `It was raised at ${textOf(message, 'place')}. ${WITHOUT}` : WITHOUT;
    if (what === 'out' || what === 'error') this.options.print(textOf(message, 'text'), what);
    else if (what === 'answer') this.answers.push(message);
    else if (what === 'loaded') this.steering = message.get('steering') as Value[];
    else if (what === 'changes')
      for (const change of message.get('changes') as Dict[]) this.follow(change, textOf(message, 'plugin'));
    else if (what === 'unloadable')
      this.stop ??= new CallbackError(`${subject} cannot be loaded: ${textOf(message, 'error')}`, hint);
    else if (what === 'exit') {
      const reason = message.get('text') === null ? '' : `: ${textOf(message, 'text')}`;
      this.stop ??= new CallbackError(`${subject} ended the run${reason}`, WITHOUT, Number(message.get('status')));
    } else {
      const error = new CallbackError(
        `${subject} failed in ${textOf(message, 'method')}: ${textOf(message, 'error')}`,
        hint,
      );
      // A plugin that steers may have failed before a change that the run relies on.
      if (message.get('steers') === true && textOf(message, 'method').endsWith('_start')) this.stop ??= error;
      else this.options.warn(error);
      this.fault ??= error;
    }
  }

  private follow(change: Dict, plugin: string): void {
    const subject = `the callback "${plugin}"`;
    const refuse = (what: string, hint?: string): void =>
      void (this.stop ??= new CallbackError(`${subject} ${what}`, hint));
    const sets = `sets ${toText(change.get('name') ?? '')}`;
    if (change.has('refused')) return refuse(`${textOf(change, 'refused')}, which runner cannot honour`);
    if (this.options.access.masked.has(plugin) && change.get('kind') !== 'priority')
      return refuse(`${sets}, which may come from a secret that it got masked`, TRUST);
    if (change.get('kind') !== 'environment') {
      if (!this.options.followsChanges) return refuse(`${sets}, which "runner plan" and "runner apply" cannot honour`);
      if (this.isAhead) return refuse(`${sets} after the run has gone on, which runner cannot honour`);
    }
    try {
      this.options.access.apply(change, subject);
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      refuse(`${sets}: ${error.message}`);
    }
  }
}
