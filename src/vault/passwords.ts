// Where a password comes from: a file, a script or a prompt.
import { spawnSync } from 'node:child_process';
import { parse } from 'node:path';
import { isProgram } from '../config/program.ts';
import type { Prompter } from '../config/prompter.ts';
import { READ_LIMITS, readBytes } from '../config/read.ts';
import { unreadable } from '../config/unreadable.ts';
import { RunnerError } from '../errors/error.ts';

/** Passwords are bytes. Latin-1 maps each byte to one character and back, so that they can be trimmed as text. */
export function trimBytes(bytes: Buffer, characters = ' \t\n\r\v\f'): Buffer {
  const text = bytes.toString('latin1');
  let [start, end] = [0, text.length];
  while (start < end && characters.includes(text[start]!)) start++;
  while (start < end && characters.includes(text[end - 1]!)) end--;
  return bytes.subarray(start, end);
}

/** The content of a password file, or what it prints if it is a program. Only a vault's password has a `label`. */
export function readPasswordFile(path: string, label?: string): Buffer {
  try {
    return isProgram(path)
      ? runPasswordScript(path, label)
      : trimBytes(readBytes(path, READ_LIMITS.source, `the password file ${path}`));
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    throw unreadable(`the password file ${path}`, error);
  }
}

function runPasswordScript(path: string, label: string | undefined): Buffer {
  // A script whose name ends in -client serves several vault ids, and is told which one is wanted.
  const args = label !== undefined && parse(path).name.endsWith('-client') ? ['--vault-id', label] : [];
  const { error, status, signal, stdout } = spawnSync(path, args, { stdio: ['inherit', 'pipe', 'inherit'] });
  if (error) {
    const hint = 'Check the program named on its "#!" line, and that the line does not end in CRLF.';
    throw new RunnerError('vault-password', `cannot run the password script ${path}: ${error.message}`, { hint });
  }
  if (status === 0) return trimBytes(stdout, '\r\n');
  const outcome =
    args.length > 0 && status === 2 ? `has no password for "${label}"` : `failed (${signal ?? `exit code ${status}`})`;
  throw new RunnerError('vault-password', `the password script ${path} ${outcome}`);
}

/** A new password is asked for twice. */
export async function askPassword(prompter: Prompter, label: string | undefined, isNew: boolean): Promise<Buffer> {
  async function ask(question: string): Promise<string> {
    const answer = await prompter.ask(`${question}${label === undefined ? '' : ` (${label})`}: `, {
      secret: true,
      isPassword: true,
    });
    if (answer !== undefined) return answer;
    throw new RunnerError('vault-password', 'a vault password is needed, and there is no terminal to ask on', {
      hint: 'Use --vault-password-file.',
    });
  }

  const password = await ask(isNew ? 'New vault password' : 'Vault password');
  if (isNew && password !== (await ask('Confirm new vault password'))) {
    throw new RunnerError('vault-password', 'the two passwords are not the same');
  }
  return trimBytes(Buffer.from(password));
}
