// Clear text in an editor, by way of a private folder that is wiped afterwards.
import { spawn, type ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf, RunnerError } from '../errors/error.ts';
import { splitWords } from '../text/words.ts';
import { wipe } from './save.ts';

export interface Edit {
  readonly content: Buffer;
  /** Why the content is not to be trusted, if the editor did not end well. */
  readonly failure: string | undefined;
}

const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP'] as const;

/** The temporary file has the name of `path`, so that the editor knows its syntax. */
export async function editPrivately(editor: string, path: string, content: Buffer): Promise<Edit> {
  let folder: string | undefined;
  let child: ChildProcess | undefined;
  // No signal may end us while the clear text exists. The terminal has already sent the editor the keyboard's.
  const forward = (signal: NodeJS.Signals): unknown =>
    signal !== 'SIGINT' && signal !== 'SIGQUIT' && child?.kill(signal);
  for (const signal of SIGNALS) process.on(signal, forward);
  try {
    folder = fs.mkdtempSync(join(tmpdir(), 'runner-vault-'));
    const file = join(folder, basename(path));
    fs.writeFileSync(file, content, { mode: 0o600 });
    const [program = 'vi', ...args] = splitWords(editor);
    child = spawn(program, [...args, file], { stdio: 'inherit' });
    const failure = await failureOf(child);
    return fs.existsSync(file)
      ? { content: fs.readFileSync(file), failure }
      : { content, failure: 'the editor removed the file' };
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    throw new RunnerError('vault-edit', `cannot keep a copy of ${path} to edit: ${messageOf(error)}`, {
      hint: 'Set TMPDIR to a folder that has room.',
    });
  } finally {
    if (folder !== undefined) wipeFolder(folder);
    for (const signal of SIGNALS) process.off(signal, forward);
  }
}

/** Editors leave swap and backup files beside the one they edit. */
function wipeFolder(folder: string): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    try {
      if (entry.isFile()) wipePath(join(folder, entry.name));
    } catch {
      // On a full disk even overwriting can fail. The clear text must still go, and the edit be saved.
    }
  }
  fs.rmSync(folder, { recursive: true, force: true });
}

function wipePath(path: string): void {
  fs.chmodSync(path, 0o600);
  const handle = fs.openSync(path, 'r+');
  wipe(handle);
  fs.closeSync(handle);
}

function failureOf(editor: ChildProcess): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    editor.once('error', ({ message }) => {
      reject(new RunnerError('vault-editor', `cannot run the editor: ${message}`, { hint: 'Name one in EDITOR.' }));
    });
    editor.once('exit', (code, signal) =>
      resolve(code === 0 ? undefined : `the editor failed (${signal ?? `exit code ${code}`})`),
    );
  });
}
