// The controller's side of one long-lived shell. `protocol.ts` has the other.
import { encodeUtf8 } from '../../text/stray-bytes.ts';
import { remember } from '../../values/remember.ts';
import { Unreachable } from '../failure.ts';
import type { Account, Output } from '../host.ts';
import type { Channel } from '../transports/transport.ts';
import { atMost } from '../waiting.ts';
import { frameReader } from './frames.ts';
import { isProcessId } from './greeting.ts';
import { killCode } from './kill.ts';
import type { Shell } from './login.ts';
import { MarkReader } from './marks.ts';
import { Outdated } from './outdated.ts';
import { requestCode, type Command, type Upload } from './protocol.ts';
import { Reply, type Listeners, type StreamName } from './reply.ts';
import { stopResidentsCode } from './residents.ts';
import { FRESH_SHELL_MS, shellLost, type SudoLimit } from './sudo-limit.ts';
import { sendUpload } from './upload.ts';

/** As in Ansible, what a command leaves running has this long to finish printing. */
const BACKGROUND_OUTPUT_MS = 1000;
/** How long a host gets to end a command or a shell before it is left to itself. */
export const SHUTDOWN_TIMEOUT_MS = 5000;

export interface SessionOwner {
  readonly sudoLimit?: SudoLimit | undefined;
  /** Runs code in another shell of the same account, because this one is busy. `code` gives undefined if it is no longer needed. */
  runInOtherShell(code: () => string | undefined): Promise<void>;
}

interface Request {
  readonly code: string;
  readonly upload: Upload | undefined;
  readonly uninterruptible: boolean;
  readonly reply: Reply;
  resolve(output: Output): void;
  reject(error: unknown): void;
  /** The streams that have not yet shown the command's exit, and the reply's end. */
  exitsDue: number;
  endsDue: number;
  /** The negative of a signal's number, if one ended the command. */
  rc?: number;
  refused?: boolean;
  group?: number;
  relays?: string[];
  stragglerTimer?: NodeJS.Timeout;
  uploadState?: 'sending' | 'sent';
}

export class ShellSession {
  /** Resolves when the shell is gone: with the cause, if the connection went with it. */
  readonly ended: Channel['ended'];
  /** The shortest time from a request to the first of its reply, in milliseconds. A round trip takes no longer. */
  leastDelay = Infinity;
  /** When the idle shell was last sent a request. */
  private askedAt = -Infinity;
  private readonly unsent: Request[] = [];
  /** Of the shared queries that have not been sent yet. */
  private readonly sharedAnswers = new Map<string, Promise<Output>>();
  private readonly outstanding: Request[] = [];
  /** For each stream, the requests whose replies have not ended on it. */
  private readonly awaiting: Record<StreamName, Request[]> = { stdout: [], stderr: [] };
  /** Aborted, with the reason, once the session takes no more requests. */
  private readonly closed = new AbortController();
  private stopping: Promise<void> | undefined;
  private gone = false;
  private readonly started = performance.now();

  constructor(
    private readonly shell: Shell,
    private readonly owner: SessionOwner,
  ) {
    const { channel } = shell;
    const readers = { stdout: this.reader('stdout'), stderr: this.reader('stderr') };
    if (shell.framed) {
      const data = (stream: StreamName, bytes: Buffer): void => readers[stream](bytes);
      channel.output.on('data', frameReader(shell.marker, { data, damaged: () => this.garbled() }));
    } else {
      channel.output.on('data', readers.stdout);
      channel.errors.on('data', readers.stderr);
    }
    const { sudoLimit } = owner;
    if (sudoLimit && shell.hasSudoLimit) sudoLimit.isKnown = true;
    channel.expectOutput?.(false);
    this.ended = channel.ended.then((lost) => {
      this.gone = true;
      if (sudoLimit && this.usable && !lost) sudoLimit.isSuspected = true;
      this.closed.abort(lost ?? shellLost(sudoLimit, performance.now() - this.started));
      if (!this.stopping) this.abandon();
      return lost;
    });
  }

