import { fail, fnmatch, inspectFile, listFolder, planFile, planRemoval, sh } from 'playbook-runner';
import type { Change, Content, Reader, RemoteFile } from 'playbook-runner';

export interface Listed {
  readonly path: string;
  readonly bytes: Buffer;
}

/** A file, or those in a folder whose names have this ending. */
export type Selection = string | { readonly folder: string; readonly ending: string };

/** The files that exist, in one round trip unless this is a plan. */
export async function readAll(host: Reader, selections: readonly Selection[]): Promise<Listed[]> {
  if (host.forecast) return (await Promise.all(selections.map((one) => readAsPlanned(host, one)))).flat();
  const paths = selections.map((one) => (typeof one === 'string' ? one : sh`${one.folder}/*${one.ending}`));
  const { bytes } = await host.query(
    sh`for file in ${paths}; do
      [ ! -f "$file" ] || { printf '%s\0' "$file" $(wc -c <"$file") && cat "$file"; } || exit
    done`,
  );
  const files: Listed[] = [];
  for (let at = 0; at < bytes.length;) {
    const nameEnd = bytes.indexOf(0, at);
    const start = bytes.indexOf(0, nameEnd + 1) + 1;
    const size = Number(bytes.toString('latin1', nameEnd + 1, start - 1));
    // A file that changed while it was read would put everything after it out of step.
    if (nameEnd < 0 || start === 0 || !(start + size <= bytes.length)) fail('A file changed while it was being read');
    files.push({ path: bytes.toString('utf8', at, nameEnd), bytes: bytes.subarray(start, start + size) });
    at = start + size;
  }
  return files;
}

async function readAsPlanned(host: Reader, selection: Selection): Promise<Listed[]> {
  if (typeof selection === 'string') {
    const { content } = await inspectFile(host, selection, { content: true, follow: true, uses: ['content'] });
    return content ? [{ path: selection, bytes: content }] : [];
  }
  const { folder, ending } = selection;
  const { names } = await listFolder(host, folder, { depth: 1 });
  const chosen = names.filter((name) => fnmatch(name, `[!.]*${ending}`));
  return (await Promise.all(chosen.map((name) => readAsPlanned(host, `${folder}/${name}`)))).flat();
}

/** A file that is to hold `content`, or to go if that is undefined. */
export interface Edit {
  readonly before: RemoteFile;
  readonly content: Content | undefined;
}

export async function edit(host: Reader, path: string, content: Content | undefined): Promise<Edit> {
  return { before: await inspectFile(host, path, { content: true, follow: true }), content };
}

/** A new file is readable by all, whatever the umask: apt checks signatures as a user of its own. */
export function planEdit({ before, content }: Edit, mode = '0644'): Change[] {
  if (content === undefined) return planRemoval(before);
  return planFile(before, { content, mode: before.exists ? undefined : mode, createParents: { mode: '0755' } });
}
