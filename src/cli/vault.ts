// `runner vault`. Each action reads and checks all of its files before it writes to any.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { READ_LIMITS, readBytes, readStream } from '../config/read.ts';
import { messageOf, RunnerError, UsageError } from '../errors/error.ts';
import { print } from '../report/terminal/print.ts';
import { isVault } from '../vault/cipher.ts';
import { editPrivately } from '../vault/editor.ts';
import type { VaultKey } from '../vault/keyring.ts';
import { saveFile, type SaveOptions } from '../vault/save.ts';
import { VaultKeys, type VaultCommandFlags } from './vault-keys.ts';

const ACTIONS = { create, edit, view, encrypt, decrypt, encrypt_string: encryptStrings, rekey };
export type VaultAction = keyof typeof ACTIONS;

const STANDARD_STREAM = '-';
/** A vault is four times the size of its content, and has to fit in a string. */
const LARGEST_CONTENT = 120 * 2 ** 20;

export async function runVault(action: VaultAction, operands: string[], flags: VaultCommandFlags): Promise<number> {
  if (flags.output !== undefined && operands.length > 1 && action !== 'encrypt_string') {
    throw new UsageError('usage', '--output takes the result of only one file');
  }
  await ACTIONS[action](operands, new VaultKeys(flags), flags);
  return 0;
}

async function encrypt(paths: string[], keys: VaultKeys, { output }: VaultCommandFlags): Promise<void> {
  const key = await keys.forEncrypting();
  const files = await readAll(paths, false);
  eachInTurn(files, ({ path, content }) => write(output ?? path, keys.encrypt(content, key), { wipeOld: true }));
  confirm('Encryption successful');
}

async function decrypt(paths: string[], keys: VaultKeys, { output }: VaultCommandFlags): Promise<void> {
  eachInTurn(await openAll(paths, keys), ({ path, plain }) => write(output ?? path, plain));
  confirm('Decryption successful');
}

async function rekey(paths: string[], keys: VaultKeys): Promise<void> {
  const vaults = await openAll(paths, keys);
  const key = await keys.forRekeying();
  eachInTurn(vaults, ({ path, plain }) => write(path, keys.encrypt(plain, key), { keepMode: true }));
  process.stderr.write('Rekey successful\n');
}

async function view(paths: string[], keys: VaultKeys): Promise<void> {
  const COMMAND_NOT_FOUND = 127;
  for (const { plain } of await openAll(paths, keys)) {
    // A pager keeps the secrets out of the terminal's scrollback.
    const pager = process.stdout.isTTY ? keys.settings.get('PAGER') : '';
    const paged = pager && spawnSync(pager, { shell: true, input: plain, stdio: ['pipe', 'inherit', 'ignore'] });
    if (paged && paged.status !== COMMAND_NOT_FOUND) continue;
    print(plain);
    if (plain.toString('latin1', plain.length - 1) !== '\n') print('\n');
  }
}

async function create([path = '']: string[], keys: VaultKeys, { skipTtyCheck }: VaultCommandFlags): Promise<void> {
  if (existsSync(path)) throw new RunnerError('file-exists', `${path} exists`, { hint: 'Use "runner vault edit".' });
  if (!process.stdout.isTTY && !skipTtyCheck) {
    throw new UsageError('usage', 'there is no terminal to open an editor on', {
      hint: 'Add --skip-tty-check to open it anyway.',
    });
  }
  await editAndSave({ path, plain: Buffer.alloc(0), key: await keys.forEncrypting() }, keys);
}

async function edit(paths: string[], keys: VaultKeys, { encryptVaultId }: VaultCommandFlags): Promise<void> {
  if (paths.includes(STANDARD_STREAM)) throw new UsageError('usage', 'standard input cannot be edited');
  const keyring = await keys.forDecrypting();
  const chosen = encryptVaultId === undefined ? undefined : keys.choose(keyring);
  for (const { path, content } of await readAll(paths, true)) {
    const { plain, key } = keyring.open(content.toString(), path);
    await editAndSave({ path, content, plain, key: chosen ?? key }, keys, chosen !== undefined);
  }
}

interface Vault {
  readonly path: string;
  /** What the file held when it was read, if it existed. */
  readonly content?: Buffer;
  readonly plain: Buffer;
  readonly key: VaultKey;
}

/** Opens a vault in the editor and saves it. If it cannot be saved, the edit is kept elsewhere, encrypted. */
async function editAndSave({ path, content, plain, key }: Vault, keys: VaultKeys, newKey = false): Promise<void> {
  const edited = await editPrivately(keys.settings.get('EDITOR'), path, plain);
  const changed = !edited.content.equals(plain);
  if (!changed && edited.failure)
    throw new RunnerError('vault-edit', `${edited.failure}, so ${path} is left as it was`);
  if (!changed && content && !newKey) return;
  const encrypted = keys.encrypt(edited.content, key);
  try {
    if (edited.failure) throw new Error(edited.failure);
    if (content ? !readBytes(path, READ_LIMITS.vault).equals(content) : existsSync(path))
      throw new Error('something else wrote to it meanwhile');
    saveFile(path, encrypted, { keepMode: true });
  } catch (error) {
    throw new RunnerError('vault-edit', `${path} is not saved: ${messageOf(error)}`, {
      hint: saveElsewhere(path, encrypted),
    });
  }
}

