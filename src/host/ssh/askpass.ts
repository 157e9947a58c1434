// An `ssh` that we start has no terminal. Its questions reach us through SSH_ASKPASS and a private socket.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Attempt } from '../transports/transport.ts';
import { sh } from '../script.ts';

const CLIENT = `const socket = require('net').connect(process.argv[1]);
process.exitCode = 1;
socket.on('data', () => (process.exitCode = 0)).on('error', () => {}).end(process.argv[2]).pipe(process.stdout);`;

export type Answerer = (question: string) => Promise<string | undefined>;

export interface Askpass {
  readonly env: NodeJS.ProcessEnv;
  close(): void;
}

export async function startAskpass(answer: Answerer): Promise<Askpass> {
  const folder = mkdtempSync(join(tmpdir(), 'runner-ask-'));
  const [program, socket] = [join(folder, 'ask'), join(folder, 'socket')];
  const server = createServer({ allowHalfOpen: true }, (client) => {
    let question = '';
    client.unref().on('error', () => {});
    client.setEncoding('utf8').on('data', (text: string) => (question += text));
    client.on('end', () => {
      answer(question).then(
        (text) => client.end(text === undefined ? '' : `${text}\n`),
        () => client.end(),
      );
    });
  });
  const close = (): void => {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    // "none" marks a notice, such as to touch a security key.
    const script = sh`[ "$SSH_ASKPASS_PROMPT" = none ] || exec ${process.execPath} -e ${CLIENT} ${socket} "$1"`;
    writeFileSync(program, `#!/bin/sh\n${script.text}\n`, { mode: 0o700 });
    await once(server.listen(socket), 'listening');
  } catch (error) {
    close();
    throw error;
  }
  const { DISPLAY = 'none' } = process.env;
  return { env: { ...process.env, SSH_ASKPASS: program, SSH_ASKPASS_REQUIRE: 'force', DISPLAY }, close };
}

/** Passes an `ssh` process's prompts to the operator. `passphrases` is shared, so each is asked for once in a run. */
export function operatorAnswerer(ask: Attempt['ask'], passphrases: Map<string, ReturnType<Answerer>>): Answerer {
  const used = new Map<string, ReturnType<Answerer>>();
  return (question) => {
    const put = (): ReturnType<Answerer> =>
      ask(question.replace(/[^\P{C}\n]/gu, ' '), { secret: !question.includes('(yes/no') });
    if (!question.startsWith('Enter passphrase for')) return put();
    let answer = passphrases.get(question);
    // If the same process asks again, the remembered passphrase was wrong.
    if (!answer || answer === used.get(question)) {
      passphrases.set(question, (answer = put()));
      answer.catch(() => passphrases.delete(question));
    }
    used.set(question, answer);
    return answer;
  };
}
