import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { isatty, ReadStream } from 'node:tty';
import type { Prompter, PromptOptions } from '../config/prompter.ts';
import { startedAs } from '../config/shims.ts';
import { ignoringErrors } from '../errors/ignore.ts';
import { harmlessOutput } from '../report/terminal/harmless.ts';

const TERMINAL = '/dev/tty';

/** Asks on standard error, so that a question never ends up in a document on standard output. */
export class TerminalPrompter implements Prompter {
  readonly interactive = isatty(0);
  private turn: Promise<unknown> = Promise.resolve();

  /** `around` wraps each question, so that the live view can pause while it is asked. */
  constructor(private readonly around: <T>(work: () => Promise<T>) => Promise<T> = (work) => work()) {}

  ask(question: string, options: PromptOptions = {}): Promise<string | undefined> {
    if (!this.interactive && !(options.isPassword && startedAs())) return Promise.resolve(undefined);
    const text = harmlessOutput(question);
    const read = (): Promise<string | undefined> =>
      this.interactive ? readAnswer(process.stdin, text, options) : readRedirected(text, options);
    const answer = this.turn.then(() => this.around(read));
    this.turn = answer.catch(() => undefined);
    return answer;
  }
}

/** As Python's getpass does: from the controlling terminal if there is one, and else from standard input. */
async function readRedirected(question: string, options: PromptOptions): Promise<string | undefined> {
  const descriptor = ignoringErrors(() => openSync(TERMINAL, 'r'));
  if (descriptor === undefined) {
    process.stderr.write(`${question}\n`);
    return readLine();
  }
  const terminal = new ReadStream(descriptor);
  return readAnswer(terminal, question, options).finally(() => terminal.destroy());
}

/** Reads no further than the line's end, since the rest may be the text to encrypt. */
function readLine(): string | undefined {
  const [bytes, byte] = [[] as number[], Buffer.alloc(1)];
  try {
    while (readSync(0, byte) === 1) {
      if (byte.toString() === '\n') return Buffer.from(bytes).toString();
      bytes.push(byte[0]!);
    }
  } catch {
    return undefined;
  }
  return bytes.length > 0 ? Buffer.from(bytes).toString() : undefined;
}

/** Semaphore watches the terminal for Ansible's questions about passwords, and not standard error. */
function showSecretQuestion(text: string): void {
  const descriptor = startedAs() && !process.stderr.isTTY ? ignoringErrors(() => openSync(TERMINAL, 'w')) : undefined;
  if (descriptor === undefined) return void process.stderr.write(text);
  writeFileSync(descriptor, text);
  closeSync(descriptor);
}

async function readAnswer(
  input: ReadStream,
  question: string,
  { secret, signal, preface, history }: PromptOptions,
): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  if (signal?.aborted || input.readableEnded) return undefined;
  const output = secret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  // This turns the terminal's own echo off, before the question invites any typing.
  const reader = createInterface({ input, output, terminal: true, history, historySize: history ? 100 : 0, signal });
  return new Promise((resolve) => {
    let answer: string | undefined;
    reader.once('close', () => {
      if (secret) showSecretQuestion('\n');
      else if (answer === undefined) process.stderr.write('\n');
      resolve(answer);
    });
    reader.once('line', (line) => {
      answer = line;
      reader.close();
    });
    // While a line is being read, Ctrl-C is a key and not a signal.
    reader.once('SIGINT', () => {
      reader.close();
      process.kill(process.pid, 'SIGINT');
    });
    if (preface) process.stderr.write(`${harmlessOutput(preface)}\n`);
    if (secret) showSecretQuestion(question);
    reader.setPrompt(question);
    reader.prompt();
  });
}
