// The Python process of a run's callbacks. Events queue up for it, so a slow plugin holds no host back.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex, Readable, Writable } from 'node:stream';
import { RunnerError } from '../../errors/error.ts';
import { Dict, type Value } from '../../values/value.ts';
import { Codec } from '../plugins/codec.ts';
import { pythonFile } from '../python-files.ts';

export interface CallbackPeer {
  answer(question: Dict): Value;
  hear(message: Dict): void;
}

/** How much of its standard error is kept to explain a crash. */
const KEPT_ERRORS = 16 * 1024;

export class CallbackProcess {
  /** What it wrote on descriptor 2 past `sys.stderr`, if it ended early or badly. */
  crash: string | undefined;
  private readonly ended: Promise<void>;
  private hasEnded = false;
  private hasHadAll = false;
  private readonly codec = new Codec({ keepsTemplates: true });
  private readonly events: Writable;
  private readonly waiting: (() => void)[] = [];

  constructor(
    python: string,
    timeout: number,
    env: Readonly<Record<string, string | undefined>>,
    private readonly peer: CallbackPeer,
  ) {
    const folder = mkdtempSync(join(tmpdir(), 'runner-'));
    const child = spawn(python, [pythonFile('callback_helper.py'), String(timeout)], {
      // After Ctrl-C, callbacks must still hear how the run ended.
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
      env: { ...process.env, ...env, ANSIBLE_LOCAL_TEMP: folder },
    });
    process.once('exit', () => {
      child.kill('SIGKILL');
      rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
    });
    const [, out, errors, events, link] = child.stdio as unknown as [null, Readable, Readable, Writable, Duplex];
    this.events = events;
    // A write to a process that has gone fails, and its exit says why.
    for (const stream of [events, link]) stream.on('error', () => {});
    let printed = '';
    out.setEncoding('utf8').on('data', (text: string) => peer.hear(Dict.of({ tell: 'out', text })));
    errors.setEncoding('utf8').on('data', (text: string) => (printed = (printed + text).slice(-KEPT_ERRORS)));
    const lines = createInterface({ input: link }).on('error', () => {});
    lines.on('line', (line) => this.receive(line, link));
    const read = new Promise((resolve) => link.once('close', resolve));
    const exited = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
    // A program that a plugin has left running may hold standard output open, so the end of that is not awaited.
    this.ended = Promise.all([exited, read]).then(([status]) => {
      if (status !== 0 || !this.hasHadAll) this.crash = status instanceof Error ? status.message : printed;
      else if (printed !== '') peer.hear(Dict.of({ tell: 'error', text: printed }));
      for (const stream of [out, errors, events]) stream.destroy();
      this.hasEnded = true;
      for (const resume of this.waiting.splice(0)) resume();
    });
  }

  send(event: Dict): void {
    if (!this.hasEnded) this.events.write(this.codec.write(event));
  }

  /** Resolves when the plugins have had every event so far, or the process has ended. */
  caughtUp(): Promise<void> {
    return new Promise((resolve) => this.inTurn(resolve));
  }

  /** Does `work` after what the plugins print for the events so far, and before what they print for later ones. */
  inTurn(work: () => void): void {
    if (this.hasEnded) return work();
    this.send(Dict.of({ event: 'wait' }));
    this.waiting.push(work);
  }

  async end(): Promise<void> {
    await this.caughtUp();
    this.hasHadAll = true;
    this.events.end();
    return this.ended;
  }

  private receive(line: string, link: Writable): void {
    const message = this.codec.read(line);
    if (message.get('tell') === 'caught-up') this.waiting.shift()?.();
    else if (message.has('tell')) this.peer.hear(message);
    else link.write(this.reply(message));
  }

  private reply(question: Dict): string {
    try {
      const result = question.get('do') === 'member' ? this.codec.member(question) : this.peer.answer(question);
      return this.codec.write(Dict.of({ result }), true);
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      return this.codec.write(Dict.of({ error: error.message, kind: '' }));
    }
  }
}
