// The Python process that holds one host's connection plugin. A slow or crashed plugin therefore affects only that host.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { RunnerError } from '../../errors/error.ts';
import { ignoringErrors } from '../../errors/ignore.ts';
import { Unreachable } from '../../host/failure.ts';
import { commandLine } from '../../host/script.ts';
import { SHUTDOWN_TIMEOUT_MS } from '../../host/session/session.ts';
import { atMost } from '../../host/waiting.ts';
import { Bytes } from '../../values/bytes.ts';
import { Dict, type Value } from '../../values/value.ts';
import { inTurn } from '../../waiting/in-turn.ts';
import type { Caller, PythonCall } from '../plugins/python-call.ts';
import type { WorkerPool } from '../plugins/worker-pool.ts';

export interface Printed {
  readonly stdout: string;
  readonly stderr: string;
}

/** For an error message. */
export function wordsOf({ stdout, stderr }: Printed): string {
  return (stderr.trim() || stdout.trim()).slice(-1000) || 'no answer';
}

/** Plugins hand a command to a shell or split it into words, and this form suits both. */
export function shellCommand(code: string): string {
  return commandLine(['/bin/sh', '-c', code]);
}

export class PluginProcesses {
  private readonly inTurn = inTurn();

  constructor(private readonly pool: WorkerPool) {}

  /** `failure` is how its errors begin. */
  async start(name: string, caller: Caller, failure: string, signal: AbortSignal): Promise<PluginProcess> {
    const { pool } = this;
    const address = join(pool.folder, randomUUID().slice(0, 8));
    const server = createServer().listen(address);
    try {
      await once(server, 'listening');
      // The worker answers only when the new process has connected.
      const connected = new Promise<Socket>((resolve) => server.once('connection', resolve));
      const request = { do: 'fork-connection', name, address };
      const { result, printed } = await this.inTurn(() => pool.watchedCall(request, caller), signal).catch((error) => {
        void connected.then((socket) => socket.destroy());
        throw error;
      });
      return new PluginProcess(await connected, Number(result), pool.pythonCall(caller), printed, failure);
    } finally {
      server.close();
    }
  }
}

export class PluginProcess {
  private readonly lines: AsyncIterator<string>;
  private readonly turns = pLimit(1);
  private readonly ended: Promise<unknown>;

  constructor(
    private readonly socket: Socket,
    /** The process group of the plugin and the programs that it starts. */
    private readonly group: number,
    private readonly pythonCall: PythonCall,
    private readonly printed: () => string,
    readonly failure: string,
  ) {
    // Socket errors are ignored, because the end of the input shows that the process has died.
    const reader = createInterface({ input: socket.on('error', () => {}) }).on('error', () => {});
    this.lines = reader[Symbol.asyncIterator]();
    this.ended = new Promise((resolve) => socket.once('close', resolve)).then(() => reader.close());
  }

  get alive(): boolean {
    return this.socket.writable;
  }

  /** Calls take turns. Whatever goes wrong in one makes the host unreachable. */
  call(request: Dict, onStart?: (program: Dict) => Promise<void>): Promise<Value> {
    return this.turns(() => this.converse(request, onStart)).catch((error: unknown) => {
      if (!(error instanceof RunnerError)) throw error;
      throw new Unreachable(`${this.failure}: ${error.message}`, { hint: error.hint });
    });
  }

  /** Ansible runs modules as `sudoable`, and makes their folders without it. */
  async execute(
    code: string,
    { stdin, sudoable = true }: { stdin?: Buffer; sudoable?: boolean } = {},
  ): Promise<Printed> {
    const request = { do: 'execute', command: shellCommand(code), stdin: stdin ? new Bytes(stdin) : null, sudoable };
    return printedIn((await this.call(Dict.of(request))) as Dict);
  }

  /** `direct` is what the plugin's own program printed, if that got `word` among its arguments and `stdin` as its input. */
  async probe(code: string, word: string, stdin: Buffer): Promise<Printed & { readonly direct: string }> {
    const request = { do: 'probe', command: shellCommand(code), word, stdin: new Bytes(stdin) };
    const answer = (await this.call(Dict.of(request))) as Dict;
    return { ...printedIn(answer), direct: textIn(answer, 'direct') };
  }

  async put(content: Buffer, target: string): Promise<void> {
    await this.call(Dict.of({ do: 'put', content: new Bytes(content), target }));
  }

  /** The process takes the end of its input as the sign to close the plugin, just as when runner dies. */
  async close(): Promise<void> {
    this.socket.end();
    await atMost(SHUTDOWN_TIMEOUT_MS, this.ended);
    if (!this.socket.destroyed) this.kill();
  }

  kill(): void {
    this.socket.destroy();
    // The processes may have exited already.
    ignoringErrors(() => process.kill(-this.group, 'SIGKILL'));
  }

  private async converse(request: Dict, onStart: ((program: Dict) => Promise<void>) | undefined): Promise<Value> {
    const { pythonCall, socket } = this;
    if (!this.alive) throw new Unreachable('the connection was closed');
    for (let line = pythonCall.codec.write(request); ;) {
      socket.write(line);
      const next = await this.lines.next();
      if (next.done) {
        this.kill();
        throw pythonCall.crashError(this.printed());
      }
      const message = pythonCall.codec.read(next.value);
      if (!message.has('do')) return pythonCall.resultOf(message);
      if (message.get('do') !== 'start') line = pythonCall.reply(message);
      else line = await onStart!(message).then(() => pythonCall.codec.write(Dict.of({ result: null })));
    }
  }
}

function textIn(answer: Dict, field: string): string {
  const value = answer.get(field);
  return value instanceof Bytes ? value.buffer.toString() : '';
}

function printedIn(answer: Dict): Printed {
  return { stdout: textIn(answer, 'stdout'), stderr: textIn(answer, 'stderr') };
}
