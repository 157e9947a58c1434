import { buffer } from 'node:stream/consumers';
import { RunnerError } from '../../errors/error.ts';
import { readPasswordFile, trimBytes } from '../../vault/passwords.ts';
import type { CommandContext } from '../context.ts';

export const STANDARD_INPUT = '-';

/** The passwords to log in and to become another user with, asked for or read from their files. */
export async function readPasswords({
  settings,
  prompter,
  secrets,
}: CommandContext): Promise<{ connection?: string; become?: string }> {
  const read = async (asks: boolean, question: string, file: string | undefined): Promise<string | undefined> => {
    if (!asks && file === STANDARD_INPUT) return trimBytes(await buffer(process.stdin), '\r\n').toString();
    if (!asks) return file && readPasswordFile(file).toString();
    const answer = await prompter.ask(question, { secret: true, isPassword: true });
    if (answer !== undefined) return answer;
    throw new RunnerError('no-terminal', 'there is no terminal to ask for a password on', {
      hint: 'Use --connection-password-file or --become-password-file.',
    });
  };
  const asks = settings.get('DEFAULT_ASK_PASS');
  const connection = await read(asks, 'SSH password: ', settings.get('CONNECTION_PASSWORD_FILE'));
  const question = asks ? 'BECOME password[defaults to SSH password]: ' : 'BECOME password: ';
  const become = await read(settings.get('DEFAULT_BECOME_ASK_PASS'), question, settings.get('BECOME_PASSWORD_FILE'));
  secrets.add([connection ?? null, become ?? null]);
  return { connection, become: become === '' && asks ? connection : become };
}
