import { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import type { Prompter, PromptOptions } from '../config/prompter.ts';
import { harmlessOutput } from '../report/terminal/harmless.ts';

/** Asks on standard error, so that a question never ends up in a document on standard output. */
export class TerminalPrompter implements Prompter {
  readonly interactive = isatty(0);
  private turn: Promise<unknown> = Promise.resolve();

  /** `around` wraps each question, so that the live view can pause while it is asked. */
  constructor(private readonly around: <T>(work: () => Promise<T>) => Promise<T> = (work) => work()) {}

  ask(question: string, options: PromptOptions = {}): Promise<string | undefined> {
    if (!this.interactive) return Promise.resolve(undefined);
    const answer = this.turn.then(() => this.around(() => readAnswer(harmlessOutput(question), options)));
    this.turn = answer.catch(() => undefined);
    return answer;
  }
}

async function readAnswer(question: string, { secret, signal }: PromptOptions): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  if (signal?.aborted || process.stdin.readableEnded) return undefined;
  const output = secret ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  // This turns the terminal's own echo off, before the question invites any typing.
  const reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0, signal });
  return new Promise((resolve) => {
    let answer: string | undefined;
    reader.once('close', () => {
      if (secret || answer === undefined) process.stderr.write('\n');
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
    if (secret) process.stderr.write(question);
    reader.setPrompt(question);
    reader.prompt();
  });
}