  get account(): Account {
    return this.shell.account;
  }

  get usable(): boolean {
    return !this.closed.signal.aborted;
  }

  get outdated(): boolean {
    return this.closed.signal.reason instanceof Outdated;
  }

  private get isRunningOut(): boolean {
    const { isKnown = false, isSuspected = false } = this.owner.sudoLimit ?? {};
    return (isKnown || isSuspected) && performance.now() - this.started > FRESH_SHELL_MS;
  }

  /** Requests made in one tick are written together. */
  send(command: Command, listeners: Listeners = {}): Promise<Output> {
    if (command.changes) this.sharedAnswers.clear();
    if (!command.shared) return this.enqueue(command, listeners);
    const key = JSON.stringify([command.env, command.needsCurrentLogin, command.code]);
    return remember(this.sharedAnswers, key, () => this.enqueue(command, listeners));
  }

  private enqueue(command: Command, listeners: Listeners): Promise<Output> {
    return new Promise((resolve, reject) => {
      this.closed.signal.throwIfAborted();
      const { shell } = this;
      const code = requestCode(shell, command, shell.account, this.isRunningOut);
      const upload = Buffer.isBuffer(command.stdin) ? undefined : command.stdin;
      const fail = (error: unknown): void => void this.interrupt(error);
      upload?.stream.on('error', fail);
      const reply = new Reply(listeners, shell.channel.output, fail);
      const { uninterruptible = false } = command;
      const request = { code, upload, uninterruptible, reply, resolve, reject, exitsDue: 2, endsDue: 2 };
      if (this.unsent.push(request) === 1) process.nextTick(() => this.flush());
    });
  }

  /**
   * Ends what the shell is doing, and the shell with it. Every open request then rejects with `reason`.
   * An uninterruptible command is left to finish, after which its shell exits.
   */
  interrupt(reason: unknown): Promise<void> {
    if (!this.usable) return this.stopping ?? Promise.resolve();
    this.closed.abort(reason);
    this.shell.channel.output.resume();
    this.stopping = atMost(SHUTDOWN_TIMEOUT_MS, this.kill()).then(() => this.abandon());
    return this.stopping;
  }

  /** Resolves to whether the shell left by itself, and so removed its scratch folder. */
  async close(): Promise<boolean> {
    const reason = new Unreachable('the connection was closed');
    if (!this.usable || this.outstanding.length > 0) return this.interrupt(reason).then(() => false);
    this.closed.abort(reason);
    this.shell.channel.input.end('exit\n');
    await atMost(SHUTDOWN_TIMEOUT_MS, this.ended);
    this.abandon();
    return true;
  }

  private async kill(): Promise<void> {
    if (this.outstanding[0]?.uninterruptible) return;
    const killed = new Set<number>();
    let isShellKilled = false;
    const groups = (): number[] =>
      this.outstanding.flatMap(({ group }) => (group && !killed.has(group) ? [group] : []));
    // A command that was only just starting names its group during the first pass.
    do {
      await this.owner.runInOtherShell(() => {
        if (this.outstanding.length === 0 || (this.gone && groups().length === 0)) return undefined;
        // The number of a shell that has ended may be another process's by now.
        const shell = this.gone || isShellKilled ? '' : this.shell.pid;
        const code = `${stopResidentsCode(this.shell.pid)}\n${killCode(shell, groups(), '$residents')}`;
        isShellKilled = true;
        for (const group of groups()) killed.add(group);
        return code;
      });
    } while (groups().length > 0);
  }

  private abandon(): void {
    this.shell.channel.destroy();
    for (const request of [...this.outstanding.splice(0), ...this.unsent.splice(0)]) {
      clearTimeout(request.stragglerTimer);
      request.reply.detach();
      if (!this.outdated) request.upload?.stream.destroy();
      request.reject(this.closed.signal.reason);
    }
  }

