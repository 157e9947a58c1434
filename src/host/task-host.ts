import { Readable } from 'node:stream';
import { RunnerError } from '../errors/error.ts';
import { encodeUtf8 } from '../text/stray-bytes.ts';
import { NotKnown } from '../values/unknown.ts';
import { becomePrefix } from './become.ts';
import type { EarlyReads } from './early-reads.ts';
import { expandPath } from './expand.ts';
import { CommandFailed } from './failure.ts';
import type { Forecast } from './forecast.ts';
import type { Account, CommandOptions, Host, Output, Route } from './host.ts';
import type { MachineLocks, Placement } from './lock.ts';
import { doubtRefusal, plannedIdentity, plannedLogin, type PlannedLogin } from './planned-login.ts';
import { sh, type Script } from './script.ts';
import { forOwnCommand } from './session/environment.ts';
import { needsIdleUsersOut } from './session/idle-users.ts';
import type { Lease } from './session/lease.ts';
import type { Command } from './session/protocol.ts';
import type { ShellSession } from './session/session.ts';
import type { Target } from './target.ts';
import { LOCAL_MACHINE } from './transports/transport.ts';
import { unlessAborted } from './waiting.ts';

/** Input up to this size travels inside the request. More is streamed, which takes a second round trip. */
const MAX_INLINE_INPUT = 48 * 1024;

/** A host as one task sees it. */
export class TaskHost implements Host {
  private placement: Placement | undefined;
  private placing: Placement | Promise<Placement> | undefined;
  private lease: Lease | undefined;
  private hasSent = false;
  private login: PlannedLogin | undefined;
  private identity: Account | undefined;

  constructor(
    private readonly target: Target,
    private readonly place: (target: Target) => Placement,
    private readonly locks: MachineLocks | undefined,
    private readonly earlyReads: EarlyReads,
  ) {}

  get name(): string {
    return this.target.name;
  }

  get forecast(): Forecast | undefined {
    return this.target.forecast;
  }

  account(): Promise<Account> {
    return this.withSession(({ account }) =>
      this.login ? (this.identity ??= plannedIdentity(account, this.login)) : account,
    );
  }

  query(command: Script, options: CommandOptions = {}): Promise<Output> {
    this.forecast?.dependOn(options.reads);
    return this.send('query', command, options, false);
  }

  run(command: Script, options: CommandOptions = {}): Promise<Output> {
    return this.send(options.brief ? 'query' : 'run', command, options, true);
  }

  async expand(text: string): Promise<string> {
    // The variables are those of the shell's login.
    if (text.includes('$') && (await this.locate()) && this.needsCurrentLogin) await this.query(sh`:`, { reads: [] });
    return expandPath(text, this.target.env, this);
  }

  async disconnect(user?: string): Promise<void> {
    const { connection, shell } = await this.locate();
    if (user === undefined) await connection.close();
    else if (user !== shell.become?.user) await connection.closeShellsOf(user);
  }

  async route(): Promise<Route> {
    const { connection, shell } = await this.locate();
    return { ...connection.transport.route(), become: shell.become ? becomePrefix(shell.become) : [] };
  }

  private async closeIdleShells(): Promise<void> {
    const { connection, shell } = await this.locate();
    await connection.closeIdleShells(shell.become?.user);
  }

  private locate(): Placement | Promise<Placement> {
    return (this.placing ??= this.target.rendering(() => (this.placement = this.placeAsPlanned())));
  }

  private placeAsPlanned(): Placement {
    const placement = this.place(this.target);
    this.login = this.forecast && plannedLogin(this.forecast, placement.shell);
    return this.login ? { ...placement, shell: this.login.shell } : placement;
  }

  /** Only a task's first request may be refused by an outdated shell, so that a task that changes sudoers can finish. */
  private get needsCurrentLogin(): boolean {
    return !this.hasSent && !this.target.keepsLogin;
  }