/** Keeps an edit that could not be saved. Returns a hint that says where it is. */
function saveElsewhere(path: string, encrypted: string): string {
  try {
    const kept = join(mkdtempSync(join(tmpdir(), 'runner-unsaved-')), basename(path));
    saveFile(kept, encrypted);
    return `Your edit is in ${kept}, encrypted with the same password.`;
  } catch {
    // The disk that had no room for the vault often holds the temporary folder too.
    return `Here is your edit, encrypted with the same password:\n${encrypted.trimEnd()}`;
  }
}

async function encryptStrings(operands: string[], keys: VaultKeys, flags: VaultCommandFlags): Promise<void> {
  const names = [...(flags.name ?? [])];
  const texts = operands.filter((operand) => operand !== STANDARD_STREAM);
  const readsInput =
    texts.length < operands.length || flags.stdinName !== undefined || (texts.length === 0 && !flags.prompt);
  if (flags.prompt && readsInput) throw new UsageError('usage', '--prompt cannot be used while standard input is read');
  const key = await keys.forEncrypting();
  // A name that no operand takes goes to the string that is typed or piped.
  const spareName = flags.stdinName ?? names[texts.length];
  const strings = texts.map((text, index) => ({ name: names[index], plain: Buffer.from(text) as Buffer }));
  if (readsInput) strings.unshift({ name: spareName, plain: await readInput() });
  if (flags.prompt) {
    const name = spareName ?? (await keys.prompter.ask('Variable name (enter for no name): '));
    const text = await keys.prompter.ask('String to encrypt: ', { secret: !flags.showInput });
    strings.unshift({ name, plain: Buffer.from(text ?? '') });
  }
  if (strings.some(({ plain }) => plain.length === 0)) throw new UsageError('usage', 'the string to encrypt is empty');
  const values = strings.map(({ name, plain }) => {
    return `${name ? `${name}: ` : ''}!vault |\n${keys.encrypt(plain, key).replace(/^(?=.)/gm, ' '.repeat(10))}`;
  });
  write(flags.output ?? STANDARD_STREAM, values.join(''));
  confirm('Encryption successful');
}

async function openAll(paths: string[], keys: VaultKeys): Promise<Vault[]> {
  const keyring = await keys.forDecrypting();
  return (await readAll(paths, true)).map(({ path, content }) => ({
    path,
    ...keyring.open(content.toString(), nameOf(path)),
  }));
}

async function readAll(paths: string[], encrypted: boolean): Promise<{ path: string; content: Buffer }[]> {
  const files = [];
  for (const path of paths.length > 0 ? new Set(paths) : [STANDARD_STREAM]) {
    const content = path === STANDARD_STREAM ? await readInput() : readBytes(path, READ_LIMITS.vault);
    if (!encrypted && content.length > LARGEST_CONTENT) {
      throw new RunnerError(
        'vault-size',
        `${nameOf(path)} is too large: a vault holds up to ${LARGEST_CONTENT / 2 ** 20} MiB`,
      );
    }
    if (isVault(content) !== encrypted) {
      throw new RunnerError('vault-format', `${nameOf(path)} is ${encrypted ? 'not a vault' : 'already encrypted'}`, {
        hint: encrypted ? 'A vault starts with $ANSIBLE_VAULT, saved as plain ASCII or UTF-8.' : undefined,
      });
    }
    files.push({ path, content });
  }
  return files;
}

function nameOf(path: string): string {
  return path === STANDARD_STREAM ? 'standard input' : path;
}

function readInput(): Promise<Buffer> {
  if (process.stdin.isTTY) process.stderr.write('Reading from standard input. End with Ctrl-D.\n');
  return readStream(process.stdin, READ_LIMITS.vault, 'standard input');
}

/** Rewrites the files in order. An error lists those already done, since half a `rekey` leaves two passwords in use. */
function eachInTurn<File extends { path: string }>(files: readonly File[], rewrite: (file: File) => void): void {
  for (const [index, file] of files.entries()) {
    try {
      rewrite(file);
    } catch (error) {
      if (index === 0 || !(error instanceof RunnerError)) throw error;
      const done = files.slice(0, index).map(({ path }) => nameOf(path));
      throw new RunnerError(error.code, error.message, { hint: `Only these were done: ${done.join(', ')}.` });
    }
  }
}

function write(path: string, content: Buffer | string, options?: SaveOptions): void {
  if (path === STANDARD_STREAM) print(content);
  else saveFile(path, content, options);
}

function confirm(message: string): void {
  if (process.stdout.isTTY) process.stderr.write(`${message}\n`);
}