  private flush(): void {
    this.sharedAnswers.clear();
    const wasIdle = this.outstanding.length === 0;
    let code = '';
    while (this.usable && this.unsent.length > 0 && this.maySend(this.unsent[0]!)) {
      const request = this.unsent.shift()!;
      for (const queue of [this.outstanding, this.awaiting.stdout, this.awaiting.stderr]) queue.push(request);
      code += request.code;
    }
    if (code === '') return;
    if (wasIdle) this.askedAt = performance.now();
    this.shell.channel.expectOutput?.(true);
    this.shell.channel.input.write(encodeUtf8(code));
  }

  private maySend(next: Request): boolean {
    const last = this.outstanding.at(-1);
    // Nothing may follow an upload until it is answered, as `head` may read ahead too. An uninterruptible command
    // travels alone, since whatever shared the shell with it could not be killed either.
    return !last || !(last.upload || last.uninterruptible || next.uninterruptible);
  }

  private reader(stream: StreamName): (chunk: Buffer) => void {
    const reader = new MarkReader(this.shell.marker, {
      data: (bytes) => {
        if (this.usable) this.awaiting[stream][0]?.reply.add(stream, bytes);
      },
      mark: ([word, ...values]) => this.onMark(stream, word, values),
    });
    return (chunk) => {
      this.leastDelay = Math.min(this.leastDelay, performance.now() - this.askedAt);
      reader.push(chunk);
    };
  }

  private onMark(stream: StreamName, word: string | undefined, values: string[]): void {
    const request = this.awaiting[stream][0];
    if (request && word === 'end') this.onEnd(request, stream, values[0]);
    else if (request && word === 'group' && values.every(isProcessId)) this.onGroup(request, Number(values[0]));
    else if (request && word === 'exit' && values.every(isProcessId)) this.onExit(request, values);
    else if (request?.upload && word === 'ready' && !request.uploadState) this.onReady(request, request.upload);
    else if (request && word === 'outdated') request.refused = true;
    else this.garbled();
  }

  private onGroup(request: Request, pid: number): void {
    request.group = pid;
    request.reply.listeners.onStart?.(pid);
  }

  private onReady(request: Request, upload: Upload): void {
    request.uploadState = 'sending';
    sendUpload(upload, this.shell.channel.input, this.closed.signal).then(
      () => {
        request.uploadState = 'sent';
        this.settle();
      },
      (error: unknown) => this.interrupt(error),
    );
  }

  /** All that the command printed is here. If the reply does not end soon, a daemon holds the pipes. */
  private onExit(request: Request, relays: string[]): void {
    if (relays.length > 0) request.relays = relays;
    if (--request.exitsDue !== 0) return;
    request.stragglerTimer = setTimeout(() => {
      this.owner
        .runInOtherShell(() => (this.usable && request.endsDue > 0 ? `kill ${request.relays?.join(' ')}` : undefined))
        .catch((error: unknown) => (request.endsDue > 0 ? this.interrupt(error) : undefined));
    }, BACKGROUND_OUTPUT_MS);
  }

  private onEnd(request: Request, stream: StreamName, rc = ''): void {
    if (stream === 'stdout' && !/^-?\d{1,3}$/.test(rc)) return this.garbled();
    if (stream === 'stdout') request.rc = Number(rc);
    this.awaiting[stream].shift();
    request.endsDue--;
    this.settle();
  }

  private settle(): void {
    const isDone = ({ endsDue, upload, uploadState, refused }: Request): boolean =>
      endsDue === 0 && (!upload || uploadState === 'sent' || refused === true);
    while (this.usable && this.outstanding[0] && isDone(this.outstanding[0])) {
      if (this.outstanding[0].refused) {
        this.closed.abort(new Outdated());
        return this.abandon();
      }
      const request = this.outstanding.shift()!;
      clearTimeout(request.stragglerTimer);
      request.reply.detach();
      request.resolve(request.reply.output(request.rc!));
      if (this.outstanding.length === 0) this.shell.channel.expectOutput?.(false);
      if (this.outstanding.length === 0 && this.unsent.length > 0) this.flush();
    }
  }

  private garbled(): void {
    void this.interrupt(new Unreachable("the host's shell sent something that is no reply"));
  }
}
