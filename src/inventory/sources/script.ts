// Programs that print an inventory.
import { execFile } from 'node:child_process';
import { RunnerError } from '../../errors/error.ts';
import type { ProjectFiles } from '../../files/project-files.ts';
import { decodeFile } from '../../text/utf8.ts';
import { Dict, type Value } from '../../values/value.ts';
import { stopChild } from '../../waiting/kill.ts';
import { invalidInventory, type Builder } from '../builder.ts';
import { readListing } from './listing.ts';

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

export async function readScriptInventory(
  path: string,
  builder: Builder,
  { files, signal }: { readonly files: ProjectFiles; readonly signal?: AbortSignal | undefined },
): Promise<void> {
  async function ask(...args: string[]): Promise<Value> {
    const { stdout, stderr } = await runScript(path, args, signal);
    if (stderr !== '') builder.warn({ code: 'inventory-script', message: `${path} said: ${stderr}` });
    const name = `<output of ${path} ${args.join(' ')}>`;
    return files.parse({ path: name, text: decodeFile(stdout, name) });
  }

  // One at a time, since scripts keep cache files that two copies would fight over.
  for (const host of readListing(await ask('--list'), builder)) {
    const variables = (await ask('--host', host.name)) ?? new Dict();
    if (!(variables instanceof Dict))
      throw invalidInventory(`${path} --host ${host.name} did not print a mapping`, undefined);
    builder.hostVariables(host, variables);
  }
}

function runScript(
  path: string,
  args: string[],
  signal: AbortSignal | undefined,
): Promise<{ stdout: Buffer; stderr: string }> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    function stop(): void {
      stopChild(child);
      reject(signal!.reason);
    }
    signal?.addEventListener('abort', stop);
    const child = execFile(path, args, { encoding: 'buffer', maxBuffer: MAX_OUTPUT_BYTES }, (error, stdout, said) => {
      signal?.removeEventListener('abort', stop);
      const stderr = said.toString().trim();
      if (!error) return resolve({ stdout, stderr });
      const reason = typeof error.code === 'number' ? `exit code ${error.code}` : (error.signal ?? error.message);
      const message = `the inventory script ${path} ${args.join(' ')} failed (${reason})${stderr && `: ${stderr}`}`;
      const hint = 'Check the program named on its "#!" line, and that the line does not end in CRLF.';
      reject(new RunnerError('inventory-script', message, error.code === 'ENOENT' ? { hint } : {}));
    });
    child.stdin?.end();
  });
}
