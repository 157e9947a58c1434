// What unpacking would leave, which a plan learns by unpacking into a temporary folder.
import { foreseeFiles, inspectFile, sh } from 'playbook-runner';
import type { BroughtFile, ForeseeContext, RemoteFile } from 'playbook-runner';
import { inside, listWhole } from './shared/paths.ts';

/** In the C locale, unzip would mangle names beyond ASCII. */
export const UNICODE = { LC_ALL: 'C.UTF-8' };

/** Options that only choose or rename members, or set their attributes. Another might write outside the folder. */
const HARMLESS =
  /^(?:[^-]|-[jopq]$|--(?:strip|exclude|transform|xform|wildcards|anchored|no-|same-|preserve-|numeric-|owner|group|mode|overwrite$|show-stored))/;

export function mayTryOut(extra_opts: readonly string[]): boolean {
  return extra_opts.every((option) => HARMLESS.test(option));
}

/** A plan keeps this much of an archive's small files, for the tasks that edit them. */
const [MAX_KEPT_BYTES, MAX_KEPT_FILE] = [2 ** 21, 2 ** 16];

/** Without a `command`, the archive cannot be read before the run. */
export async function foreseeUnpacking(
  {
    dest,
    paths,
    command,
  }: { readonly dest: string; readonly paths: readonly string[]; readonly command: readonly string[] },
  context: ForeseeContext,
): Promise<undefined> {
  const { host } = context;
  const unknown = { mayEdit: [inside(dest, '')], brings: [{ path: dest, kind: 'directory' } as const] };
  if (command.length === 0 || command.includes('--keep-newer-files')) {
    await foreseeFiles(context, unknown);
    return undefined;
  }
  const trial = await host.temporaryFolder();
  const words = command.map((word, index) => (word === dest && /^-[Cd]$/.test(command[index - 1]!) ? trial : word));
  await host.query(sh`${words}`, { env: UNICODE, reads: [] });
  const listed = new Set(command[0] === 'unzip' ? [] : paths.map((path) => path.replace(/^\.(\/|$)|\/+$/g, '')));
  const names = [...(listed.has('') ? [''] : []), ...(await listWhole(host, trial))];
  const files = await Promise.all(names.map((name) => inspectFile(host, inside(trial, name))));
  let room = MAX_KEPT_BYTES;
  const brought = async ({ path, kind, stat, link, readable }: RemoteFile, index: number): Promise<BroughtFile> => {
    const { mode, size, uid, gid } = stat!;
    const isKept = kind === 'file' && readable && size <= MAX_KEPT_FILE && (room -= size) >= 0;
    return {
      path: inside(dest, names[index]!),
      kind: kind === 'directory' || kind === 'link' ? kind : 'file',
      mode,
      owner: String(uid),
      group: String(gid),
      target: link?.target,
      content: isKept ? (await inspectFile(host, path, { content: true })).content : undefined,
      resets: listed.has(names[index]!),
    };
  };
  await foreseeFiles(context, { brings: [...unknown.brings, ...(await Promise.all(files.map(brought)))] });
  return undefined;
}