  private async send(
    kind: Command['kind'],
    { text }: Script,
    options: CommandOptions,
    changes: boolean,
  ): Promise<Output> {
    const { ok = [0], sink } = options;
    const uninterruptible = kind === 'run' && options.uninterruptible;
    const { onOutput, observer } = this.target;
    const taskEnv = options.withoutEnvironment ? {} : this.target.env;
    const locale = kind === 'query' && 'LC_ALL' in taskEnv ? { LC_ALL: 'C' } : undefined;
    const stdin = inputOf(options);
    const listeners = {
      sink,
      onOutput: kind === 'run' && options.live && onOutput ? without(options.aside, onOutput) : undefined,
    };
    if (options.live && needsIdleUsersOut(text, stdin)) await this.closeIdleShells();
    const output = await this.withSession((session) => {
      const env = options.live || options.exactEnvironment ? taskEnv : forOwnCommand(taskEnv, session.account.env);
      const command = {
        kind,
        code: text,
        env: { ...env, ...locale, ...options.env },
        stdin,
        uninterruptible,
        changes,
        shared: !changes && options.shared,
        needsCurrentLogin: this.needsCurrentLogin,
      };
      if (changes && this.target.isEarly) throw tooEarly();
      if (changes && this.login?.planned.isNew)
        throw new NotKnown({ reason: `${this.login.user} is not there yet to run it`, task: this.login.task });
      observer?.using(this.name, session.account);
      const onStart = observer && ((pid: number): void => observer.started(this.name, session.account, pid));
      if (changes) this.beginChange();
      this.hasSent = true;
      const send = async (): Promise<Output> => {
        const answer = await session.send(command, { onStart, ...listeners });
        this.earlyReads.noteDelay(this.name, this.placement!.machine === LOCAL_MACHINE ? 0 : session.leastDelay);
        return answer;
      };
      return changes || sink || command.stdin ? send() : this.answer(command, session.account, send);
    });
    if (ok !== 'any' && !ok.includes(output.rc)) throw new CommandFailed(output);
    return output;
  }

  /** The answer that was read ahead, if there is one. */
  private answer({ code, env }: Command, account: Account, send: () => Promise<Output>): Output | Promise<Output> {
    const { name, earlyReads, placement } = this;
    const query = (): string => JSON.stringify([placement!.machine, account.uid, placement!.shell, env, code]);
    if (this.target.isEarly) {
      const keep = earlyReads.expect(name, query());
      return send().then((output) => (keep(output), output));
    }
    return (earlyReads.has(name) && earlyReads.take(name, query())) || send();
  }

  private async withSession<T>(work: (session: ShellSession) => T | Promise<T>): Promise<T> {
    const { background, shellKey = this } = this.target;
    const { signal } = this;
    signal.throwIfAborted();
    const placed = this.locate();
    const placement = placed instanceof Promise ? await placed : placed;
    const { connection, shell } = placement;
    if (this.target.isEarly && !connection.hasShell(shell)) throw tooEarly();
    const locking = this.lease?.open ? undefined : this.locks?.hold(this.target, placement);
    const { forecast } = this;
    const explain = (error: unknown): never => {
      if (forecast) doubtRefusal(forecast, shell, error);
      throw error;
    };
    if (locking) await unlessAborted(locking, signal).catch(explain);
    if (!this.lease?.open) {
      this.lease = connection.pool(shell).lease(shellKey, signal, background);
    }
    const done = this.lease.use(work, this);
    return forecast ? done.catch(explain) : done;
  }

  /** The one that ends this task's commands now. */
  get signal(): AbortSignal {
    const { signal, killSignal = signal, change } = this.target;
    return change?.begun ? killSignal : signal;
  }

  /** The machine's lock ends with the login user's shell, and must be regained before that is replaced. */
  beforeNewShell(): Promise<void> | undefined {
    return this.locks?.hold(this.target, this.placement!);
  }

  private beginChange(): void {
    const { change } = this.target;
    if (change) change.begun = true;
    this.lease?.watch(this.signal);
  }
}

function tooEarly(): RunnerError {
  return new RunnerError('too-early', 'this must wait for its task');
}

function inputOf({ stdin }: CommandOptions): Command['stdin'] {
  if (stdin === undefined) return undefined;
  if (typeof stdin !== 'string' && 'stream' in stdin) {
    // BSD's `head` refuses to read no bytes.
    if (stdin.size === 0) stdin.stream.destroy();
    // An error while the host is still connecting is met again when the stream is read.
    stdin.stream.on('error', () => {});
    return stdin.size === 0 ? undefined : stdin;
  }
  const bytes =
    typeof stdin === 'string' ? encodeUtf8(stdin) : Buffer.from(stdin.buffer, stdin.byteOffset, stdin.byteLength);
  return bytes.length <= MAX_INLINE_INPUT ? bytes : { stream: Readable.from([bytes]), size: bytes.length };
}

/** Passes output on, apart from a standard output that starts with `aside`, however it is cut into pieces. */
function without(aside: string | undefined, listener: NonNullable<Target['onOutput']>): Target['onOutput'] {
  if (aside === undefined) return listener;
  let head = '';
  return (stream, text) => {
    if (stream === 'stdout' && head.length < aside.length) head += text;
    if (stream === 'stderr' || !aside.startsWith(head.slice(0, aside.length))) listener(stream, text);
  };
}
